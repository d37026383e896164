#pragma once

#include <deque>
#include <unordered_map>

#include "model/launch_table.h"
#include "model/recording.h"

namespace igt {

// Works out what other tools leave unsaid: how ranges nest, and which of them launched each piece
// of work. Ranges and calls come by their start, and work after the call that launched it.
class Relinker {
 public:
  Relinker(Recording& recording, const std::deque<Process>& processes, bool by_process);

  // A pushed range holds what its thread launches, and a started one what its whole process does.
  Range open(Range range, bool is_started);
  Call place(Call call);

  // Returns when it was launched, where that call was seen.
  std::optional<int64_t> link(Work& work);

  LaunchTable::Lost finish() { return launches_.finish(); }

 private:
  struct Open {
    int64_t end_ns;
    uint64_t id;
    uint32_t name, domain, scope;  // the scope leaves started ranges out
  };
  struct Thread {
    std::vector<Open> stack;
    uint32_t base = 0;  // the scope under the stack
    bool is_autograd = false;
  };

  Thread& thread_of(uint32_t process, uint32_t id);
  uint32_t pushed_scope_at(Thread& thread, uint32_t process, int64_t time_ns);
  uint32_t scope_at(Thread& thread, uint32_t process, int64_t time_ns);

  Recording& recording_;
  const std::deque<Process>& processes_;
  std::unordered_map<uint64_t, Thread> threads_;
  std::unordered_map<uint32_t, Thread*> main_threads_;
  std::unordered_map<uint32_t, std::vector<Open>> started_;  // by process
  LaunchTable launches_;
  uint64_t ranges_ = 0;
};

}  // namespace igt
