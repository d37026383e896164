#pragma once

#include <functional>
#include <unordered_map>

#include "analysis/capped_map.h"
#include "analysis/summary/summary.h"
#include "format/catalog.h"

namespace igt {

// Adds up the rows of igt prof --power by their ids. Past its caps, new entries are left out.
class EnergyTotals {
 public:
  EnergyTotals(const Catalog& catalog, WantedKernels::Test wanted)
      : catalog_(catalog), wanted_(catalog, std::move(wanted)) {}

  void add(const CurvePoint& point);
  void add(const EnergyShare& share);
  void add(const ClockedLaunches& row);

  void end_run(bool is_repeat);

  // Both include the run that has not ended. `name_of` gives the text of an id.
  void add_to(Activity& activity, const std::function<std::string(uint32_t)>& name_of) const;
  std::map<std::string, ClockSpread> clocks_by_run(bool is_repeat) const;

 private:
  struct Sum {
    double joules = 0, sensed_ns = 0, busy_ns = 0, work_ns = 0, measured_ns = 0, mixed_ns = 0;
  };
  struct Curve {
    std::optional<Gauge> gauge;
    std::optional<size_t> cause;
  };

  const Curve& curve_of(uint32_t metric);
  EnergyStats stats_of(uint32_t device, const Sum& sum) const;
  void add_this_run(std::map<uint32_t, ClockSpread>& spreads) const;

  const Catalog& catalog_;
  WantedKernels wanted_;
  std::unordered_map<uint32_t, Curve> curves_;
  std::map<uint32_t, CardStats> cards_;
  std::map<std::tuple<uint32_t, uint32_t, WorkKind>, Sum> by_work_;           // by device and name
  std::map<std::pair<uint32_t, uint32_t>, Sum> by_scope_;                     // by device
  std::map<std::tuple<uint32_t, uint32_t, uint64_t>, ThrottleStats> shapes_;  // by device and name
  std::map<uint32_t, ThrottleStats::Launches> in_this_run_;
  std::map<uint32_t, ClockSpread> spreads_;
};

}  // namespace igt
