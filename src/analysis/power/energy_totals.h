#pragma once

#include <functional>
#include <unordered_map>

#include "analysis/analysis.h"
#include "analysis/capped_map.h"
#include "analysis/summary/summary.h"
#include "format/catalog.h"

namespace igt {

// Adds up the rows of igt prof --power by their ids. Past its caps, new entries are left out.
class EnergyTotals final : public Totals {
 public:
  EnergyTotals(const Catalog& catalog, const SummaryOptions& options)
      : catalog_(catalog), wanted_(catalog, options) {}

  void add(const Rows& rows) override;
  void end_run(bool is_repeat) override;
  void add_to(Summary& summary, NameCopies& name_of, bool is_repeat) const override;

 private:
  void add(const CurvePoint& point);
  void add(const EnergyShare& share);
  void add(const ClockedLaunches& row);
  std::map<std::string, ClockSpread> clocks_by_run(bool is_repeat) const;

  struct Sum {
    double joules = 0, sensed_ns = 0, busy_ns = 0, work_ns = 0, measured_ns = 0, mixed_ns = 0;
  };
  struct Curve {
    std::optional<Gauge> gauge;
    std::optional<size_t> cause;
  };

  const Curve& curve_of(NameId metric);
  EnergyStats stats_of(DeviceId device, const Sum& sum) const;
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
