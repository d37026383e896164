// The rows of a trace, the same for every vendor. Kind numbers, column tags and enum values are
// stored in users' files: add new ones, never change or reuse one. See docs/file-format.md.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <variant>
#include <vector>

#include "gpu/apis.h"
#include "gpu/device/occupancy.h"

namespace igt {

// How a column is stored, and which table its values refer to.
enum class Coding { kPlain, kDelta, kName, kScope, kProcess, kDevice, kFrame };

// Id 0 means "none" in every table.
constexpr uint32_t kOtherName = 1;  // stands for every name past the byte cap
constexpr uint32_t kIdLimit = 1U << 20;
constexpr uint32_t kLastDeviceId = 4096;

// Reports copy a text for each row that refers to it, so none may be huge.
constexpr size_t kStoredTextLimit = 256 << 10;
constexpr size_t kDeviceTextLimit = 256;

// Bounds that leave room for time arithmetic.
constexpr int64_t kTimeLimitNs = int64_t{3} << 60;
constexpr int64_t kDurationLimitNs = int64_t{1} << 56;

enum class WorkKind : uint8_t { kKernel, kCopy, kMemset, kMigration, kMap, kLast = kMap };

enum class Direction : uint8_t {
  kNone,
  kHostToDevice,
  kDeviceToHost,
  kDeviceToDevice,
  kHostToHost,
  kPeerToPeer,
  kLast = kPeerToPeer
};

enum class MemoryKind : uint8_t {
  kUnknown,
  kPageable,
  kPinned,
  kDevice,
  kManaged,
  kLast = kManaged
};

// A floating-point number, stored as its bits.
class Real {
 public:
  Real() = default;
  explicit Real(uint64_t bits) : bits_(bits) {}
  explicit operator uint64_t() const { return bits_; }
  bool operator==(Real other) const { return bits_ == other.bits_; }

  static Real of(double value) {
    Real real;
    std::memcpy(&real.bits_, &value, sizeof value);
    return real;
  }
  double value() const {
    double value = 0;
    std::memcpy(&value, &bits_, sizeof value);
    return value;
  }

 private:
  uint64_t bits_ = 0;
};

// Sizes in blocks and threads. A block of 0 means that the OpenCL driver chose it; the grid then
// counts work-items.
struct Shape {
  uint64_t grid_x = 0;
  uint32_t grid_y = 0, grid_z = 0;
  uint32_t block_x = 0, block_y = 0, block_z = 0;
  uint32_t dynamic_shared_bytes = 0;
};

// A column's number in files, and the member that it holds.
struct ColumnTag {
  int number;
  const char* member;

