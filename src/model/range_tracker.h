#pragma once

#include "format/messages.h"
#include "model/range_nesting.h"

namespace igt {

// Pairs up the range events of one running process into rows.
class RangeTracker {
 public:
  RangeTracker(Recording& recording, ProcessId process)
      : recording_(recording), process_(process), nesting_(recording) {}

  void on_event(const RangeMessage& event, std::string_view domain, std::string_view name);
  void on_thread_name(uint32_t thread, std::string_view name);

  // The scope of a call that is being recorded.
  ScopeId on_call(const Call& call);

  ScopeId scope_of(uint32_t thread) { return nesting_.scope_of(thread); }

  // Ends the ranges that the program left open.
  void finish(int64_t time_ns);

  void append_open_ranges(std::vector<OpenRange>& ranges) const;

 private:
  using Open = RangeNesting::Open;

  NameId label_id(std::string_view text);
  Open open(const RangeMessage& event, NameId domain, NameId name);
  void push(const RangeMessage& event, NameId domain, NameId name);
  void start(const RangeMessage& event, NameId domain, NameId name);
  void pop(const RangeMessage& event, NameId domain);
  void push_apart(const RangeMessage& event, NameId domain, NameId name);
  void add_as_mark(const Open& range);
  void close_if_open(const std::optional<Open>& range, const RangeMessage& event);
  void close(const Open& range, int64_t time_ns, const RangeMessage* event);
  bool was_collected(const Open& range) const;

  Recording& recording_;
  const ProcessId process_;
  RangeNesting nesting_;
  std::unordered_map<uint64_t, uint64_t> started_ids_;  // from NVTX's id
  std::unordered_map<uint32_t, Open> apart_;            // by thread: a range that is in no scope
  uint64_t last_id_ = 0;
  uint64_t calls_ = 0;
};

}  // namespace igt
