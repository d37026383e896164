#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "format/rows.h"
#include "gpu/sensors/sensor.h"

namespace igt {

// Joins one card's readings to the work that ran on it. All times are the host's.
//
// A reading of power goes whole to the work that ran in it, divided by time. One in which the card
// was hardly busy goes to none: its noise would be many times what that work drew.
class EnergyLedger {
 public:
  static constexpr double kLeastBusyShare = 0.05;

  explicit EnergyLedger(std::optional<double> max_sm_clock_mhz) : max_mhz_(max_sm_clock_mhz) {}

  // These two come in order of time.
  void add(const PowerStep& step);
  void add(int64_t time_ns, const Gauges& gauges);

  void add(const Work& work, int64_t start_ns);

  // All that ended by `until_ns` has come. Later readings wait, and so do those after the latest
  // work, since a long kernel is heard of only at its end.
  void settle(int64_t until_ns);
  void settle_all() { share_out(INT64_MAX); }

  // What was settled since the last call, with no device set.
  struct Settled {
    std::vector<EnergyShare> shares;
    std::vector<ClockedLaunches> launches;
  };
  Settled take();
  size_t settled_rows() const { return shares_.size() + launches_.size(); }

 private:
  struct Span {
    int64_t start_ns, end_ns;
    uint64_t shape;
    NameId name;
    ScopeId scope;
    WorkKind kind;
  };
  struct Step : PowerStep {
    int64_t wanted_ns = 0;  // by all the work in it
    uint32_t leader = 0;    // the name that has most of that, if one has over half
    int64_t lead_ns = 0, leader_ns = 0;
  };
  struct State {
    int64_t time_ns;
    std::optional<double> mhz;
    std::optional<Causes> causes;
  };

  void share_out(int64_t until_ns);
  template <class Visit>
  void for_each_overlap(size_t steps, Visit visit);
  void give(const Span& span, const Step& step, int64_t overlap_ns);
  void find_idle(size_t steps, int64_t next_work_ns);
  void retire(const Span& span);
  EnergyShare& share_of(const Span& span);

  std::optional<double> max_mhz_;
  std::deque<Step> steps_;
  std::deque<State> states_;
  std::vector<Span> waiting_;
  int64_t latest_work_ns_ = 0;
  std::optional<int64_t> busy_until_ns_;  // among the steps that are settled
  EnergyShare idle_;
  std::map<std::tuple<uint32_t, uint32_t, WorkKind>, EnergyShare> shares_;
  std::map<std::tuple<uint32_t, uint64_t, uint8_t, uint8_t>, ClockedLaunches> launches_;
};

}  // namespace igt