  operator int() const { return number; }  // NOLINT(google-explicit-constructor)
};

// Each row type lists its columns by calling visit(tag, accessor, coding).
#define IGT_COLUMN(tag, member, coding) \
  visit(ColumnTag{tag, #member}, [](auto& row) -> auto& { return row.member; }, Coding::coding)

// The columns of the `shape` member of a row, from `tag` to `tag + 6`.
template <class Visit>
void shape_columns(uint16_t tag, Visit& visit) {
  IGT_COLUMN(tag + 0, shape.grid_x, kPlain);
  IGT_COLUMN(tag + 1, shape.grid_y, kPlain);
  IGT_COLUMN(tag + 2, shape.grid_z, kPlain);
  IGT_COLUMN(tag + 3, shape.block_x, kPlain);
  IGT_COLUMN(tag + 4, shape.block_y, kPlain);
  IGT_COLUMN(tag + 5, shape.block_z, kPlain);
  IGT_COLUMN(tag + 6, shape.dynamic_shared_bytes, kPlain);
}

// ---- Events -------------------------------------------------------------------------------------

// Something a device did. Times are on the device's clock; see ClockPair.
struct Work {
  static constexpr uint16_t kKind = 1;
  enum Flag : uint16_t {
    kUntimed = 1,         // the driver gave no usable time; start_ns is when that was noticed
    kBeforeLaunch = 2,    // it starts before the call that launched it
    kHasRegisters = 4,    // registers is known
    kHasShared = 8,       // a kernel's static_shared_bytes is known
    kUnsized = 8,         // other work's bytes is not
    kHasLocal = 16,       // local_bytes is known even where it is 0, which CUPTI says of any kernel
    kFailed = 32,         // it ended with an error, which is why it is untimed
    kMeasured = 64,       // igt read its counters: the duration is a counter's, the start is rough
    kReplayed = 128,      // and ran it several times for that
    kOutsideWindow = 256  // only in the ring: it ran while collection was off
  };
  int64_t start_ns = 0, duration_ns = 0;
  int64_t bytes = 0;
  uint64_t graph_node = 0;
  Shape shape;
  uint32_t name = 0, process = 0, device = 0, context = 0, stream = 0;
  uint32_t correlation = 0;  // that of the Call which launched it
  uint32_t scope = 0;        // the ranges open at that call
  uint32_t graph = 0;
  uint32_t static_shared_bytes = 0, local_bytes = 0;
  uint32_t stack = 0;  // the innermost frame of the host at that call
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

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, duration_ns, kPlain);
    IGT_COLUMN(3, name, kName);
    IGT_COLUMN(4, process, kProcess);
    IGT_COLUMN(5, device, kDevice);
    IGT_COLUMN(6, context, kPlain);
    IGT_COLUMN(7, stream, kPlain);
    IGT_COLUMN(8, correlation, kDelta);
    IGT_COLUMN(9, scope, kScope);
    IGT_COLUMN(10, api, kPlain);
    IGT_COLUMN(11, kind, kPlain);
    IGT_COLUMN(12, flags, kPlain);
    IGT_COLUMN(13, bytes, kPlain);
    IGT_COLUMN(14, direction, kPlain);
    IGT_COLUMN(15, source, kPlain);
    IGT_COLUMN(16, target, kPlain);
    IGT_COLUMN(17, graph, kPlain);
    IGT_COLUMN(18, graph_node, kPlain);
    IGT_COLUMN(19, registers, kPlain);
    IGT_COLUMN(20, static_shared_bytes, kPlain);
    IGT_COLUMN(21, local_bytes, kPlain);
    shape_columns(22, visit);
    IGT_COLUMN(29, stack, kFrame);
  }
};

// A call of a GPU API.
struct Call {
  static constexpr uint16_t kKind = 2;
  enum Flag : uint8_t {  // only in the ring
    kListed = 1,         // store the call; without this it only links work
    kKeepWork = 2,       // store the work that it launched
    kExpectsWork = 4,    // the driver owes a record of work
    kManyWorks = 8,      // a graph: records may come for a long time
    kSelected = 16,      // its kernel is among those chosen for exact metrics
    kStartsEarly = 32    // its kernel may run beside the one before it on its stream
  };
  int64_t start_ns = 0, duration_ns = 0;
  uint32_t name = 0, process = 0, thread = 0, correlation = 0, scope = 0;
  uint32_t stream = 0;  // the stream or queue waited for
  uint32_t error = 0;   // the name of the result, where it is a failure
  int32_t result = 0;
  Api api = Api::kNone;
  Category category = Category::kOther;
  uint8_t flags = 0;
  uint8_t measured = 0;  // igt read counters during it, so its duration is not the program's
  uint32_t stack = 0;    // only in the ring, for the work that it launched

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, duration_ns, kPlain);
    IGT_COLUMN(3, name, kName);
    IGT_COLUMN(4, process, kProcess);
    IGT_COLUMN(5, thread, kPlain);
    IGT_COLUMN(6, correlation, kDelta);
    IGT_COLUMN(7, scope, kScope);
    IGT_COLUMN(8, stream, kPlain);
    IGT_COLUMN(9, error, kName);
    IGT_COLUMN(10, result, kPlain);
    IGT_COLUMN(11, api, kPlain);
    IGT_COLUMN(12, category, kPlain);
    IGT_COLUMN(13, measured, kPlain);
  }
};

