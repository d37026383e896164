#pragma once

#include "record/debug/stop_server.h"
#include "record/recorder.h"
#include "tools/prof/debug/answers.h"

namespace igt::debug {

// The threads that stay stopped, and the one that commands are about. The rest of the program runs.
class HeldThreads {
 public:
  struct Held {
    StoppedThread thread;
    Stop stop;
    bool was_shown = false;
  };

  explicit HeldThreads(Recorder& recorder) : recorder_(recorder) {}

  // Threads are numbered as they first stay.
  std::optional<int64_t> number_of(const StoppedThread& thread) const;
  Held& add(StoppedThread thread, std::string reason, std::vector<Breakpoint> hits);

  // True where the current one was among those whose process has ended.
  bool drop_the_gone();

  Held* find(int64_t number);
  Held* current() { return find(current_); }
  void turn_to(const Held& held) { current_ = held.stop.thread_number; }

  // One that has not been shown, or with `any` else another. It lets go of those that have not been
  // shown and whose breakpoints have gone since.
  Held* next_to_show(const Breakpoints& breakpoints, bool any);

  void release(const Held& held, Order order);
  void release_shown();
  void release_all() { held_.clear(); }

  std::vector<const Stop*> stops() const;
  Frames frames_of(pid_t pid, uint32_t stack) { return recorder_.stack_of(pid, stack); }

 private:
  Recorder& recorder_;
  std::list<Held> held_;
  std::map<std::pair<pid_t, uint32_t>, int64_t> numbers_;
  int64_t current_ = 0;
};

}  // namespace igt::debug
