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

  // That process starts `program`, which hides what it runs unless one of those is recorded.
  void mark_escaping(pid_t pid, const std::string& program);

  std::vector<pid_t> running() const;

  // Those of them that are sure to come from that program. An orphan of a child that igt inherited
  // from its shell is adopted just as the program's orphans are.
  std::vector<pid_t> started_by(pid_t program) const;

  // As describe_process gives them.
  std::vector<std::string> unentered() const;

 private:
  struct Known {
    bool ours = false;
    bool recorded = false;
    uint64_t start_ticks = 0;
    int64_t found_ns = 0;
    int64_t next_look_ns = 0;
    pid_t root = 0;  // the child of igt that it was, or was under, when it was found
  };

  Known& learn(pid_t pid);
  void look_at_libraries(pid_t pid, Known& process);

  std::map<pid_t, Known> known_;
  std::map<pid_t, std::string> unentered_, escaping_;
  int64_t next_scan_ns_ = 0;
};

bool has_gpu_library(pid_t pid);

// "1234 (python train.py)"
std::string describe_process(pid_t pid);

}  // namespace igt
