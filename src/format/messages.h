// What a collector and the recorder say to each other. Both come from one build, so unlike the
// file none of this needs to stay compatible: kProtocolVersion only catches a mixed install.
#pragma once

#include <array>
#include <cstdint>

#include "format/rows.h"

namespace igt {

constexpr uint32_t kProtocolVersion = 5;

// Set by igt for the program. The session is "<socket name>:<token>".
constexpr const char* kSessionVariable = "IGT_SESSION";
constexpr const char* kCollectorVariable = "IGT_SESSION_COLLECTOR";
constexpr const char* kCuptiVariable = "IGT_SESSION_CUPTI";
// All that igt set, for the shim to put back where the program clears or replaces it. Each entry is
// NAME=value, or NAME+=entry for a list that igt adds to, and ends in kKeptSeparator.
constexpr const char* kKeptVariable = "IGT_SESSION_KEPT";
constexpr char kKeptSeparator = '\x1e';
constexpr const char* kOuterSessionVariable = "IGT_SESSION_OUTER";  // of an igt that runs this one
// The texts that go with CounterSettings. Metrics have a line each.
constexpr const char* kMetricsVariable = "IGT_SESSION_METRICS";
constexpr const char* kKernelVariable = "IGT_SESSION_KERNEL";
constexpr const char* kRangeVariable = "IGT_SESSION_RANGE";

// Those of igt mem, which has kKernelVariable too. Allocators have a line each.
constexpr const char* kSanitizerVariable = "IGT_SESSION_SANITIZER";
constexpr const char* kAllocatorsVariable = "IGT_SESSION_ALLOCATORS";
constexpr const char* kDumpsVariable = "IGT_SESSION_DUMPS";  // a folder for GPU core dumps

constexpr size_t kTextLimit = 60'000;              // longer names are cut
constexpr int64_t kFlushIntervalNs = 250'000'000;  // of the collector, and of the recorder

// ---- Over the socket: one request, answered with one descriptor ---------------------------------

enum class RequestKind : uint32_t {
  kRing,    // answered with the ring
  kExport,  // answered with a file that holds the summary so far
  // These have no answer, and the program's name in place of an extension.
  kTaken,         // another tool has this process's GPU work
  kEscaping,      // it starts a program that igt may be unable to follow
  kOpenClUnseen,  // its OpenCL loader starts, and igt's layer has not
  kOpenClSeen,    // that layer has started after all, or there is no driver
};

struct Request {
  uint32_t version = kProtocolVersion;
  RequestKind kind = RequestKind::kRing;
  std::array<char, 32> token{};
  std::array<char, 16> extension{};  // picks an export's format
};

// For a process that igt did not start: the argument of the collector's kAttachFunction.
constexpr const char* kAttachFunction = "igt_attach_1";
struct AttachRequest {
  uint32_t version = kProtocolVersion;
  std::array<char, 96> session{};
  std::array<char, 1024> cupti{};
};

// ---- In the control page ------------------------------------------------------------------------

enum class Mode : uint8_t { kTrace, kPoll, kInject };

enum class Replay : uint8_t { kAuto, kKernel, kApplication, kNone };

// From this interval on, igt can read the samples as fast as they come. Finer ones come in bursts.
constexpr int64_t kUnbrokenIntervalNs = 500'000;

struct CounterSettings {
  Mode mode = Mode::kTrace;
  bool source = false;
  int64_t interval_ns = 20'000;
  Replay replay = Replay::kAuto;
  uint32_t pass = 0;  // the one that this run reads, under application replay
  int64_t launch_skip = 0, launch_count = INT64_MAX;
  int64_t run_start_ns = 0, from_ns = 0, to_ns = INT64_MAX;
};

enum class Check : uint8_t { kExact, kGuard };

struct MemSettings {
  Check check = Check::kExact;
  bool skips_shared = false;
  uint32_t red_zone_bytes = 512;
  uint64_t quarantine_bytes = uint64_t{256} << 20;
};

struct CollectSettings {
  MemSettings mem;
  CounterSettings counters;
  int64_t window_start_ns = 0;
  int64_t window_end_ns = INT64_MAX;
  bool only_marked = false;  // --inject
  bool all_work = true;
  bool default_calls = true;
  bool all_calls = false;
  bool stacks = false;    // take the host's stack at each launch; for igt mem, with Python's frames
  bool debugged = false;  // igt debug
  std::array<char, 2048> call_patterns{};  // globs, with commas between
};

// ---- In the ring: a struct, then text -----------------------------------------------------------

// Rows travel as they are, holding the collector's own ids for names and devices.
enum class Message : uint16_t {
  kWork = 1,
  kCall,
  kMemoryEvent,
  kFailedLaunch,
  kName,
  kDevice,
  kClockPair,
  kRange,
  kThreadName,
  kFact,
  kNote,
  kRecipe,
  kPlan,
  kAbsence,
  kSample,
  kMeasurement,
  kStall,
  kCode,
  kStack,
  kRank,  // a Rank
  kFunction,
  kUnfinished,  // the first Work of a stream that is still to finish, in case no more is heard
  // Those of igt mem are in mem_messages.h.
  kImage,
  kAllocation,
  kRelease,
  kRefusal,
  kFault,
  kUnchecked,
  kActivity,
};

// Text: the name.
struct NameMessage {
  static constexpr uint32_t kIdLimit = 1 << 16;
  uint32_t id = 0;
};

// A kernel as it is loaded, at its first launch.
struct FunctionMessage {
  uint32_t name = 0;
  uint32_t registers = 0, static_shared_bytes = 0, local_bytes = 0;
  uint32_t dynamic_shared_bytes = 0;  // of that launch
};

// Text: the device's name.
struct DeviceMessage {
  static constexpr uint32_t kIdLimit = 1 << 10;
  uint32_t id = 0;
  uint32_t ordinal = 0;  // tells apart like devices that have no UUID
  Api api = Api::kNone;
  std::array<uint8_t, 16> uuid{};
  DeviceLimits limits{};
  uint32_t capability = 0;
};

// Of the ranges that stand for MPI's collectives: those of all ranks, and those of some.
constexpr const char* kMpiDomain = "MPI";
constexpr const char* kMpiGroupDomain = "MPI group";

enum class RangeAction : uint8_t { kPush, kPop, kStart, kEnd, kMark };

// Text: the domain, then the name.
struct RangeMessage {
  int64_t time_ns = 0;
  uint64_t id = 0;  // pairs a start with its end; for push and pop, tells NVTX's stack from igt's
  uint32_t thread = 0;
  uint16_t domain_bytes = 0;
  RangeAction action = RangeAction::kMark;
  uint8_t collecting = 0;
};

// Text: the thread's name.
struct ThreadNameMessage {
  uint32_t thread = 0;
};

// Text: the key, then the value.
struct FactMessage {
  uint32_t key_bytes = 0;
};

// Text: the warning.
struct NoteMessage {};

// Text: the path of a host library, the symbol of a function on the GPU, or a Python function and
// its file with a zero byte between.
struct CodeMessage {
  // The third is a library that PoCL made.
  enum Kind : uint8_t { kHost, kDevice, kPoclKernel, kPython };
  uint32_t id = 0;
  uint32_t image = 0;  // the cubin, where it has line information
  Kind kind = kHost;
};

struct RawFrame {
  uint32_t code = 0, spare = 0;
  uint64_t offset = 0;  // an address inside the instruction, as its file has it; or Python's line
};

// Then the native frames and after them Python's, each innermost first.
struct StackMessage {
  static constexpr size_t kDepthLimit = 256;
  static constexpr uint32_t kIdLimit = 1 << 18;
  uint32_t id = 0;
};

// Text: the recipe. A device's recipes come in order, and then its plan.
struct RecipeMessage {};

struct PlanMessage {
  uint32_t device = 0;
  uint32_t recipes = 0, passes = 0;
  Mode mode = Mode::kTrace;
};

// Text: the metric or nothing, the cause and the fix, with tabs between.
struct AbsenceMessage {
  uint32_t device = 0;
  uint8_t in_use = 0;  // by another process, which may be one of this run
};

// Then a double for each counter of the device's recipes.
struct SampleMessage {
  int64_t start_ns = 0, duration_ns = 0;
  uint32_t device = 0;
  uint8_t busy = 0;  // a kernel ran in it
};

// One launch. Then a double for each counter of the device's recipes: NaN where it was not read.
struct MeasurementMessage {
  enum Flag : uint8_t {
    kFirst = 1,  // the kernel's first launch, which counts only where no later one was measured
    kLast = 2,   // the kernel is now known well enough
    kReplayed = 4
  };
  int64_t start_ns = 0, duration_ns = 0;  // the duration is 0 where none is known
  double work = 0, patched_work = 0;      // the control counters, or NaN
  uint32_t device = 0, correlation = 0;
  uint8_t flags = 0;
};

}  // namespace igt
