#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "format/messages.h"
#include "model/recording.h"

namespace igt {

// Pairs up the range events of one process, and knows which ranges each thread is in.
//
// A pushed range holds what its own thread launches. A started range, which any thread may end,
// holds what every thread launches. PyTorch runs the backward pass on threads of its own while
// the caller waits, so those also count as being in the ranges of the thread that launched last.
class RangeTracker {
 public:
  RangeTracker(Recording& recording, uint32_t process) : recording_(recording), process_(process) {}

  void on_event(const RangeMessage& event, std::string_view domain, std::string_view name);
  void on_thread_name(uint32_t thread, std::string_view name);

  // The scope of a call that is being recorded.
  uint32_t on_call(const Call& call);

  // Ends the ranges that the program left open.
  void finish(int64_t time_ns);

  void append_open_ranges(std::vector<OpenRange>& ranges) const;

 private:
  struct Open {
    Range row;
    uint64_t key;           // RangeMessage::id
    uint32_t scope_before;  // the thread's, without this range
    bool collecting;
    uint64_t calls_before;
  };
  struct Thread {
    std::deque<Open> stack;
    uint32_t scope = 0;
    uint32_t inherited = 0;
    uint64_t version = 0;  // the scope holds while this equals version_
  };

  uint32_t label_id(std::string_view text);
  Open open(const RangeMessage& event, uint32_t domain, uint32_t name);
  void push(const RangeMessage& event, uint32_t domain, uint32_t name);
  void pop(const RangeMessage& event, uint32_t domain);
  void start(const RangeMessage& event, uint32_t domain, uint32_t name);
  void end(const RangeMessage& event);
  void close(const Open& range, int64_t time_ns, const RangeMessage* event);
  bool was_collected(const Open& range) const;

  uint32_t scope_of(uint32_t id);
  void rebuild(Thread& thread, bool with_started);

  Recording& recording_;
  const uint32_t process_;
  std::unordered_map<uint32_t, Thread> threads_;
  Thread passing_;                    // stands in for threads with no ranges, once there are many
  std::map<uint64_t, Open> started_;  // by Range::id, so oldest first
  std::unordered_map<uint64_t, uint64_t> started_ids_;  // from NVTX's id
  std::unordered_set<uint32_t> autograd_threads_;
  uint32_t last_launcher_ = 0;
  uint64_t last_id_ = 0;
  uint64_t version_ = 1;
  uint64_t calls_ = 0;
  size_t open_count_ = 0;
};

}  // namespace igt
