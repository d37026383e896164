#include "record/program/signals.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>

#include "base/clock.h"
#include "base/error.h"
#include "base/exit_signal.h"

namespace igt {
namespace {

constexpr std::array kRelayed{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
constexpr int64_t kWitnessPatienceNs = 30 * kMillisecond;

bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

// Answers, for each signal number that it reads, whether it got that signal too.
[[noreturn]] void be_witness(int questions, int answers) {
  prctl(PR_SET_NAME, "signal-witness");  // so that 'pkill igt' does not look like a group signal
  for (char signal = 0; read(questions, &signal, 1) == 1;) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    const timespec patience = to_timespec(kWitnessPatienceNs);
    const char got = sigtimedwait(&wanted, nullptr, &patience) > 0 ? 1 : 0;
    if (write(answers, &got, 1) != 1) break;
  }
  _exit(0);
}

}  // namespace

Signals::Signals() {
  struct sigaction plain{};
  plain.sa_handler = SIG_DFL;  // were it ignored, the program's exit status would be lost
  sigaction(SIGCHLD, &plain, &original_child_action_);

  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  for (const int signal : kRelayed) sigaddset(&wanted, signal);
  sigset_t blocked = wanted;
  sigaddset(&blocked, SIGPIPE);  // these two then come back as errors of write
  sigaddset(&blocked, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &blocked, &original_mask_);
  start_witness();
  incoming_ = Fd(signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!incoming_) throw errno_error("cannot watch for signals");
}

// A signal does not say whether it went to one process or to a group. A second process in the
// group can tell, and without it the program would get some signals twice.
void Signals::start_witness() {
  Pipe questions = make_pipe();
  Pipe answers = make_pipe();
  witness_ = fork();
  if (witness_ < 0) throw errno_error("cannot start a process");
  if (witness_ == 0) {
    questions.write.reset();
    be_witness(questions.read.get(), answers.write.get());
  }
  to_witness_ = std::move(questions.write);
  from_witness_ = std::move(answers.read);
}

Signals::~Signals() {
  if (waitpid(witness_, nullptr, WNOHANG) != 0) return;  // gone, and its pid may be another's
  kill(witness_, SIGKILL);
  waitpid(witness_, nullptr, 0);
}

bool Signals::reached_the_group(int signal) {
  char byte = static_cast<char>(signal);
  pollfd answer{from_witness_.get(), POLLIN, 0};
  if (write(to_witness_.get(), &byte, 1) == 1 && poll(&answer, 1, 1000) == 1 &&
      read(answer.fd, &byte, 1) == 1 && byte == 1) {
    last_group_signal_ = signal;
    last_group_signal_ns_ = now_ns();
    return true;
  }
  // timeout(1) signals its child and then its group, so igt may get two for the witness's one.
  return signal == last_group_signal_ && now_ns() - last_group_signal_ns_ < 3 * kWitnessPatienceNs;
}

void Signals::relay_to(pid_t program) {
  for (signalfd_siginfo info{}; read(incoming_.get(), &info, sizeof info) == sizeof info;) {
    const int signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGCHLD) continue;
    if (signal != SIGUSR1 && signal != SIGUSR2 && !is_ignored(signal)) interrupted_ = true;
    ctrl_c_ |= signal == SIGINT && info.ssi_code == SI_KERNEL && !is_ignored(signal);
    const bool to_group = reached_the_group(signal);
    if (program == 0 || static_cast<pid_t>(info.ssi_pid) == program) continue;
    if (!to_group || getpgid(program) != getpgrp()) kill(program, signal);
  }
}

void Signals::follow_ctrl_c(int status) const {
  if (!ctrl_c_ || signal_in_status(status) != SIGINT) return;
  std::atexit([] {  // once everything is cleaned up
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
    raise(SIGINT);
  });
}

void Signals::restore_in_child() const {
  sigaction(SIGCHLD, &original_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

}  // namespace igt
