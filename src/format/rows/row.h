// What a kind of row is made of. Kind numbers, column tags and enum values are stored in users'
// files: add new ones, and never change or reuse one. See docs/file-format.md.
//
// A row is a struct with kKind, kRole, kTable (its name in SQL and in exports, or null) and
// columns(). Its kKind is one that no row in this folder has. Unless it is state, it has start_ns.
// It may have is_possible(), for what it must satisfy beyond sound times, and lacks(),
// for the columns that it has no measurement of.
#pragma once

#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "format/ids.h"

namespace igt {

enum class RowRole : uint8_t {
  kState,        // a later row with the same key replaces an earlier one; the catalog holds them
  kEvent,        // something that happened, with a place on the timeline
  kMeasurement,  // what counters, sensors or samplers read over a stretch of time
  kFinding,      // what a check found out about the whole run
  kRestated      // it repeats others, for readers of a file that was cut
};

// Reports copy a text for each row that refers to it, so none may be huge.
constexpr size_t kStoredTextLimit = 256 << 10;
constexpr size_t kDeviceTextLimit = 256;

// Bounds that leave room for time arithmetic.
constexpr int64_t kTimeLimitNs = int64_t{3} << 60;
constexpr int64_t kDurationLimitNs = int64_t{1} << 56;
constexpr bool valid_time(int64_t ns) { return ns >= 0 && ns < kTimeLimitNs; }
constexpr bool valid_duration(int64_t ns) { return ns >= 0 && ns < kDurationLimitNs; }

// The words for an enum's values in reports and exports, by value; null for "none". Scripts rely on
// them. Each stored enum has a words_of().
using Words = std::vector<const char*>;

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

  // Sums of these cannot reach infinity.
  bool is_amount() const { return std::abs(value()) < 1e100; }
  bool is_count() const { return is_amount() && value() >= 0; }

 private:
  uint64_t bits_ = 0;
};

// A column's number in files, and its name in tables.
struct ColumnTag {
  int number;
  const char* member;
  bool zero_is_absent;

  operator int() const { return number; }  // NOLINT(google-explicit-constructor)
};

}  // namespace igt

// Each row lists its columns by calling visit(tag, accessor, coding).
// NOLINTBEGIN(bugprone-macro-parentheses)
#define IGT_VISIT(tag, member, name, zero_is_absent, coding) \
  visit(ColumnTag{tag, name, zero_is_absent}, [](auto& row) -> auto& { return row.member; }, coding)
#define IGT_NAMED(tag, member, name) \
  IGT_VISIT(tag, member, name, false, kCodingOf<std::decay_t<decltype(member)>>)
#define IGT_COLUMN(tag, member) IGT_NAMED(tag, member, #member)
// For values that grow by small steps.
#define IGT_DELTA(tag, member) IGT_VISIT(tag, member, #member, false, Coding::kDelta)
// For a number that is 0 where it is not known.
#define IGT_OPTIONAL(tag, member) IGT_VISIT(tag, member, #member, true, Coding::kPlain)
// NOLINTEND(bugprone-macro-parentheses)
