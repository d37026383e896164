#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "stacks/address_space.h"

namespace igt {

// A running process that has loaded a GPU API.
struct Candidate {
  pid_t pid = 0;
  std::string user, command;
  std::vector<std::string> apis;  // those that it has loaded
  std::string obstacle;           // empty where igt can attach
};

// Those that this user may look at. `collector` is the path of igt's library.
std::vector<Candidate> find_candidates(const std::string& collector);

// A process to attach to. While this lasts, no other igt can.
class Attachee {
 public:
  // Throws where igt cannot attach to it, with the reason and the fix.
  Attachee(pid_t pid, std::string collector);

  pid_t pid() const { return pid_; }
  bool is_running() const;

  // Loads the collector, which then asks the recorder of that session for a ring. Throws likewise.
  void enter(const std::string& session, const std::string& cupti);

 private:
  template <class Job>
  void explained(Job job);

  const pid_t pid_;
  const std::string collector_;
  uint64_t start_ticks_ = 0;
  Fd claim_;
};

}  // namespace igt
