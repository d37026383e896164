#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace igt {

// Watches the program's process tree from outside, for what its collectors cannot report: who is
// still running, and who uses a GPU library with igt's environment stripped away.
class Descendants {
 public:
  // Processes that exist by now are not the program's.
  Descendants();

  // Spaces its scans so that they take a fiftieth of the time at most.
  void scan_when_due();
  void scan();

  void mark_recorded(pid_t pid);

  std::vector<pid_t> running() const;

  // Their command lines.
  const std::map<pid_t, std::string>& unentered() const { return unentered_; }

 private:
  struct Known {
    bool ours = false;
    bool recorded = false;
    uint64_t start_ticks = 0;
    int64_t found_ns = 0;
    int64_t next_look_ns = 0;
  };

  Known& learn(pid_t pid);
  void look_at_libraries(pid_t pid, Known& process);

  std::map<pid_t, Known> known_;
  std::map<pid_t, std::string> unentered_;
  int64_t next_scan_ns_ = 0;
};

// "1234 (python train.py)"
std::string describe_process(pid_t pid);

}  // namespace igt