// A range or a mark, from NVTX or igt's own API.
struct Range {
  static constexpr uint16_t kKind = 3;
  enum Flag : uint8_t {
    kMark = 1,
    kUnclosed = 2  // ended by igt, not by the program
  };
  int64_t start_ns = 0, duration_ns = 0;
  uint64_t id = 0;  // unique in its process
  uint32_t name = 0, domain = 0, process = 0, thread = 0, end_thread = 0;
  uint32_t scope = 0;  // a range's ends with itself; a mark's holds the ranges around it
  uint8_t flags = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, duration_ns, kPlain);
    IGT_COLUMN(3, name, kName);
    IGT_COLUMN(4, domain, kName);
    IGT_COLUMN(5, process, kProcess);
    IGT_COLUMN(6, thread, kPlain);
    IGT_COLUMN(7, end_thread, kPlain);
    IGT_COLUMN(8, scope, kScope);
    IGT_COLUMN(9, flags, kPlain);
    IGT_COLUMN(10, id, kDelta);
  }
};

// A range that was still open at the start of a segment, for readers of a file that was cut.
struct OpenRange : Range {
  static constexpr uint16_t kKind = 4;
};

enum class MemoryAction : uint8_t {
  kAllocate,
  kFree,
  kDestroyContext,  // frees what the context still held
  kEndProcess,      // frees what the process still held
  kLast = kEndProcess
};

struct MemoryEvent {
  static constexpr uint16_t kKind = 5;
  int64_t start_ns = 0;
  int64_t bytes = 0;
  uint64_t address = 0;
  uint32_t process = 0, device = 0, context = 0, correlation = 0;
  MemoryAction action = MemoryAction::kAllocate;
  MemoryKind kind = MemoryKind::kUnknown;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, bytes, kPlain);
    IGT_COLUMN(3, address, kPlain);
    IGT_COLUMN(4, process, kProcess);
    IGT_COLUMN(5, device, kDevice);
    IGT_COLUMN(6, context, kPlain);
    IGT_COLUMN(7, correlation, kDelta);
    IGT_COLUMN(8, action, kPlain);
    IGT_COLUMN(9, kind, kPlain);
  }
};

// The arguments of a launch that the driver refused. For OpenCL the grid is the global size, in
// work-items, and all zero where none could be read.
struct FailedLaunch {
  static constexpr uint16_t kKind = 6;
  int64_t start_ns = 0;
  Shape shape;
  uint32_t name = 0, call = 0, error = 0, process = 0, thread = 0, correlation = 0;
  Api api = Api::kNone;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, name, kName);
    IGT_COLUMN(3, call, kName);
    IGT_COLUMN(4, error, kName);
    IGT_COLUMN(5, process, kProcess);
    IGT_COLUMN(6, thread, kPlain);
    IGT_COLUMN(7, correlation, kDelta);
    shape_columns(8, visit);
    IGT_COLUMN(15, api, kPlain);
  }
};

// A point on the curve of a polled metric or a sensor: its value for the whole device, over a short
// time.
struct CurvePoint {
  static constexpr uint16_t kKind = 7;
  int64_t start_ns = 0, duration_ns = 0;
  Real value;
  uint32_t metric = 0, unit = 0, device = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, duration_ns, kPlain);
    IGT_COLUMN(3, metric, kName);
    IGT_COLUMN(4, unit, kName);
    IGT_COLUMN(5, device, kDevice);
    IGT_COLUMN(6, value, kPlain);
  }
};

// One metric, over some launches of a kernel in one scope. Each number adds up across rows, and
// the metric's value is the quotient of two such sums.
struct Reading {
  static constexpr uint16_t kKind = 8;
  enum Flag : uint8_t {
    kPolled = 1,
    kOverlapped = 2,     // other work ran at the same time
    kTooShort = 4,       // for the interval
    kDifferentWork = 8,  // the launches that were measured did not all do the same work
    kMissing = 16,       // they were chosen, and have no value
    kDrowned = 32        // far too short: good only in a sum with the work around them
  };
  int64_t start_ns = 0, duration_ns = 0;  // the stretch in which they ran
  Real numerator, denominator;
  Real launches, kernel_ns;  // one that was polled in part counts in part
  uint32_t kernel = 0, metric = 0, unit = 0, scope = 0, device = 0;
  uint8_t flags = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, duration_ns, kPlain);
    IGT_COLUMN(3, kernel, kName);
    IGT_COLUMN(4, metric, kName);
    IGT_COLUMN(5, unit, kName);
    IGT_COLUMN(6, scope, kScope);
    IGT_COLUMN(7, device, kDevice);
    IGT_COLUMN(8, flags, kPlain);
    IGT_COLUMN(9, numerator, kPlain);
    IGT_COLUMN(10, denominator, kPlain);
    IGT_COLUMN(11, launches, kPlain);
    IGT_COLUMN(12, kernel_ns, kPlain);
  }
};

