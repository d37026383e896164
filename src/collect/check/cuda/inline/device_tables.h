// What the inline checks of one context read and write on the GPU. It all goes when the context
// does.
#pragma once

#include <list>

#include "collect/check/checker.h"
#include "collect/check/cuda/inline/device_layout.h"
#include "collect/check/cuda/mapped_pages.h"

namespace igt::mem {

// A copy of the registry's tables. One stream or graph uses it at a time, and brings it up to date
// in order with its kernels.
class DeviceTables {
 public:
  DeviceTables();

  // False where there can be none.
  bool update(Checker& checker, bool whole_pools, CUstream stream);
  bool set_graph_state(ptx::GraphState state, CUstream stream);

  // Gives the launch its addresses. False where there is no room.
  bool serve(ptx::CheckArguments& check, bool looks_up);

  // Around each launch that reads it.
  void before_use(CUstream stream, uint64_t stream_id);
  void after_use(CUstream stream);

  bool is_idle() const { return driver().query_event(last_use_) == CUDA_SUCCESS; }
  uint64_t graph_state() const { return header_ + sizeof(InlineTables); }

  std::mutex mutex;  // from an update to the launch, so that no other thread's comes between

 private:
  struct Copy {
    InlineTables::Copy place{};
    size_t leaves = 0;
    uint64_t version = 0;
  };

  bool update(Checker& checker, const RangeTable& (Registry::*table)() const, Copy& copy,
              size_t place, CUstream stream) const;

  CUdeviceptr header_ = 0, found_ = 0;  // its InlineTables and FoundBounds
  uint64_t found_as_of_ = 0;            // a version of the valid ranges
  CUevent last_use_ = nullptr;
  uint64_t last_stream_ = 0;
  Copy valid_, owned_;
  bool has_whole_pools_ = false, is_stale_ = true;
};

class DeviceLog {
 public:
  DeviceLog();

  // Waits until it is there.
  bool upload_now(uint64_t to, const void* from, size_t bytes) const;

  // Of which the first `zeros` are cleared. 0 where there is no room.
  uint64_t allocate(size_t bytes, size_t zeros) const;

  // For that stream, or with 0 for a graph, which keeps it until it lets go of the pointer.
  std::shared_ptr<DeviceTables> tables_for(uint64_t stream_id);

  uint64_t address() const { return log_; }  // of its InlineLog; 0 where it could not be made
  const Mailbox* mailbox() const { return static_cast<const Mailbox*>(mailbox_.on_host); }

  CUstream own_stream() const { return stream_; }

  uint32_t sm = 0;
  size_t device_bytes = 0;
  int processors = 0;
  bool can_read_host = false;  // ordinary memory of the process

 private:
  MappedPages mailbox_{sizeof(Mailbox)};
  CUstream stream_ = nullptr;
  CUdeviceptr log_ = 0;
  std::mutex mutex_;
  std::list<std::pair<uint64_t, std::shared_ptr<DeviceTables>>> tables_;  // the latest used first
};

}  // namespace igt::mem
