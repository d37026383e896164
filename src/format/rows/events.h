// What devices and the host did.
#pragma once

#include "format/rows/row.h"
#include "gpu/apis.h"

namespace igt {

inline Words words_of(Api /*type*/) {
  Words words;
  for (const ApiTraits& each : kApis) words.push_back(each.word);
  return words;
}
inline Words words_of(Category /*type*/) {
  return {"other", "launch", "copy", "allocate", "wait", "switch_device", "build"};
}

enum class WorkKind : uint8_t { kKernel, kCopy, kMemset, kMigration, kMap, kLast = kMap };
inline Words words_of(WorkKind /*type*/) {
  return {"kernel", "copy", "memset", "migration", "map"};
}

enum class Direction : uint8_t {
  kNone,
  kHostToDevice,
  kDeviceToHost,
  kDeviceToDevice,
  kHostToHost,
  kPeerToPeer,
  kLast = kPeerToPeer
};
inline Words words_of(Direction /*type*/) {
  return {nullptr, "HtoD", "DtoH", "DtoD", "HtoH", "PtoP"};
}

enum class MemoryKind : uint8_t {
  kUnknown,
  kPageable,
  kPinned,
  kDevice,
  kManaged,
  kLast = kManaged
};
inline Words words_of(MemoryKind /*type*/) {
  return {nullptr, "pageable", "pinned", "device", "managed"};
}

// Sizes in blocks and threads. A block of 0 means that the driver chose it; the grid then
// counts threads.
struct Shape {
  uint64_t grid_x = 0;
  uint32_t grid_y = 0, grid_z = 0;
  uint32_t block_x = 0, block_y = 0, block_z = 0;
  uint32_t dynamic_shared_bytes = 0;
};

// The columns of the `shape` member of a row, from `tag` to `tag + 6`.
template <class Visit>
void shape_columns(uint16_t tag, Visit& visit) {
  IGT_VISIT(tag + 0, shape.grid_x, "grid_x", false, Coding::kPlain);
  IGT_VISIT(tag + 1, shape.grid_y, "grid_y", false, Coding::kPlain);
  IGT_VISIT(tag + 2, shape.grid_z, "grid_z", false, Coding::kPlain);
  IGT_VISIT(tag + 3, shape.block_x, "block_x", false, Coding::kPlain);
  IGT_VISIT(tag + 4, shape.block_y, "block_y", false, Coding::kPlain);
  IGT_VISIT(tag + 5, shape.block_z, "block_z", false, Coding::kPlain);
  IGT_VISIT(tag + 6, shape.dynamic_shared_bytes, "dynamic_shared_bytes", false, Coding::kPlain);
}

// Something a device did. Times are on the device's clock; see ClockPair.
struct Work {
  static constexpr uint16_t kKind = 1;
  static constexpr RowRole kRole = RowRole::kEvent;
  static constexpr const char* kTable = "kernels";
  enum Flag : uint16_t {
    kUntimed = 1,       // the driver gave no usable time; start_ns is when that was noticed
    kBeforeLaunch = 2,  // it starts before the call that launched it
    kHasRegisters = 4,  // registers is known
    kHasShared = 8,     // a kernel's static_shared_bytes is known
    kUnsized = 8,       // other work's bytes is not
    kHasLocal = 16,     // local_bytes is known even where it is 0, which CUPTI says of any kernel
    kFailed = 32,       // it ended with an error, which is why it is untimed
    kMeasured = 64,     // igt read its counters: the duration is a counter's, the start is rough
    kReplayed = 128,    // and ran it several times for that
    kOutsideWindow = 256,  // only in the ring: it ran while collection was off
    kSharedSummed = 512    // only the sum with the dynamic is known, and static_shared_bytes has it
  };
  static constexpr uint8_t kOpensOwn = 128;
  int64_t start_ns = 0, duration_ns = 0;
  int64_t bytes = 0;
  uint64_t graph_node = 0;
  Shape shape;
  NameId name{};
  ProcessId process{};
  DeviceId device{};
  uint32_t context = 0, stream = 0;
  uint32_t correlation = 0;  // that of the Call which launched it
  ScopeId scope{};           // the ranges open at that call
  uint32_t graph = 0;
  uint32_t static_shared_bytes = 0, local_bytes = 0;
  FrameId stack{};  // the innermost frame of the host at that call
  // What a framework was doing: a phase, a model, a module's path in it, and nested operators. Any
  // of them may be missing.
  FrameId operation{};
  // It is the first work of that many of the innermost operators, plus kOpensOwn where it is the
  // first that the innermost launched itself.
  uint8_t opens = 0;
  uint16_t registers = 0;
  Api api = Api::kNone;
  WorkKind kind = WorkKind::kKernel;
  Direction direction = Direction::kNone;
  MemoryKind source = MemoryKind::kUnknown, target = MemoryKind::kUnknown;
  uint16_t flags = 0;

  bool timed() const { return (flags & kUntimed) == 0; }
  bool measured() const { return (flags & kMeasured) != 0; }
  bool sized() const { return kind != WorkKind::kKernel && (flags & kUnsized) == 0; }
  bool has_local_bytes() const { return (flags & kHasLocal) != 0 || local_bytes != 0; }

