// The far end of --remote. It lasts for one connection, and the job for as many as it takes.
#include <fcntl.h>

#include <csignal>
#include <map>

#include "base/strings.h"
#include "build_info.h"
#include "cli/installation.h"
#include "remote/remote_job.h"
#include "tools/igt/commands.h"

namespace igt {
namespace remote {
namespace {

class Server {
 public:
  void run() {
    link_.send_bytes(std::string("\n") + kGreeting + "\n");
    try {
      while (!is_done_ && link_.pump(job_ ? 20 : -1)) {
        while (const auto packet = link_.next()) on_packet(*packet);
        if (!is_done_ && !has_ended_ && job_ && job_->has_started()) send_news();
      }
    } catch (const Error& error) {
      link_.send({Packet::kRefused, 0, error.what(), error.fix()});
      while (link_.pump(-1)) {
      }
    }
  }

 private:
  void on_packet(const Packet& packet) {
    if (packet.kind == Packet::kHave) sent_[packet.name] = packet.number;
    if (packet.kind == Packet::kOpen) job_.emplace(packet.name, packet.number != 0);
    if (!job_) return;
    switch (packet.kind) {
      case Packet::kData:
        return job_->write_at(kInputs + file_name(packet.name), packet.number, packet.data);
      case Packet::kStart: return job_->start(packet.name, split(packet.data, '\0'), packet.number);
      case Packet::kInput:
        return packet.data.empty() ? job_->end_input()
                                   : job_->write_input(packet.number, packet.data);
      case Packet::kSignal: return job_->signal(static_cast<int>(packet.number));
      case Packet::kDone: is_done_ = true; return job_->remove();
      default: return;
    }
  }

  // False while there is more of it.
  bool send_file(const std::string& name) {
    const Fd file = job_->open(name, O_RDONLY);
    for (int64_t& sent = sent_[name]; file && link_.has_room();) {
      std::string piece = read_at(file.get(), static_cast<uint64_t>(sent), kPieceBytes);
      if (piece.empty()) return true;
      const int64_t from = std::exchange(sent, sent + static_cast<int64_t>(piece.size()));
      link_.send({Packet::kData, from, name, std::move(piece)});
    }
    return !file;
  }

  void send_news() {
    job_->attend();
    // Input is taken no faster than the program reads it.
    const int64_t taken = job_->input_bytes();
    if (told_taken_ < 0 ||
        (taken != told_taken_ && taken - job_->input_bytes_fed() < int64_t{kWindowBytes}))
      link_.send({Packet::kTaken, told_taken_ = taken, job_->path()});
    const auto status = job_->status();
    bool has_sent_all = send_file(kStandardError);
    has_sent_all &= send_file(kStandardOutput);
    if (!status) return;
    for (const std::string& path : glob_in(job_->path() + kOutputs, "*"))
      has_sent_all = has_sent_all && send_file(kOutputs + file_name(path));
    if (has_sent_all) link_.send({Packet::kEnded, *status});
    has_ended_ = has_sent_all;
  }

  Link link_{Fd(STDIN_FILENO), Fd(STDOUT_FILENO)};
  std::optional<JobFolder> job_;
  std::map<std::string, int64_t> sent_;
  int64_t told_taken_ = -1;
  bool has_ended_ = false, is_done_ = false;
};

}  // namespace
}  // namespace remote

int run_remote_side(const std::vector<std::string>& words) {
  if (!words.empty()) {  // whether this igt can serve that tool
    if (access((bin_folder() + "/igt-" + words[0]).c_str(), X_OK) != 0) return kBadInput;
    return write_all(STDOUT_FILENO, std::string(kVersion) + " " + remote::kGreeting + "\n")
               ? 0
               : kBadInput;
  }
  std::signal(SIGPIPE, SIG_IGN);
  remote::Server().run();
  return 0;
}

}  // namespace igt
