// What a row must satisfy before igt computes with it, whether it came from a ring or a file.
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "format/rows.h"

namespace igt {

constexpr bool valid_time(int64_t ns) { return ns >= 0 && ns < kTimeLimitNs; }
constexpr bool valid_duration(int64_t ns) { return ns >= 0 && ns < kDurationLimitNs; }

// Sums of these cannot reach infinity.
inline bool valid_amount(Real amount) { return std::abs(amount.value()) < 1e100; }

template <class Row, class = void>
constexpr bool kHasDuration = false;
template <class Row>
constexpr bool kHasDuration<Row, std::void_t<decltype(Row::duration_ns)>> = true;

template <class Row>
int64_t end_of(const Row& row) {
  if constexpr (kHasDuration<Row>) return row.start_ns + row.duration_ns;
  return row.start_ns;
}

template <class Row>
bool has_short_texts(const Row& row) {
  constexpr size_t kLimit = std::is_same_v<Row, Device> ? kDeviceTextLimit : kStoredTextLimit;
  bool fits = true;
  Row::columns([&](int, auto field, Coding) {
    if constexpr (std::is_same_v<decltype(field(row)), const std::string&>) {
      fits &= field(row).size() <= kLimit;
    }
  });
  return fits;
}

template <class Row>
bool is_valid(const Row& row) {
  if constexpr (is_state(Row::kKind)) {
    if (!has_short_texts(row)) return false;
  }
  if constexpr (kHasDuration<Row>) {
    if (!valid_time(row.start_ns) || !valid_duration(row.duration_ns)) return false;
  } else if constexpr (!is_state(Row::kKind)) {
    if (!valid_time(row.start_ns)) return false;
  }
  if constexpr (std::is_same_v<Row, Work> || std::is_same_v<Row, MemoryEvent>) {
    return row.bytes >= 0 && row.device <= kLastDeviceId;
  } else if constexpr (std::is_same_v<Row, CurvePoint>) {
    return valid_amount(row.value);
  } else if constexpr (std::is_same_v<Row, Reading>) {
    const auto valid_count = [](Real count) { return valid_amount(count) && count.value() >= 0; };
    return valid_amount(row.numerator) && valid_count(row.denominator) &&
           valid_count(row.launches) && valid_count(row.kernel_ns);
  } else if constexpr (std::is_same_v<Row, Stall>) {
    return row.samples >= 0;
  } else if constexpr (std::is_same_v<Row, EnergyShare>) {
    return valid_amount(row.joules) && row.joules.value() >= 0 &&
           std::min({row.sensed_ns, row.busy_ns, row.work_ns, row.measured_ns, row.mixed_ns}) >= 0;
  } else if constexpr (std::is_same_v<Row, ClockedLaunches>) {
    return valid_amount(row.mhz_ns) && row.mhz_ns.value() >= 0 &&
           std::min({row.launches, row.kernel_ns, row.clocked_ns}) >= 0;
  } else if constexpr (std::is_same_v<Row, Scope> || std::is_same_v<Row, Frame>) {
    return row.parent < row.id && row.id < kIdLimit;
  } else if constexpr (std::is_same_v<Row, Name> || std::is_same_v<Row, Process> ||
                       std::is_same_v<Row, Device> || std::is_same_v<Row, Run>) {
    return row.id > 0 && row.id < kIdLimit;
  } else if constexpr (std::is_same_v<Row, ClockPair>) {
    return valid_time(row.host_ns) && valid_time(row.source_ns);
  } else if constexpr (std::is_same_v<Row, Tally>) {
    return row.count >= 0;
  } else if constexpr (std::is_same_v<Row, End>) {
    return row.cpu_ns >= 0 && row.peak_memory_bytes >= 0;
  }
  return true;
}

}  // namespace igt
