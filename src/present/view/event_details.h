#pragma once

#include <set>

#include "analysis/event_list.h"
#include "analysis/timeline/timeline_index.h"

namespace igt {

// The fields of `igt report --events`, less those that differ for each event, and with the id of
// its stack.
class EventDetails {
 public:
  explicit EventDetails(const Trace& trace)
      : trace_(trace), describe_(event_describer(trace.catalog())) {}

  // It is quickest for entries in the order of their batches.
  Value of(LaneKind kind, const Datum& entry);

  // Of every event described so far.
  Array frames() const { return frames_of(trace_.catalog(), stacks_); }

 private:
  Object describe(const HostSample& sample) const;
  void add_stack(Object& fields, FrameId stack);

  const Trace& trace_;
  std::function<Object(const Event&)> describe_;
  ChunkDecoder decoder_;
  const Rows* rows_ = nullptr;
  uint32_t batch_ = 0;
  std::set<uint32_t> stacks_;
};

}  // namespace igt
