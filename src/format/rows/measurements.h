// What counters, sensors and samplers read.
#pragma once

#include <algorithm>
#include "format/rows/events.h"

namespace igt {

// A point on the curve of a sampled metric or a sensor: its value for the whole device, over a
// short time.
struct CurvePoint {
  static constexpr uint16_t kKind = 7;
  static constexpr RowRole kRole = RowRole::kMeasurement;
  static constexpr const char* kTable = "counters";
  int64_t start_ns = 0, duration_ns = 0;
  Real value;
  NameId metric{}, unit{};
  DeviceId device{};

  bool is_possible() const { return value.is_amount(); }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, duration_ns);
    IGT_COLUMN(3, metric);
    IGT_COLUMN(4, unit);
    IGT_COLUMN(5, device);
    IGT_COLUMN(6, value);
  }
};

// One metric, over some launches of a kernel in one scope. Each number adds up across rows, and
// the metric's value is the quotient of two such sums.
struct Reading {
  static constexpr uint16_t kKind = 8;
  static constexpr RowRole kRole = RowRole::kMeasurement;
  static constexpr const char* kTable = "kernel_metrics";
  enum Flag : uint8_t {
    kSampled = 1,
    kOverlapped = 2,       // other work ran at the same time
    kTooShort = 4,         // for the interval
    kDifferentWork = 8,    // the launches that were measured did not all do the same work
    kMissing = 16,         // they were chosen, and have no value
    kBelowResolution = 32  // far too short: good only in a sum with the work around them
  };
  int64_t start_ns = 0, duration_ns = 0;  // the stretch in which they ran
  Real numerator, denominator;
  Real launches, kernel_ns;  // one that was sampled in part counts in part
  NameId kernel{}, metric{}, unit{};
  ScopeId scope{};
  DeviceId device{};
  uint8_t flags = 0;

  bool is_possible() const {
    return numerator.is_amount() && denominator.is_count() && launches.is_count() &&
           kernel_ns.is_count();
  }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, duration_ns);
    IGT_COLUMN(3, kernel);
    IGT_COLUMN(4, metric);
    IGT_COLUMN(5, unit);
    IGT_COLUMN(6, scope);
    IGT_COLUMN(7, device);
    IGT_COLUMN(8, flags);
    IGT_COLUMN(9, numerator);
    IGT_COLUMN(10, denominator);
    IGT_COLUMN(11, launches);
    IGT_COLUMN(12, kernel_ns);
  }
};

// How often warps were found at one place in a function, in one state. The place is a line where
// the binary has line information, and otherwise an instruction's offset.
struct Stall {
  static constexpr uint16_t kKind = 9;
  static constexpr RowRole kRole = RowRole::kMeasurement;
  static constexpr const char* kTable = "stalls";
  int64_t start_ns = 0;  // when they were handed over
  int64_t samples = 0;
  uint64_t offset = 0;
  NameId function{}, file{};
  uint32_t line = 0;
  NameId reason{};

  bool is_possible() const { return samples >= 0; }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, samples);
    IGT_COLUMN(3, function);
    IGT_COLUMN(4, file);
    IGT_COLUMN(5, line);
    IGT_COLUMN(6, offset);
    IGT_COLUMN(7, reason);
  }
};

// What a card drew while one kernel or transfer, launched in one scope, ran. Each number adds up
// across rows. Idle power is taken off when they are read, since only then is it known.
struct EnergyShare {
  static constexpr uint16_t kKind = 10;
  static constexpr RowRole kRole = RowRole::kMeasurement;
  static constexpr const char* kTable = "energy_shares";
  int64_t start_ns = 0, duration_ns = 0;  // the stretch in which they ran
  Real joules;                            // their part of the readings in which they ran
  int64_t sensed_ns = 0;                  // the same part of the length of those readings
  int64_t busy_ns = 0;                    // the same part of the device's busy time in them
  int64_t work_ns = 0;                    // all their time
  int64_t measured_ns = 0;                // that in those readings
  int64_t mixed_ns = 0;                   // that in readings which were not mostly theirs
  NameId name{};
  ScopeId scope{};
  DeviceId device{};
  WorkKind kind = WorkKind::kKernel;
  uint8_t idle = 0;  // no work: the readings are those just before and after some

  bool is_possible() const {
    return joules.is_count() && std::min({sensed_ns, busy_ns, work_ns, measured_ns, mixed_ns}) >= 0;
  }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, duration_ns);
    IGT_COLUMN(3, name);
    IGT_COLUMN(4, scope);
    IGT_COLUMN(5, device);
    IGT_COLUMN(6, kind);
    IGT_COLUMN(7, idle);
    IGT_COLUMN(8, joules);
    IGT_COLUMN(9, sensed_ns);
    IGT_COLUMN(10, busy_ns);
    IGT_COLUMN(11, work_ns);
    IGT_COLUMN(12, measured_ns);
    IGT_COLUMN(13, mixed_ns);
  }
};

// Launches of one kernel and shape that found the card in one state. Each number adds up.
struct ClockedLaunches {
  static constexpr uint16_t kKind = 11;
  static constexpr RowRole kRole = RowRole::kMeasurement;
  static constexpr const char* kTable = "clocked_launches";
  enum State : uint8_t { kUnknown, kFree, kThrottled };
  int64_t start_ns = 0, duration_ns = 0;
  int64_t launches = 0, kernel_ns = 0;
  int64_t clocked_ns = 0;  // the part of kernel_ns in which the SM clock is known
  Real mhz_ns;             // that clock, summed over that time
  uint64_t shape = 0;      // a hash of the grid, the block and the dynamic shared memory
  NameId name{};
  DeviceId device{};
  State state = kUnknown;
  uint8_t causes = 0;  // as in gpu/sensors/gauges.h

  bool is_possible() const {
    return mhz_ns.is_count() && std::min({launches, kernel_ns, clocked_ns}) >= 0;
  }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, duration_ns);
    IGT_COLUMN(3, name);
    IGT_COLUMN(4, device);
    IGT_COLUMN(5, shape);
    IGT_COLUMN(6, state);
    IGT_COLUMN(7, causes);
    IGT_COLUMN(8, launches);
    IGT_COLUMN(9, kernel_ns);
    IGT_COLUMN(10, clocked_ns);
    IGT_COLUMN(11, mhz_ns);
  }
};
inline Words words_of(ClockedLaunches::State /*type*/) { return {nullptr, "free", "throttled"}; }

// A stretch in which a thread of the host was found in one place. Samples that agree are joined.
struct HostSample {
  static constexpr uint16_t kKind = 12;
  static constexpr RowRole kRole = RowRole::kMeasurement;
  static constexpr const char* kTable = "host_samples";
  enum State : uint8_t { kRunning, kWaiting };
  int64_t start_ns = 0, duration_ns = 0;
  ProcessId process{};
  uint32_t thread = 0;
  FrameId stack{};
  State state = kRunning;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, duration_ns);
    IGT_COLUMN(3, process);
    IGT_COLUMN(4, thread);
    IGT_COLUMN(5, stack);
    IGT_COLUMN(6, state);
  }
};
inline Words words_of(HostSample::State /*type*/) { return {"running", "waiting"}; }

}  // namespace igt