// How often warps were found at one place in a function, in one state. The place is a line where
// the binary has line information, and otherwise an instruction's offset.
struct Stall {
  static constexpr uint16_t kKind = 9;
  int64_t start_ns = 0;  // when they were handed over
  int64_t samples = 0;
  uint64_t offset = 0;
  uint32_t function = 0, file = 0, line = 0, reason = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, samples, kPlain);
    IGT_COLUMN(3, function, kName);
    IGT_COLUMN(4, file, kName);
    IGT_COLUMN(5, line, kPlain);
    IGT_COLUMN(6, offset, kPlain);
    IGT_COLUMN(7, reason, kName);
  }
};

// What a card drew while one kernel or transfer, launched in one scope, ran. Each number adds up
// across rows. Idle power is taken off when they are read, since only then is it known.
struct EnergyShare {
  static constexpr uint16_t kKind = 10;
  int64_t start_ns = 0, duration_ns = 0;  // the stretch in which they ran
  Real joules;                            // their part of the readings in which they ran
  int64_t sensed_ns = 0;                  // the same part of the length of those readings
  int64_t busy_ns = 0;                    // the same part of the device's busy time in them
  int64_t work_ns = 0;                    // all their time
  int64_t measured_ns = 0;                // that in those readings
  int64_t mixed_ns = 0;                   // that in readings which were not mostly theirs
  uint32_t name = 0, scope = 0, device = 0;
  WorkKind kind = WorkKind::kKernel;
  uint8_t idle = 0;  // no work: the readings are those just before and after some

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, duration_ns, kPlain);
    IGT_COLUMN(3, name, kName);
    IGT_COLUMN(4, scope, kScope);
    IGT_COLUMN(5, device, kDevice);
    IGT_COLUMN(6, kind, kPlain);
    IGT_COLUMN(7, idle, kPlain);
    IGT_COLUMN(8, joules, kPlain);
    IGT_COLUMN(9, sensed_ns, kPlain);
    IGT_COLUMN(10, busy_ns, kPlain);
    IGT_COLUMN(11, work_ns, kPlain);
    IGT_COLUMN(12, measured_ns, kPlain);
    IGT_COLUMN(13, mixed_ns, kPlain);
  }
};

// Launches of one kernel and shape that found the card in one state. Each number adds up.
struct ClockedLaunches {
  static constexpr uint16_t kKind = 11;
  enum State : uint8_t { kUnknown, kFree, kThrottled };
  int64_t start_ns = 0, duration_ns = 0;
  int64_t launches = 0, kernel_ns = 0;
  int64_t clocked_ns = 0;  // the part of kernel_ns in which the SM clock is known
  Real mhz_ns;             // that clock, summed over that time
  uint64_t shape = 0;      // a hash of the grid, the block and the dynamic shared memory
  uint32_t name = 0, device = 0;
  State state = kUnknown;
  uint8_t causes = 0;  // as in gpu/sensors/gauges.h

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, duration_ns, kPlain);
    IGT_COLUMN(3, name, kName);
    IGT_COLUMN(4, device, kDevice);
    IGT_COLUMN(5, shape, kPlain);
    IGT_COLUMN(6, state, kPlain);
    IGT_COLUMN(7, causes, kPlain);
    IGT_COLUMN(8, launches, kPlain);
    IGT_COLUMN(9, kernel_ns, kPlain);
    IGT_COLUMN(10, clocked_ns, kPlain);
    IGT_COLUMN(11, mhz_ns, kPlain);
  }
};

// A stretch in which a thread of the host was found in one place. Samples that agree are joined.
struct HostSample {
  static constexpr uint16_t kKind = 12;
  enum State : uint8_t { kRunning, kWaiting };
  int64_t start_ns = 0, duration_ns = 0;
  uint32_t process = 0, thread = 0, stack = 0;
  State state = kRunning;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, duration_ns, kPlain);
    IGT_COLUMN(3, process, kProcess);
    IGT_COLUMN(4, thread, kPlain);
    IGT_COLUMN(5, stack, kFrame);
    IGT_COLUMN(6, state, kPlain);
  }
};

