#include "remote/remote.h"

#include <fmt/core.h>
#include <sys/signalfd.h>

#include <csignal>
#include <random>

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"
#include "cli/terminal/console.h"
#include "remote/connection.h"
#include "remote/job.h"

namespace igt {
namespace remote {
namespace {

constexpr int kSshFailed = 255;
constexpr int kLongestRestMs = 15'000;

Fd take_signals() {
  sigset_t relayed;
  sigemptyset(&relayed);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&relayed, signal);
  }
  sigprocmask(SIG_BLOCK, &relayed, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  return Fd(signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK));
}

bool is_readable(int fd, int patience_ms = 0) {
  pollfd watched{fd, POLLIN, 0};
  return poll(&watched, 1, patience_ms) > 0;
}

class Client {
 public:
  Client(const std::string& tool, const RemoteOptions& options, Job& job, bool has_input,
         bool quiet)
      : tool_(tool), options_(options), job_(job), quiet_(quiet), input_is_open_(has_input) {}

  int run();

 private:
  void converse(Link& link);
  void send_more(Link& link);
  void on_packet(const Packet& packet, Link& link);
  bool wants_input() const;
  Error left_there(const std::string& what) const;

  const std::string& tool_;
  const RemoteOptions& options_;
  Job& job_;
  const bool quiet_;
  const std::string id_ =
      fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()());
  const Fd signals_ = take_signals();
  std::string folder_;  // the job's, once it has started
  std::optional<int> status_;

  bool input_is_open_;
  std::string input_;  // what the other side may lack, from `input_from_` on
  int64_t input_from_ = 0;

  // Of this connection.
  bool has_asked_ = false, is_answered_ = false, has_sent_end_ = false;
};

// A job in the background would be stopped for reading the terminal.
bool Client::wants_input() const {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return is_answered_ && input_is_open_ && input_.size() < kWindowBytes &&
         (foreground < 0 || foreground == getpgrp());
}

void Client::send_more(Link& link) {
  while (!has_asked_ && link.has_room()) {
    const auto piece = job_.next_input();
    link.send(piece ? *piece : job_.start());
    has_asked_ = !piece;
  }
  if (wants_input() && is_readable(STDIN_FILENO)) {
    std::string bytes(kPieceBytes, '\0');
    const ssize_t got = read(STDIN_FILENO, bytes.data(), bytes.size());
    input_is_open_ = got > 0 || (got < 0 && errno == EAGAIN);
    bytes.resize(static_cast<size_t>(std::max<ssize_t>(got, 0)));
    if (got > 0)
      link.send({Packet::kInput, input_from_ + static_cast<int64_t>(input_.size()), "", bytes});
    input_ += bytes;
  }
  if (is_answered_ && !input_is_open_ && !std::exchange(has_sent_end_, true))
    link.send({Packet::kInput});
  for (signalfd_siginfo info{};
       has_asked_ && read(signals_.get(), &info, sizeof info) == sizeof info;)
    link.send({Packet::kSignal, info.ssi_signo});
}

void Client::on_packet(const Packet& packet, Link& link) {
  if (packet.kind == Packet::kRefused)
    throw Error("on " + options_.host + ": " + packet.name, packet.data);
  if (packet.kind == Packet::kData) {
    try {
      if (!job_.take(packet)) link.send({Packet::kSignal, SIGPIPE});
    } catch (const Error& error) {
      throw left_there(error.what());
    }
  } else if (packet.kind == Packet::kEnded) {
    status_ = static_cast<int>(packet.number);
    link.send({Packet::kDone});
  } else if (packet.kind == Packet::kTaken) {
    folder_ = packet.name;
    input_.erase(0, static_cast<size_t>(packet.number - std::exchange(input_from_, packet.number)));
    if (!std::exchange(is_answered_, true) && !input_.empty())
      link.send({Packet::kInput, input_from_, "", input_});
  }
}

