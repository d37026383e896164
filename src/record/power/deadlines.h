#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/clock.h"

namespace igt {

// When to read, counted from the start of a recording, so that one late reading delays no other.
// A long interval is read in steps of at most a second, or its energy would be a guess.
class Deadlines {
 public:
  Deadlines(int64_t interval_ns, std::optional<int64_t> duration_ns)
      : interval_ns_(interval_ns),
        steps_((interval_ns + kSecond - 1) / kSecond),
        end_ns_(duration_ns.value_or(INT64_MAX)) {}

  int64_t step_ns() const { return interval_ns_ / steps_; }

  // The first deadline after that time.
  int64_t next_after(int64_t t_ns) const {
    const int64_t row_ns = t_ns - t_ns % interval_ns_;
    const int64_t step = (t_ns - row_ns) / step_ns() + 1;
    return std::min(row_ns + (step < steps_ ? step * step_ns() : interval_ns_), end_ns_);
  }

  bool is_over(int64_t t_ns) const { return t_ns >= end_ns_; }

  // How many rows are due by then.
  int64_t rows_by(int64_t t_ns) const {
    return is_over(t_ns) ? (end_ns_ + interval_ns_ - 1) / interval_ns_ : t_ns / interval_ns_;
  }

 private:
  int64_t interval_ns_, steps_, end_ns_;
};

}  // namespace igt