// ---- State: a later row with the same key replaces an earlier one -------------------------------

struct Name {
  static constexpr uint16_t kKind = 32;
  uint32_t id = 0;
  std::string text;
  std::string symbol;  // the mangled name, where there is one

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, id, kDelta);
    IGT_COLUMN(2, text, kPlain);
    IGT_COLUMN(3, symbol, kPlain);
  }
};

// A path of nested ranges: the path of `parent`, then one more. Parents have smaller ids.
struct Scope {
  static constexpr uint16_t kKind = 33;
  static constexpr uint32_t kDepthLimit = 128;
  uint32_t id = 0, parent = 0, name = 0, domain = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, id, kDelta);
    IGT_COLUMN(2, parent, kScope);
    IGT_COLUMN(3, name, kName);
    IGT_COLUMN(4, domain, kName);
  }
};

enum class Ending : uint8_t { kUnknown, kClean, kAbrupt, kSurvived, kLast = kSurvived };

// One program image: a process that calls exec becomes another, with the same pid.
struct Process {
  static constexpr uint16_t kKind = 34;
  uint32_t id = 0, pid = 0, parent_pid = 0;
  Ending ending = Ending::kUnknown;
  std::string command;
  uint32_t rank = 0, ranks = 0;  // its place in a parallel job, and the job's size; 0 for none
  std::string host = {};         // only where a trace has those of several

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, id, kDelta);
    IGT_COLUMN(2, pid, kPlain);
    IGT_COLUMN(3, parent_pid, kPlain);
    IGT_COLUMN(4, ending, kPlain);
    IGT_COLUMN(5, command, kPlain);
    IGT_COLUMN(6, rank, kPlain);
    IGT_COLUMN(7, ranks, kPlain);
    IGT_COLUMN(8, host, kPlain);
  }
};

// A device as one API sees it, with one clock, shared by the processes that use it.
struct Device {
  static constexpr uint16_t kKind = 35;
  uint32_t id = 0;
  Api api = Api::kNone;
  std::string name, uuid;
  DeviceLimits limits{};
  uint32_t capability = 0;  // 90 for NVIDIA's 9.0; 0 where it is not known
  uint32_t number = 0;      // one more than the API's own, in the first process that used it

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, id, kDelta);
    IGT_COLUMN(2, api, kPlain);
    IGT_COLUMN(3, name, kPlain);
    IGT_COLUMN(4, uuid, kPlain);
    IGT_COLUMN(5, limits.multiprocessors, kPlain);
    IGT_COLUMN(6, limits.warps, kPlain);
    IGT_COLUMN(7, limits.blocks, kPlain);
    IGT_COLUMN(8, limits.registers, kPlain);
    IGT_COLUMN(9, limits.shared_bytes, kPlain);
    IGT_COLUMN(10, limits.reserved_shared_bytes, kPlain);
    IGT_COLUMN(11, capability, kPlain);
    IGT_COLUMN(12, number, kPlain);
  }
};

// One moment on the host's clock and on a device's. Device 0 stands for the calendar clock.
// A device with no pairs keeps the host's time.
struct ClockPair {
  static constexpr uint16_t kKind = 36;
  int64_t host_ns = 0, source_ns = 0;
  uint32_t device = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, host_ns, kDelta);
    IGT_COLUMN(2, source_ns, kDelta);
    IGT_COLUMN(3, device, kPlain);
  }
};

// "command", "host", "version.cupti" and the like.
struct Fact {
  static constexpr uint16_t kKind = 37;
  std::string key, value;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, key, kPlain);
    IGT_COLUMN(2, value, kPlain);
  }
};

// A running total of something that went wrong; see counters.h.
struct Tally {
  static constexpr uint16_t kKind = 38;
  std::string name;
  int64_t count = 0;
  uint8_t is_loss = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, name, kPlain);
    IGT_COLUMN(2, count, kPlain);
    IGT_COLUMN(3, is_loss, kPlain);
  }
};

