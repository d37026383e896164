#pragma once

#include <unordered_map>

#include "collect/check/checker.h"
#include "collect/check/cuda/exact/device_layout.h"
#include "collect/check/cuda/exact/sanitizer_api.h"

namespace igt::mem {

// patches.cu, compiled.
const void* patch_code();

// What the patches of one context read and write. It all goes when the context does.
class DeviceState {
 public:
  using StreamHandle = Sanitizer_StreamHandle;

  DeviceState(Checker& checker, const SanitizerApi& api, CUcontext context)
      : checker_(checker), api_(api), context_(context) {}

  // The address of a table that will be as the registry is now, by the time the stream gets there.
  // 0 where there can be none, after saying why.
  uint64_t table_for(StreamHandle stream, bool whole_pools, const std::optional<GraphNode>& node);

  // A stream's kernels may outlast it, so its tables are reused only after the context has been
  // idle.
  void stream_ended(StreamHandle stream);
  void context_was_idle();

  // Null until the first launch.
  const Mailbox* mailbox() const { return mailbox_; }

 private:
  struct Room {
    Table* table = nullptr;
    size_t bytes = 0;
    GraphZone* zones = nullptr;
    size_t zone_slots = 0;
  };
  struct Copy : Room {
    uint64_t version = 0;
    Moment zones_as_of = 0;
    std::unordered_map<uint32_t, GraphNode> nodes;  // by slot
  };

  bool succeeds(SanitizerResult result);
  bool set_up(StreamHandle stream);
  Room new_table(StreamHandle stream, size_t bytes);
  bool send_zones(Copy& copy, StreamHandle stream);
  bool send_node(Copy& copy, const GraphNode& node, StreamHandle stream);

  Checker& checker_;
  const SanitizerApi& api_;
  CUcontext context_;
  std::mutex mutex_;
  ContextState* state_ = nullptr;
  std::atomic<Mailbox*> mailbox_ = nullptr;
  std::map<std::pair<StreamHandle, bool>, Copy> copies_;
  std::vector<Room> retired_, spare_;
};

}  // namespace igt::mem
