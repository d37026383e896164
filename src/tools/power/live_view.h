#pragma once

#include "base/clock.h"
#include "present/live_curves.h"

namespace igt {

// Keeps the curves up to date on the terminal of standard error, and leaves their last state there.
class LiveView {
 public:
  static bool is_possible();

  // `beside_program`: another process writes to the terminal too. The curves then take its last
  // lines, and the rest scrolls above them.
  LiveView(const Sensors& sensors, bool beside_program);
  LiveView(const LiveView&) = delete;
  LiveView& operator=(const LiveView&) = delete;
  ~LiveView();

  void add(const std::vector<PowerSample>& samples);

  // Takes the curves away until the next samples, so that something else can be printed.
  void clear();

 private:
  void draw(bool pinned);

  LiveCurves curves_;
  const bool beside_program_;
  Period period_{90 * kMillisecond};
  size_t drawn_lines_ = 0;
  size_t pinned_in_rows_ = 0;  // the terminal's height, while the curves hold its last lines
};

}  // namespace igt