  bool has_dynamic_shared() const {
    return (has_feature(api, ApiTraits::kDynamicShared) && (flags & kHasShared) != 0) ||
           shape.dynamic_shared_bytes != 0;
  }

  bool is_possible() const { return bytes >= 0 && device <= kLastDeviceId; }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, duration_ns);
    IGT_COLUMN(3, name);
    IGT_COLUMN(4, process);
    IGT_COLUMN(5, device);
    IGT_COLUMN(6, context);
    IGT_COLUMN(7, stream);
    IGT_DELTA(8, correlation);
    IGT_COLUMN(9, scope);
    IGT_COLUMN(10, api);
    IGT_COLUMN(11, kind);
    IGT_COLUMN(12, flags);
    IGT_COLUMN(13, bytes);
    IGT_COLUMN(14, direction);
    IGT_COLUMN(15, source);
    IGT_COLUMN(16, target);
    IGT_COLUMN(17, graph);
    IGT_COLUMN(18, graph_node);
    IGT_COLUMN(19, registers);
    IGT_COLUMN(20, static_shared_bytes);
    IGT_COLUMN(21, local_bytes);
    shape_columns(22, visit);
    IGT_COLUMN(29, stack);
    IGT_COLUMN(30, operation);
    IGT_OPTIONAL(31, opens);
  }
};

// A call of a GPU API.
struct Call {
  static constexpr uint16_t kKind = 2;
  static constexpr RowRole kRole = RowRole::kEvent;
  static constexpr const char* kTable = "api_calls";
  enum Flag : uint8_t {  // only in the ring
    kListed = 1,         // store the call; without this it only links work
    kKeepWork = 2,       // store the work that it launched
    kExpectsWork = 4,    // the driver owes a record of work
    kManyWorks = 8,      // a graph: records may come for a long time
    kSelected = 16,      // its kernel is among those chosen for exact metrics
    kStartsEarly = 32    // its kernel may run beside the one before it on its stream
  };
  int64_t start_ns = 0, duration_ns = 0;
  NameId name{};
  ProcessId process{};
  uint32_t thread = 0, correlation = 0;
  ScopeId scope{};
  uint32_t stream = 0;  // the stream or queue waited for
  NameId error{};       // the name of the result, where it is a failure
  int32_t result = 0;
  Api api = Api::kNone;
  Category category = Category::kOther;
  uint8_t flags = 0;
  uint8_t measured = 0;  // igt read counters during it, so its duration is not the program's
  // These are only in the ring, for the work that it launched.
  FrameId stack{}, operation{};
  uint8_t opens = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, duration_ns);
    IGT_COLUMN(3, name);
    IGT_COLUMN(4, process);
    IGT_COLUMN(5, thread);
    IGT_DELTA(6, correlation);
    IGT_COLUMN(7, scope);
    IGT_COLUMN(8, stream);
    IGT_COLUMN(9, error);
    IGT_COLUMN(10, result);
    IGT_COLUMN(11, api);
    IGT_COLUMN(12, category);
    IGT_COLUMN(13, measured);
  }
};

// A range or a mark, from NVTX or igt's own API.
struct Range {
  static constexpr uint16_t kKind = 3;
  static constexpr RowRole kRole = RowRole::kEvent;
  static constexpr const char* kTable = "ranges";
  enum Flag : uint8_t {
    kMark = 1,
    kUnclosed = 2  // ended by igt, not by the program
  };
  int64_t start_ns = 0, duration_ns = 0;
  uint64_t id = 0;  // unique in its process
  NameId name{}, domain{};
  ProcessId process{};
  uint32_t thread = 0, end_thread = 0;
  ScopeId scope{};  // a range's ends with itself; a mark's holds the ranges around it
  uint8_t flags = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, duration_ns);
    IGT_COLUMN(3, name);
    IGT_COLUMN(4, domain);
    IGT_COLUMN(5, process);
    IGT_COLUMN(6, thread);
    IGT_COLUMN(7, end_thread);
    IGT_COLUMN(8, scope);
    IGT_COLUMN(9, flags);
    IGT_DELTA(10, id);
  }
};

// A range that was still open at the start of a segment, for readers of a file that was cut.
struct OpenRange : Range {
  static constexpr uint16_t kKind = 4;
  static constexpr RowRole kRole = RowRole::kRestated;
  static constexpr const char* kTable = nullptr;
};

// The arguments of a launch that the driver refused. Where the API counts threads, the grid is
// the global size, and all zero where none could be read.
struct FailedLaunch {
  static constexpr uint16_t kKind = 6;
  static constexpr RowRole kRole = RowRole::kEvent;
  static constexpr const char* kTable = "failed_launches";
  int64_t start_ns = 0;
  Shape shape;
  NameId name{}, call{}, error{};
  ProcessId process{};
  uint32_t thread = 0, correlation = 0;
  Api api = Api::kNone;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, name);
    IGT_COLUMN(3, call);
    IGT_COLUMN(4, error);
    IGT_COLUMN(5, process);
    IGT_COLUMN(6, thread);
    IGT_DELTA(7, correlation);
    shape_columns(8, visit);
    IGT_COLUMN(15, api);
  }
};

}  // namespace igt
