#include "trace/import/foreign.h"

#include "base/pattern.h"
#include "base/strings.h"
#include "format/words.h"
#include "gpu/cuda_functions.h"

namespace igt {
namespace {

// Intel's Unified Runtime, its predecessor and Level Zero, and what stands for XLA's unnamed calls.
constexpr std::pair<const char*, Category> kOtherCategories[] = {
    {"LaunchKernel *EnqueueKernelLaunch* zeCommandListAppendLaunch*", Category::kLaunch},
    {"Memcpy* Memset* *USM*Memcpy* *USM*Memset* *USMFill* zeCommandListAppendMemory*",
     Category::kCopy},
    {"*USM*Alloc *USMFree zeMemAlloc* zeMemFree", Category::kAllocate},
    {"urEventWait urQueueFinish piEventsWait piQueueFinish ze*Synchronize", Category::kWait},
};

Category category_of_other(std::string_view function) {
  for (const auto& [patterns, category] : kOtherCategories) {
    if (matches_any(patterns, function)) return category;
  }
  return Category::kOther;
}

}  // namespace

Call call_named(ImportedTrace& trace, std::string_view function) {
  // XLA writes "cuGraphLaunch (CudaGraph:2)".
  if (cuda_like_api_of(function) != Api::kNone)
    function = plain_function_name(function.substr(0, function.find(' ')));
  Call call;
  call.name = trace.name_id(ImportedTrace::NameKind::kSymbol, function);
  call.api = cuda_like_api_of(function);
  call.category =
      call.api != Api::kNone ? cuda_function(function).category : category_of_other(function);
  return call;
}

void set_result(ImportedTrace& trace, Call& call, int64_t result) {
  call.result = static_cast<int32_t>(result);
  // A query answers "not ready" with a code.
  if (result == 0 || ends_with(trace.recording().catalog().name(call.name), "Query")) return;
  call.error =
      trace.name_id(ImportedTrace::NameKind::kSymbol, "CUDA error " + std::to_string(result));
}

Work transfer(ImportedTrace& trace, WorkKind kind, Direction direction) {
  const char* way = word_of(direction);
  const std::string name = kind == WorkKind::kMemset      ? "CUDA memset"
                           : kind == WorkKind::kMigration ? "Unified memory"
                                                          : "CUDA memcpy";
  Work work;
  work.kind = kind;
  work.direction = direction;
  work.name = trace.name_id(ImportedTrace::NameKind::kSymbol,
                            "[" + name + (way != nullptr ? std::string(" ") + way : "") + "]");
  return work;
}

Work transfer_of_kind(ImportedTrace& trace, int64_t copy_kind) {
  constexpr Direction kUp = Direction::kHostToDevice, kDown = Direction::kDeviceToHost,
                      kInside = Direction::kDeviceToDevice;
  constexpr std::array kDirections{Direction::kNone,
                                   kUp,
                                   kDown,
                                   kUp,
                                   kDown,
                                   kInside,
                                   kInside,
                                   kInside,
                                   kInside,
                                   Direction::kHostToHost,
                                   Direction::kPeerToPeer,
                                   kUp,
                                   kDown,
                                   Direction::kPeerToPeer};
  constexpr int64_t kFirstMigration = 11;
  const bool known = copy_kind >= 0 && copy_kind < static_cast<int64_t>(kDirections.size());
  return transfer(trace,
                  known && copy_kind >= kFirstMigration ? WorkKind::kMigration : WorkKind::kCopy,
                  kDirections[known ? copy_kind : 0]);
}

MemoryKind memory_of_kind(int64_t cupti_kind) {
  switch (cupti_kind) {
    case 1: return MemoryKind::kPageable;
    case 2: return MemoryKind::kPinned;
    case 3:
    case 4:
    case 6: return MemoryKind::kDevice;
    case 5:
    case 7: return MemoryKind::kManaged;
    default: return MemoryKind::kUnknown;
  }
}

std::string_view operator_name(std::string_view label) {
  for (const char* addition : {", seq = ", ", op_id = ", ", sizes = ["}) {
    label = label.substr(0, label.find(addition));
  }
  return label;
}

void give_number(Device& device, int64_t number) {
  device.number = number >= 0 ? static_cast<uint32_t>(number) + 1 : 0;
  device.name = number >= 0 ? "GPU " + std::to_string(number) : "GPU";
}

Device& numbered_device(ImportedTrace& trace, int64_t number) {
  Device& device = trace.device(static_cast<uint64_t>(number));
  if (device.name.empty()) give_number(device, number);
  return device;
}

Process& numbered_process(ImportedTrace& trace, uint32_t pid) {
  Process& process = trace.process(pid);
  process.pid = pid;
  return process;
}

void add_unclosed(ImportedTrace& trace, std::vector<Range>& ranges) {
  const int64_t last_ns = trace.last_ns();
  for (Range& range : ranges) {
    range.flags |= Range::kUnclosed;
    range.duration_ns = std::max<int64_t>(0, time_between(range.start_ns, last_ns));
    trace.recording().count(LossStat::kUnclosedRanges);
    trace.add(range);
  }
}

void set_bytes(Work& work, std::optional<int64_t> bytes) {
  work.bytes = std::max<int64_t>(0, bytes.value_or(0));
  if (bytes.value_or(-1) < 0) work.flags |= Work::kUnsized;
}

}  // namespace igt
