#pragma once

#include "model/operation_ids.h"
#include "model/range_tracker.h"
#include "record/decode/sender.h"

namespace igt {

// What one process says of its framework under --ops: operations, graphs' nodes and tensors.
class OperationDecoder {
 public:
  OperationDecoder(Sender& sender, RangeTracker& ranges)
      : sender_(sender),
        ranges_(ranges),
        ids_(sender.recording),
        is_wanted_(sender.recording.catalog().fact(fact::kOpsOption)) {}

  void on_operation(ByteReader record);
  void on_graph_node(const GraphNodeMessage& message);
  void on_tensor(MemoryEvent event);

  // What the process's own id stands for, or else what XLA's ranges in that scope say.
  FrameId operation(uint32_t local, ScopeId scope);

  // Gives the work of a graph the operation in which it was captured.
  void add_captured(Work& work) const;

  void finish();

 private:
  // The most that tensors took on a device, in the stretch since the last point of its curve.
  struct Level {
    int64_t from_ns = 0, last_ns = 0, bytes = 0, most_bytes = 0;
  };

  void add_point(DeviceId device, Level& level, int64_t to_ns);

  Sender& sender_;
  RangeTracker& ranges_;
  OperationIds ids_;
  const bool is_wanted_;
  std::unordered_map<uint32_t, FrameId> operations_;
  std::unordered_map<uint64_t, std::pair<FrameId, uint8_t>> nodes_;  // with Work::opens
  std::map<DeviceId, Level> levels_;
};

}  // namespace igt
