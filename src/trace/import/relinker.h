#pragma once

#include <deque>
#include <unordered_map>

#include "record/recording.h"

namespace igt {

// Works out what other tools leave unsaid: how ranges nest, and which of them launched each piece
// of work. Ranges and calls come by their start, and work after the call that launched it.
class Relinker {
 public:
  Relinker(Recording& recording, const std::deque<Process>& processes, bool by_process);

  Range open(Range range);
  Call place(Call call);
  void link(Work& work);

 private:
  struct Open {
    int64_t end_ns;
    uint32_t name, domain, scope;
  };
  struct Thread {
    std::vector<Open> stack;
    uint32_t base = 0;  // the scope under the stack
    bool is_autograd = false;
  };
  struct Launch {
    int64_t start_ns = 0;
    uint32_t correlation = 0, process = 0, scope = 0;
  };

  Thread& thread_of(uint32_t process, uint32_t id);
  uint32_t scope_at(Thread& thread, uint32_t process, int64_t time_ns);
  Launch& slot_of(uint32_t process, uint32_t correlation);

  Recording& recording_;
  const std::deque<Process>& processes_;
  const bool by_process_;
  std::unordered_map<uint64_t, Thread> threads_;
  std::unordered_map<uint32_t, Thread*> main_threads_;
  std::vector<Launch> launches_;
  uint64_t ranges_ = 0;
};

}  // namespace igt