void Client::converse(Link& link) {
  has_asked_ = !folder_.empty();
  is_answered_ = has_sent_end_ = false;
  job_.rewind();
  for (const auto& [name, bytes] : job_.received()) link.send({Packet::kHave, bytes, name});
  link.send({Packet::kOpen, has_asked_ ? 1 : 0, id_});
  for (bool is_open = true; is_open;) {
    send_more(link);
    is_open = link.pump(200, {has_asked_ ? signals_.get() : -1, wants_input() ? STDIN_FILENO : -1});
    while (const auto packet = link.next()) on_packet(*packet, link);
  }
}

Error Client::left_there(const std::string& what) const {
  if (folder_.empty()) return Error(what);
  return Error(what, fmt::format("The program runs to its end there, and nothing is lost. To get "
                                 "its files: scp -r {}:{} .",
                                 options_.host, folder_));
}

int Client::run() {
  std::optional<int64_t> lost_ns;
  for (int rest_ms = 250;; rest_ms = std::min(2 * rest_ms, kLongestRestMs)) {
    Connection connection(tool_, options_, quiet_);
    if (connection.open(signals_.get())) {
      converse(connection.link());
      if (status_) return *status_;
      if (is_answered_ || !lost_ns) {
        print_notice("The connection to " + options_.host +
                     " dropped. The program runs on; connecting again");
        lost_ns = now_ns();
        rest_ms = 250;
      }
    } else if (!lost_ns && !is_readable(signals_.get())) {
      if (connection.exit_status() == kSshFailed)
        throw Error("ssh could not reach " + options_.host,
                    "Check that 'ssh " + options_.host + "' works. IGT_SSH can give ssh options.");
      throw Error(
          "igt could not start on " + options_.host,
          std::string(environment_value("IGT_SSH").empty() ? "" : "Check IGT_SSH. ") +
              "It needs sh, tar, gzip, glibc 2.34 and room in ~/.cache there. Or install igt "
              "on its PATH.");
    }
    if (is_readable(signals_.get(), rest_ms) || !lost_ns)
      throw left_there("a signal came while there was no connection");
    if (now_ns() - *lost_ns > options_.patience_ns)
      throw left_there(fmt::format("{} was out of reach for {}", options_.host,
                                   format_duration(options_.patience_ns)));
  }
}

}  // namespace
}  // namespace remote

// None comes from a file, which must not be able to choose where a program runs.
void add_remote_options(CommandLine& line, RemoteOptions& options) {
  line.direct_option(
      "--remote", "[USER@]HOST", "Run there, by ssh, and bring the outputs here",
      [&](const std::string& text) {
        if (text[0] == '-' || text.find_first_of(" \t\n'\"`$;|&\\") != std::string::npos)
          throw Error("'" + text + "' is not the name of a host",
                      "Put ssh's options in IGT_SSH or in ~/.ssh/config.");
        options.host = text;
      });
  const auto add = [&](const char* name, const char* value, const char* help, auto set) {
    line.direct_option(name, value, help, [&options, set](const std::string& text) {
      if (options.host.empty()) throw Error("it is for --remote", "Name the host too.");
      set(text);
    });
  };
  add("--remote-dir", "FOLDER", "Where it runs there (default: the home folder)",
      [&](const std::string& text) { options.folder = text; });
  add("--remote-build", "FILE", "The tarball to copy, where that host has no igt",
      [&](const std::string& text) { options.build = text; });
  add("--remote-patience", "TIME", "How long to try to connect again (default: 10min)",
      [&](const std::string& text) { options.patience_ns = parse_duration_ns(text, kSecond); });
}

int run_remotely(const std::string& tool, const RemoteOptions& options,
                 const std::vector<std::string>& command, const OutputOptions& output,
                 bool saves_trace) {
  remote::Job job(tool, options, command, output, saves_trace);
  const int status = remote::Client(tool, options, job, !command.empty(), output.quiet).run();
  for (const std::string& path : job.finish()) {
    if (!output.quiet) print_notice("Trace saved as " + path);
  }
  return status;
}

}  // namespace igt
