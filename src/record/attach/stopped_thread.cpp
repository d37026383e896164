#include "record/attach/stopped_thread.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "base/process.h"

namespace igt {
namespace {

#if defined(__x86_64__)
constexpr int kRestartUnlessHandled = 514;  // the kernel's ERESTARTNOHAND

// These fail with EINTR after any stop, before they have done anything. The rest start again.
void undo_interruption(const StoppedThread& thread, user_regs_struct& all) {
  constexpr std::array<uint64_t, 19> kFailing{
      SYS_epoll_wait,      SYS_epoll_pwait,    441 /* epoll_pwait2 */,
      SYS_rt_sigtimedwait, SYS_semop,          SYS_semtimedop,
      SYS_io_getevents,    SYS_io_uring_enter, SYS_accept,
      SYS_accept4,         SYS_read,           SYS_readv,
      SYS_recvfrom,        SYS_recvmsg,        SYS_recvmmsg,
      SYS_write,           SYS_writev,         SYS_sendto,
      SYS_sendmsg};
  if (static_cast<int64_t>(all.rax) != -EINTR ||
      std::find(kFailing.begin(), kFailing.end(), all.orig_rax) == kFailing.end()) {
    return;
  }
  all.rax = static_cast<uint64_t>(-kRestartUnlessHandled);
  thread.set_registers(all);
}
#else
void undo_interruption(const StoppedThread& /*thread*/, user_regs_struct& /*all*/) {}
#endif

// A thread that ends while it is traced stays until its tracer has seen that. The exit of igt's
// own child is for the code that started it.
bool has_ended(pid_t pid, pid_t thread) {
  const auto status = process_status(thread);
  if (!status || (thread == pid && status->parent == getpid())) return !status || status->exited;
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(thread), &info, WEXITED | WNOHANG | __WALL) != 0 ||
         (info.si_pid != 0 && info.si_code != CLD_TRAPPED) || status->exited;
}

}  // namespace

std::unique_ptr<StoppedThread> StoppedThread::stop(pid_t pid, pid_t thread) {
  if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) return nullptr;
  ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  // Not waitpid: another thread of igt may be waiting for its children, and take the news.
  // There is no limit: a thread that igt gave up on would stop later, and stay stopped.
  user_regs_struct all{};
  iovec room{&all, sizeof all};
  for (int tries = 0; ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &room) != 0; ++tries) {
    if (tries > 20 && has_ended(pid, thread)) return errno = ESRCH, nullptr;
    sleep_ns(tries > 20 ? kMillisecond : 10 * kMicrosecond);
  }
  auto stopped = std::make_unique<StoppedThread>(thread, all);
  siginfo_t why{};
  ptrace(PTRACE_GETSIGINFO, thread, nullptr, &why);
  const bool for_signal = why.si_code >> 8 != PTRACE_EVENT_STOP;
  stopped->signal_ = for_signal ? why.si_signo : 0;
  stopped->is_disturbed_ = for_signal || why.si_signo != SIGTRAP;
  undo_interruption(*stopped, stopped->all_);
  return stopped;
}

StoppedThread::~StoppedThread() {
  ptrace(PTRACE_DETACH, thread_, nullptr, static_cast<long>(signal_));
}

Registers StoppedThread::registers() const {
#if defined(__aarch64__)
  return {all_.pc, all_.sp, all_.regs[29], all_.regs[30]};
#else
  return {all_.rip, all_.rsp, all_.rbp};
#endif
}

bool StoppedThread::set_registers(const user_regs_struct& all) const {
  iovec room{const_cast<user_regs_struct*>(&all), sizeof all};
  return ptrace(PTRACE_SETREGSET, thread_, NT_PRSTATUS, &room) == 0;
}

}  // namespace igt
