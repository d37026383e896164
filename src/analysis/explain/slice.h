// A stretch of a run as calls and device work, with what each had to wait for. A long run is cut
// into several, so that memory stays flat. See docs/explain.md.
#pragma once

#include <functional>
#include <vector>

#include "analysis/explain/time_split.h"
#include "gpu/library_kernels.h"
#include "trace/trace.h"

namespace igt {

class HostActivity;

using Index = int32_t;
constexpr Index kNoIndex = -1;

// What the name of a function says beyond its category.
struct CallTraits {
  bool frees = false, is_async = false;
  bool holds_host = true;  // false for a wait that only the device does
};

// A call that launches, copies, allocates, waits, switches device or builds.
struct Step {
  int64_t start_ns, duration_ns;
  NameId name;
  ScopeId scope;
  ProcessId process;
  uint32_t thread, stream;
  Index op;  // the first that it launched
  Category category;
  CallTraits traits;

  int64_t end_ns() const { return start_ns + duration_ns; }
};

// Work on a device, timed by the host's clock.
struct Op {
  int64_t start_ns, duration_ns;
  int64_t idle_before_ns;  // of its device
  int64_t size;            // a transfer's bytes, or a kernel's blocks; 0 where it is not known
  NameId name;
  ScopeId scope;
  FrameId operation;
  ProcessId process;
  DeviceId device;
  uint32_t stream;
  uint32_t lane;  // the same for the work of one stream
  Index step;     // that launched it
  Api api;
  WorkKind kind;
  Direction direction;
  Use use;
  bool pageable, in_graph;
  uint8_t opens;
  KernelKind kernel;

  int64_t end_ns() const { return start_ns + duration_ns; }
  bool is_kernel() const { return kind == WorkKind::kKernel; }
  bool is_copy() const { return kind == WorkKind::kCopy; }
  bool is_upload() const { return is_copy() && direction == Direction::kHostToDevice; }
  bool is_scalar() const { return size != 0 && size <= 16; }
  bool hands_data_to_host() const {
    return direction == Direction::kDeviceToHost || kind == WorkKind::kMap;
  }
};

// A step starts `think_ns` after `after` has returned, and not before `in_thread` has. It returns
// `cost_ns` after the later of its start and the end of the op that it waits for.
struct StepTiming {
  int64_t think_ns = 0, cost_ns = 0;
  Index after = kNoIndex, in_thread = kNoIndex;
  Index waits_for = kNoIndex;
  Index polled_for = kNoIndex;  // the op whose end the host code before it seems to have awaited
};

// An op starts at the latest of three times, each a lag after something else.
struct OpTiming {
  enum Tie : uint8_t { kHost, kQueue, kAcross, kNone };

  int64_t duration_ns = 0;
  std::array<int64_t, 3> lag_ns{};
  // The start of a step; the end of the op before it in its lane; that of one in another lane.
  std::array<Index, 3> after{kNoIndex, kNoIndex, kNoIndex};
  Tie held_by = kNone;  // in the run as it was recorded
};

struct Timing {
  std::vector<StepTiming> steps;
  std::vector<OpTiming> ops;
};

struct Slice {
  const Catalog* catalog = nullptr;
  std::vector<Step> steps;  // these four by their start
  std::vector<Op> ops;
  std::vector<Op> migrations;
  std::vector<Range> ranges;                 // without the marks
  bool starts_run = true, ends_run = false;  // a pause ends one too
  bool is_steady = false;                    // all of it is in the steady state
  uint16_t run = 0;
  Framework framework = Framework::kNone;  // whose kernels it has
  HostActivity* host = nullptr;            // for the rules

  Timing timing;
  int64_t launch_lag_ns = 0;  // usually, from a call to its work on an idle stream
  int64_t queue_lag_ns = 0;   // usually, between queued works

  // When the host asked for it, or else when it started.
  int64_t launch_ns(const Op& op) const {
    return op.step != kNoIndex ? steps[op.step].start_ns : op.start_ns;
  }
  const Op* op_of(const Step& step) const { return step.op != kNoIndex ? &ops[step.op] : nullptr; }
};

// Hands over the trace as slices with no timing yet. Returns each device's time, by its id.
std::map<uint32_t, TimeSplit> for_each_slice(Trace& trace,
                                             const std::function<void(Slice&)>& visit);

// The work that starts in that stretch, with the calls from its first launch on. It has no timing.
Slice part_of(const Slice& whole, int64_t from_ns, int64_t to_ns);

// Works out `timing` and the lags.
void find_dependencies(Slice& slice);

// The first of a slice's rows that starts at that time or later.
template <class Row>
auto first_from(const std::vector<Row>& rows, int64_t time_ns) {
  return std::partition_point(rows.begin(), rows.end(),
                              [&](const Row& row) { return row.start_ns < time_ns; });
}

// One number for the process and thread of a call, a step or a range.
template <class Row>
uint64_t thread_of(const Row& row) {
  return uint64_t{row.process} << 32 | row.thread;
}

// It reorders the values.
inline int64_t quantile_of(std::vector<int64_t>& values, double share, int64_t otherwise = 0) {
  if (values.empty()) return otherwise;
  const auto place =
      values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace igt
