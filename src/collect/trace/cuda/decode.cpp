#include "collect/trace/cuda/decode.h"

#include <cstring>

namespace igt {
namespace {

// CUDA 12.0's layouts. Later releases only add fields at the end, so these read their records too.
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
using PeerCopyRecord = CUpti_ActivityMemcpyPtoP4;
using MemsetRecord = CUpti_ActivityMemset4;
using MemoryRecord = CUpti_ActivityMemory3;
using MigrationRecord = CUpti_ActivityUnifiedMemoryCounter2;

#if CUPTI_API_VERSION >= 130000
static_assert(offsetof(KernelRecord, name) == offsetof(CUpti_ActivityKernel10, name));
static_assert(offsetof(KernelRecord, graphId) == offsetof(CUpti_ActivityKernel10, graphId));
static_assert(offsetof(CopyRecord, graphId) == offsetof(CUpti_ActivityMemcpy6, graphId));
static_assert(offsetof(MemoryRecord, contextId) == offsetof(CUpti_ActivityMemory4, contextId));
static_assert(offsetof(MigrationRecord, streamId) ==
              offsetof(CUpti_ActivityUnifiedMemoryCounter3, streamId));
#endif

MemoryKind memory_kind(unsigned kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE: return MemoryKind::kPageable;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED: return MemoryKind::kPinned;
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE:
    case CUPTI_ACTIVITY_MEMORY_KIND_ARRAY:
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC: return MemoryKind::kDevice;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC: return MemoryKind::kManaged;
    default: return MemoryKind::kUnknown;
  }
}

struct CopyKind {
  std::string_view name;
  Direction direction;
};

// In the order of CUpti_ActivityMemcpyKind, with nvprof's names. A is an array.
constexpr std::array<CopyKind, 11> kCopyKinds{{{"[CUDA memcpy]", Direction::kNone},
                                               {"[CUDA memcpy HtoD]", Direction::kHostToDevice},
                                               {"[CUDA memcpy DtoH]", Direction::kDeviceToHost},
                                               {"[CUDA memcpy HtoA]", Direction::kHostToDevice},
                                               {"[CUDA memcpy AtoH]", Direction::kDeviceToHost},
                                               {"[CUDA memcpy AtoA]", Direction::kDeviceToDevice},
                                               {"[CUDA memcpy AtoD]", Direction::kDeviceToDevice},
                                               {"[CUDA memcpy DtoA]", Direction::kDeviceToDevice},
                                               {"[CUDA memcpy DtoD]", Direction::kDeviceToDevice},
                                               {"[CUDA memcpy HtoH]", Direction::kHostToHost},
                                               {"[CUDA memcpy PtoP]", Direction::kPeerToPeer}}};

// In the order of Direction.
constexpr std::array<std::string_view, 6> kBatchNames{
    "[CUDA memcpy batch]",      "[CUDA memcpy batch HtoD]", "[CUDA memcpy batch DtoH]",
    "[CUDA memcpy batch DtoD]", "[CUDA memcpy batch HtoH]", "[CUDA memcpy batch PtoP]"};

template <class Record>
Work timed_work(const Record& record, WorkKind kind) {
  Work work;
  work.api = Api::kCuda;
  work.kind = kind;
  work.stream = record.streamId;
  if (record.start == 0 || record.end < record.start) {
    work.flags = Work::kUntimed;
  } else {
    work.start_ns = static_cast<int64_t>(record.start);
    work.duration_ns = static_cast<int64_t>(record.end - record.start);
  }
  return work;
}

template <class Record>
Work launched_work(const Record& record, WorkKind kind) {
  Work work = timed_work(record, kind);
  work.device = cuda_device_id(record.deviceId);
  work.context = record.contextId;
  work.correlation = record.correlationId;
  work.graph = record.graphId;
  work.graph_node = record.graphNodeId & 0xFFFFFFFF;  // the upper half repeats the graph's id
  return work;
}

NamedWork decode_kernel(const KernelRecord& record) {
  Work work = launched_work(record, WorkKind::kKernel);
  const auto size = [](int32_t value) { return static_cast<uint32_t>(value); };
  work.shape = {size(record.gridX),
                size(record.gridY),
                size(record.gridZ),
                size(record.blockX),
                size(record.blockY),
                size(record.blockZ),
                size(record.dynamicSharedMemory)};
  work.registers = record.registersPerThread;
  work.static_shared_bytes = size(record.staticSharedMemory);
  work.flags |= Work::kHasRegisters | Work::kHasShared;
  return {work, record.name != nullptr ? record.name : "(unnamed kernel)"};
}

template <class Record>
NamedWork decode_copy(const Record& record) {
  const CopyKind& kind = kCopyKinds[record.copyKind < kCopyKinds.size() ? record.copyKind : 0];
  Work work = launched_work(record, WorkKind::kCopy);
  work.bytes = static_cast<int64_t>(record.bytes);
  work.direction = kind.direction;
  work.source = memory_kind(record.srcKind);
  work.target = memory_kind(record.dstKind);
  return {work, kind.name};
}

NamedWork decode_memset(const MemsetRecord& record) {
  Work work = launched_work(record, WorkKind::kMemset);
  work.bytes = static_cast<int64_t>(record.bytes);
  work.target = memory_kind(record.memoryKind);
  return {work, "[CUDA memset]"};
}

Decoded decode_migration(const MigrationRecord& record) {
  const auto migration = [&](std::string_view name, Direction direction, uint32_t ordinal) {
    Work work = timed_work(record, WorkKind::kMigration);
    work.bytes = static_cast<int64_t>(record.value);
    work.direction = direction;
    work.device = cuda_device_id(ordinal);
    work.stream = 0;  // CUPTI leaves it undefined
    return NamedWork{work, name};
  };
  switch (record.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
      return migration("[Unified memory HtoD]", Direction::kHostToDevice, record.dstId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      return migration("[Unified memory DtoH]", Direction::kDeviceToHost, record.srcId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
      return migration("[Unified memory PtoP]", Direction::kPeerToPeer, record.dstId);
    default: return {};
  }
}

Decoded decode_memory(const MemoryRecord& record) {
  const bool allocation =
      record.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
  if (!allocation && record.memoryOperationType != CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE) {
    return {};
  }
  MemoryEvent event;
  event.start_ns = static_cast<int64_t>(record.timestamp);
  event.bytes = static_cast<int64_t>(record.bytes);
  event.address = record.address;
  event.device = cuda_device_id(record.deviceId);
  event.context = record.contextId;
  event.correlation = record.correlationId;
  event.action = allocation ? MemoryAction::kAllocate : MemoryAction::kFree;
  event.kind = memory_kind(record.memoryKind);
  return event;
}

// From CUDA 12.8 on, one record may stand for several copies of a batch. They have one time.
constexpr uint32_t kFirstCuptiWithBatches = 26;
constexpr size_t kCopyCountOffset = 88;
#if CUPTI_API_VERSION >= 26
static_assert(kCopyCountOffset == offsetof(CUpti_ActivityMemcpy6, copyCount));
#endif

NamedWork decode_copy_or_batch(const CopyRecord& record, uint32_t cupti_version) {
  NamedWork named = decode_copy(record);
  uint64_t copies = 1;
  if (cupti_version >= kFirstCuptiWithBatches)
    std::memcpy(&copies, reinterpret_cast<const char*>(&record) + kCopyCountOffset, sizeof copies);
  if (copies > 1) named.name = kBatchNames[static_cast<size_t>(named.work.direction)];
  return named;
}

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

}  // namespace

Decoded decode_activity(const CUpti_Activity& record, uint32_t cupti_version) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return decode_kernel(as<KernelRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return decode_copy_or_batch(as<CopyRecord>(record), cupti_version);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return decode_copy(as<PeerCopyRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMSET: return decode_memset(as<MemsetRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMORY2: return decode_memory(as<MemoryRecord>(record));
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return decode_migration(as<MigrationRecord>(record));
    default: return {};
  }
}

}  // namespace igt
