#pragma once

#include "base/clock.h"
#include "cli/terminal/screen.h"
#include "present/live_curves.h"

namespace igt {

// Keeps the curves up to date on the terminal, and leaves their last state there.
class LiveView {
 public:
  LiveView(const Sensors& sensors, bool beside_program)
      : curves_(sensors), screen_(beside_program, 3) {}
  LiveView(const LiveView&) = delete;
  LiveView& operator=(const LiveView&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): fmt throws only for a wrong format string
  ~LiveView() { screen_.leave(lines()); }

  void add(const std::vector<PowerSample>& samples) {
    for (const PowerSample& sample : samples) curves_.add(sample);
    if (!samples.empty() && period_.due(now_ns())) screen_.draw(lines());
  }

  void clear() { screen_.clear(); }

 private:
  Screen::Lines lines() {
    return [this](const TextOptions& look, size_t most) { return curves_.lines(look, most); };
  }

  LiveCurves curves_;
  Screen screen_;
  Period period_{90 * kMillisecond};
};

}  // namespace igt
