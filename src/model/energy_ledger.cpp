#include "model/energy_ledger.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/clock.h"

namespace igt {
namespace {

constexpr size_t kReadingsKept = 1 << 15;  // eleven minutes of NVIDIA's
constexpr double kMostlyOne = 0.8;

// Idle power is read close to the work: an H200 draws half as much again with a context as with
// none. A sensor lags, so the readings right after work are left out.
constexpr int64_t kIdleWindowNs = 300 * kMillisecond;
constexpr int64_t kLagInReadings = 2;

// A card goes on giving its reason for seconds after its clock is back within a step of the top.
constexpr double kFullClock = 0.98;

uint64_t hash_of(const Shape& shape) {
  uint64_t hash = shape.grid_x;
  for (const uint32_t part : {shape.grid_y, shape.grid_z, shape.block_x, shape.block_y,
                              shape.block_z, shape.dynamic_shared_bytes}) {
    hash = hash * 0x9E3779B97F4A7C15 + part;
  }
  return hash;
}

template <class Row>
void stretch(Row& row, int64_t start_ns, int64_t end_ns) {
  if (row.start_ns != 0) end_ns = std::max(end_ns, row.start_ns + row.duration_ns);
  row.start_ns = row.start_ns != 0 ? std::min(row.start_ns, start_ns) : start_ns;
  row.duration_ns = end_ns - row.start_ns;
}

void add_real(Real& sum, double amount) { sum = Real::of(sum.value() + amount); }

}  // namespace

void EnergyLedger::add(const PowerStep& step) {
  if (steps_.size() == kReadingsKept) steps_.pop_front();
  steps_.push_back({step});
}

void EnergyLedger::add(int64_t time_ns, const Gauges& gauges) {
  State state{time_ns, gauges[Gauge::kSmClock], gauges.causes()};
  if (state.causes && state.mhz && max_mhz_ && *state.mhz >= kFullClock * *max_mhz_)
    state.causes = 0;
  if (states_.size() == kReadingsKept) states_.pop_front();
  states_.push_back(state);
}

void EnergyLedger::add(const Work& work, int64_t start_ns) {
  const int64_t end_ns = start_ns + work.duration_ns;
  waiting_.push_back({start_ns, end_ns, hash_of(work.shape), work.name, work.scope, work.kind});
  latest_work_ns_ = std::max(latest_work_ns_, end_ns);
}

void EnergyLedger::settle(int64_t until_ns) { share_out(std::min(until_ns, latest_work_ns_)); }

template <class Visit>
void EnergyLedger::for_each_overlap(size_t steps, Visit visit) {
  const auto end = steps_.begin() + static_cast<ptrdiff_t>(steps);
  for (const Span& span : waiting_) {
    if (steps == 0 || span.start_ns >= std::prev(end)->end_ns) continue;
    auto step = std::partition_point(
        steps_.begin(), end, [&](const Step& each) { return each.end_ns <= span.start_ns; });
    for (; step != end && step->start_ns < span.end_ns; ++step) {
      const int64_t overlap_ns =
          std::min(span.end_ns, step->end_ns) - std::max(span.start_ns, step->start_ns);
      if (overlap_ns > 0) visit(span, *step, overlap_ns);
    }
  }
}

void EnergyLedger::share_out(int64_t until_ns) {
  const auto end = std::partition_point(steps_.begin(), steps_.end(),
                                        [&](const Step& step) { return step.end_ns <= until_ns; });
  const auto steps = static_cast<size_t>(end - steps_.begin());
  if (end != steps_.end()) until_ns = std::min(until_ns, end->start_ns);

  for_each_overlap(steps, [](const Span& span, Step& step, int64_t ns) {
    step.wanted_ns += ns;
    step.lead_ns += span.name == step.leader ? ns : -ns;  // a weighted vote for the majority
    if (step.lead_ns >= 0) return;
    step.leader = span.name;
    step.lead_ns = -step.lead_ns;
  });
  for_each_overlap(steps, [](const Span& span, Step& step, int64_t ns) {
    step.leader_ns += span.name == step.leader ? ns : 0;
  });
  for_each_overlap(steps, [&](const Span& span, Step& step, int64_t ns) { give(span, step, ns); });

  const auto ended = std::partition(waiting_.begin(), waiting_.end(),
                                    [&](const Span& span) { return span.end_ns > until_ns; });
  int64_t next_work_ns = INT64_MAX;
  for (auto span = waiting_.begin(); span != ended; ++span)
    next_work_ns = std::min(next_work_ns, span->start_ns);
  find_idle(steps, next_work_ns);
  std::for_each(ended, waiting_.end(), [&](const Span& span) { retire(span); });
  waiting_.erase(ended, waiting_.end());
  steps_.erase(steps_.begin(), end);
}

EnergyShare& EnergyLedger::share_of(const Span& span) {
  EnergyShare& share = shares_[{span.name, span.scope, span.kind}];
  share.name = span.name;
  share.scope = span.scope;
  share.kind = span.kind;
  stretch(share, span.start_ns, span.end_ns);
  return share;
}

void EnergyLedger::give(const Span& span, const Step& step, int64_t overlap_ns) {
  const auto wanted = static_cast<double>(step.wanted_ns);
  const auto length = static_cast<double>(step.length_ns());
  if (wanted < kLeastBusyShare * length) return;
  const double part = static_cast<double>(overlap_ns) / wanted;
  EnergyShare& share = share_of(span);
  add_real(share.joules, part * step.joules());
  share.sensed_ns += std::llround(part * length);
  share.busy_ns += std::llround(part * std::min(wanted, length));
  share.measured_ns += overlap_ns;
  if (span.name != step.leader || static_cast<double>(step.leader_ns) < kMostlyOne * wanted) {
    share.mixed_ns += overlap_ns;
  }
}

void EnergyLedger::find_idle(size_t steps, int64_t next_work_ns) {
  std::vector<int64_t> ahead_ns(steps);  // from each step's end to the next work
  for (size_t i = steps; i-- > 0;) {
    if (steps_[i].wanted_ns > 0) next_work_ns = steps_[i].start_ns;
    ahead_ns[i] = next_work_ns - steps_[i].end_ns;
  }
  for (size_t i = 0; i < steps; ++i) {
    const Step& step = steps_[i];
    if (step.wanted_ns > 0) {
      busy_until_ns_ = step.end_ns;
      continue;
    }
    const int64_t behind_ns = busy_until_ns_ ? step.start_ns - *busy_until_ns_ : INT64_MAX;
    const int64_t lag_ns = kLagInReadings * std::max(step.length_ns(), 20 * kMillisecond);
    if (behind_ns < lag_ns || std::min(behind_ns - lag_ns, ahead_ns[i]) >= kIdleWindowNs) continue;
    idle_.idle = 1;
    stretch(idle_, step.start_ns, step.end_ns);
    add_real(idle_.joules, step.joules());
    idle_.sensed_ns += step.length_ns();
  }
}

// A reading tells of the time before it, so a launch goes by those from its start to just after it.
void EnergyLedger::retire(const Span& span) {
  const int64_t time_ns = span.end_ns - span.start_ns;
  share_of(span).work_ns += time_ns;
  if (span.kind != WorkKind::kKernel) return;
  auto state = std::partition_point(states_.begin(), states_.end(), [&](const State& each) {
    return each.time_ns <= span.start_ns;
  });
  double mhz = 0, clocks = 0;
  Causes causes = 0;
  bool known = state != states_.end();
  for (bool last = false; state != states_.end() && !last; ++state) {
    last = state->time_ns >= span.end_ns;
    known &= state->causes.has_value();
    causes |= state->causes.value_or(0);
    mhz += state->mhz.value_or(0);
    clocks += state->mhz > 0.0 ? 1 : 0;  // Intel's is 0 once the work is over
  }
  const auto found = causes != 0 ? ClockedLaunches::kThrottled
                     : known     ? ClockedLaunches::kFree
                                 : ClockedLaunches::kUnknown;
  ClockedLaunches& row = launches_[{span.name, span.shape, found, causes}];
  row.name = span.name;
  row.shape = span.shape;
  row.state = found;
  row.causes = causes;
  stretch(row, span.start_ns, span.end_ns);
  ++row.launches;
  row.kernel_ns += time_ns;
  if (clocks == 0) return;
  row.clocked_ns += time_ns;
  add_real(row.mhz_ns, mhz / clocks * static_cast<double>(time_ns));
}

EnergyLedger::Settled EnergyLedger::take() {
  Settled settled;
  if (idle_.idle != 0) settled.shares.push_back(std::exchange(idle_, {}));
  for (const auto& [key, share] : std::exchange(shares_, {})) settled.shares.push_back(share);
  for (const auto& [key, row] : std::exchange(launches_, {})) settled.launches.push_back(row);
  return settled;
}

}  // namespace igt
