#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <vector>

namespace igt {

// Tells, of the processes that outlive the program, those that may yet use a GPU from helpers and
// daemons that only wait to be asked.
class Survivors {
 public:
  // Call every few milliseconds, with those that are running.
  void look_at(const std::vector<pid_t>& running);

  // Those that work or sleep by the clock, or did so a moment ago.
  std::vector<pid_t> active() const;

 private:
  std::map<pid_t, int64_t> active_ns_;  // when each was last seen so
  int64_t looked_ns_ = 0;
};

}  // namespace igt