// A warning for the report.
struct Note {
  static constexpr uint16_t kKind = 39;
  std::string text;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, text, kPlain);
  }
};

// One run of the program; --repeat makes several, with ids from 1.
struct Run {
  static constexpr uint16_t kKind = 40;
  enum Ended : uint8_t { kNotEnded, kEnded, kEndedUnseen };  // the last has no exit status
  int64_t start_ns = 0, duration_ns = 0;
  uint32_t id = 0, pid = 0, exit_status = 0;
  uint8_t ended = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, duration_ns, kPlain);
    IGT_COLUMN(3, id, kDelta);
    IGT_COLUMN(4, pid, kPlain);
    IGT_COLUMN(5, exit_status, kPlain);
    IGT_COLUMN(6, ended, kPlain);
  }
};

// The last chunk of a whole file, with what recording cost in igt's own process.
struct End {
  static constexpr uint16_t kKind = 41;
  int64_t cpu_ns = 0, peak_memory_bytes = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, cpu_ns, kPlain);
    IGT_COLUMN(2, peak_memory_bytes, kPlain);
  }
};

// The first chunk of a segment.
struct Segment {
  static constexpr uint16_t kKind = 42;
  uint32_t number = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, number, kPlain);
  }
};

// Why a device gave no value for a metric, or for any where `metric` is empty.
struct Absence {
  static constexpr uint16_t kKind = 43;
  uint32_t device = 0;  // 0: all of them
  std::string metric, cause, fix;
  uint8_t warns = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, device, kDevice);
    IGT_COLUMN(2, metric, kPlain);
    IGT_COLUMN(3, cause, kPlain);
    IGT_COLUMN(4, fix, kPlain);
    IGT_COLUMN(5, warns, kPlain);
  }
};

// A stack of the host: that of `parent`, then one more frame. Parents have smaller ids.
struct Frame {
  static constexpr uint16_t kKind = 44;
  static constexpr uint32_t kDepthLimit = 256;
  enum Kind : uint8_t { kNative, kPython, kOperator };  // the last is one of PyTorch's
  uint32_t id = 0, parent = 0, name = 0, file = 0, line = 0, library = 0;
  Kind kind = kNative;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, id, kDelta);
    IGT_COLUMN(2, parent, kFrame);
    IGT_COLUMN(3, name, kName);
    IGT_COLUMN(4, file, kName);
    IGT_COLUMN(5, line, kPlain);
    IGT_COLUMN(6, library, kName);
    IGT_COLUMN(7, kind, kPlain);
  }
};

// A stretch in which the program ran and nothing that it launched was recorded.
struct Pause {
  static constexpr uint16_t kKind = 45;
  int64_t start_ns = 0, duration_ns = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, start_ns, kDelta);
    IGT_COLUMN(2, duration_ns, kPlain);
  }
};

#undef IGT_COLUMN

// Correlations mean the same in rows that share this.
constexpr uint64_t link_space_of(uint32_t process, Api api) {
  return uint64_t{process} * kApis.size() + traits_of(api).id_space;
}

// What ties a Work to the Call that launched it. Its upper half is its link space.
template <class Row>
uint64_t launch_key_of(const Row& row) {
  return link_space_of(row.process, row.api) << 32 | row.correlation;
}

constexpr bool is_state(uint16_t kind) { return kind >= Name::kKind; }

template <class... Row>
using OneTableOf = std::variant<std::vector<Row>...>;

// Rows of one kind, in no particular order: the content of a chunk.
using Rows =
    OneTableOf<Work, Call, Range, OpenRange, MemoryEvent, FailedLaunch, CurvePoint, Reading, Stall,
               EnergyShare, ClockedLaunches, HostSample, Name, Scope, Process, Device, ClockPair,
               Fact, Tally, Note, Run, End, Segment, Absence, Frame, Pause>;

// Those that say what counters, sensors and samplers read, as opposed to what happened.
template <class Row>
constexpr bool kIsCounterRow = Row::kKind >= CurvePoint::kKind && Row::kKind <= HostSample::kKind;

template <class Table>
using RowOf = typename std::decay_t<Table>::value_type;

}  // namespace igt
