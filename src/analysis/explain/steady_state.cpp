#include "analysis/explain/steady_state.h"
#include "analysis/analysis.h"

namespace igt {
namespace {

// So few iterations that take so many times as long as all others are a checkpoint or the like.
constexpr size_t kMostInterruptions = 2;
constexpr int64_t kInterruptionFactor = 3;

// An iteration that sets something up can be that late, and still be part of the warm-up.
constexpr size_t kEarlyIterations = 10;

int64_t quantile_from(const std::vector<Iteration>& rounds, size_t first, double share) {
  std::vector<int64_t> times;
  for (size_t i = first; i < rounds.size(); ++i) times.push_back(rounds[i].duration_ns());
  return quantile_of(times, share);
}

// Any that take longer than this are interruptions.
int64_t longest_usual_ns(const std::vector<Iteration>& rounds, size_t first) {
  std::vector<int64_t> times;
  for (size_t i = first; i < rounds.size(); ++i) times.push_back(rounds[i].duration_ns());
  std::sort(times.rbegin(), times.rend());
  for (size_t count = kMostInterruptions; count > 0; --count) {
    if (2 * count < times.size() && times[count - 1] / kInterruptionFactor > times[count])
      return times[count];
  }
  return INT64_MAX;
}

// Whether each iteration loads code, allocates, or runs a kernel for the first time.
std::vector<bool> find_setting_up(const Slice& slice, const std::vector<Iteration>& rounds) {
  std::vector<bool> sets_up(rounds.size());
  const auto mark = [&](int64_t time_ns, int64_t Iteration::* start) {
    const auto next =
        std::partition_point(rounds.begin(), rounds.end(),
                             [&](const Iteration& each) { return each.*start <= time_ns; });
    if (next != rounds.begin()) sets_up[next - rounds.begin() - 1] = true;
  };
  for (const Step& step : slice.steps) {
    const bool allocates = step.category == Category::kAllocate && !step.traits.frees;
    if (step.category == Category::kBuild || (allocates && !step.traits.is_async))
      mark(step.start_ns, &Iteration::launch_ns);
  }
  std::unordered_set<uint32_t> seen;
  for (const Op& op : slice.ops) {
    if (seen.insert(op.name).second) mark(op.start_ns, &Iteration::start_ns);
  }
  return sets_up;
}

}  // namespace

void SteadyState::merge(const SteadyState& other) {
  for (const auto part : {&SteadyState::iterations, &SteadyState::unlike, &SteadyState::warm_up,
                          &SteadyState::interruptions})
    (this->*part).merge(other.*part);
  split.merge(other.split);
  effort.merge(other.effort);
  operations.merge(other.operations);
  add_to(products_ns, other.products_ns);
  add_to(uncounted_products_ns, other.uncounted_products_ns);
  for (size_t i = 0; i < idle_ns.size(); ++i) add_to(idle_ns[i], other.idle_ns[i]);
  for (size_t i = 0; i < job_ns.size(); ++i) add_to(job_ns[i], other.job_ns[i]);
  for (const auto& [name, time] : other.work) work[name].merge(time);
  framework = std::max(framework, other.framework);
  add_to(start_up_ns, other.start_up_ns);
  add_to(compile_ns, other.compile_ns);
}

// The later half shows what is usual. What goes on setting up there is a pattern, and no warm-up.
size_t SteadyFinder::count_warm_up(const Slice& slice, const std::vector<Iteration>& rounds) const {
  const size_t half = rounds.size() / 2;
  const int64_t usual_ns = quantile_from(rounds, half, 0.5), slow_ns = usual_ns + usual_ns / 4;
  const std::vector<bool> sets_up = find_setting_up(slice, rounds);
  size_t warm_up = 0, early = 0, late = 0;
  for (size_t i = 0; i < rounds.size(); ++i) {
    if (!sets_up[i] || rounds[i].duration_ns() <= slow_ns) continue;
    if (i >= half) {
      ++late;
    } else if (3 * ++early > i || i < kEarlyIterations) {
      warm_up = i + 1;
    }
  }
  if (late > kMostInterruptions && 4 * late >= early) warm_up = std::min<size_t>(warm_up, 1);
  const int64_t rare_ns = std::max(slow_ns, quantile_from(rounds, half, 0.9));
  while (warm_up < half && rounds[warm_up].duration_ns() > rare_ns) ++warm_up;
  return warm_up;
}

void SteadyFinder::add_start_up(const Slice& slice, const std::vector<Iteration>& rounds,
                                size_t warm_up) {
  const int64_t first_ns = rounds.empty() ? INT64_MAX : rounds.front().start_ns;
  const int64_t warm_ns = rounds.empty() ? INT64_MAX : rounds[warm_up].start_ns;
  Stretches compiling = slice.host->stretches_at(HostJob::kCompiling);
  for (size_t i = 0; i < slice.steps.size(); ++i) {
    const Step& step = slice.steps[i];
    if (step.category != Category::kBuild) continue;
    // A compiler leaves no call of its own. In an iteration, it is what delayed the loading.
    const int64_t before_ns = step.start_ns > first_ns ? slice.timing.steps[i].think_ns : 0;
    compiling.emplace_back(step.start_ns - before_ns, step.end_ns());
  }
  add_to(totals_.compile_ns, overlap_ns(covered_ns_, warm_ns, union_of(std::move(compiling))));
  if (rounds.empty()) return;
  const auto run = catalog_.runs().find(slice.run);
  const int64_t began_ns =
      run != catalog_.runs().end() ? run->second.start_ns : catalog_.origin_ns();
  if (catalog_.resumed_ns(first_ns) <= began_ns)
    add_to(totals_.start_up_ns, std::max<int64_t>(first_ns - began_ns, 0));
  totals_.warm_up.merge({static_cast<int64_t>(warm_up), warm_ns - first_ns});
}

Stretches SteadyFinder::find(const Slice& slice, const IterationFinder& iterations) {
  if (slice.starts_run) is_warm_ = false;
  steady_rounds_.clear();
  process_ = iterations.process().value_or(0);
  const std::vector<Iteration> rounds = iterations.rounds_in(slice);
  const size_t first = is_warm_ || rounds.empty() ? 0 : count_warm_up(slice, rounds);
  if (!is_warm_) add_start_up(slice, rounds, first);
  is_warm_ |= !rounds.empty();

  const int64_t longest_ns = longest_usual_ns(rounds, first);
  Stretches steady;
  for (size_t i = first; i < rounds.size(); ++i) {
    const Iteration& each = rounds[i];
    const int64_t from_ns = std::clamp(covered_ns_, each.start_ns, each.end_ns);
    const TimedCount part{each.number > counted_number_ ? 1 : 0, each.end_ns - from_ns};
    counted_number_ = std::max(counted_number_, each.number);
    if (each.duration_ns() > longest_ns) {
      totals_.interruptions.merge(part);
      continue;
    }
    totals_.iterations.merge(part);
    steady.emplace_back(from_ns, each.end_ns);
    if (part.count > 0) steady_rounds_.push_back(each);
  }
  if (!rounds.empty())
    std::tie(loop_start_ns_, covered_ns_) = std::tie(rounds.front().start_ns, rounds.back().end_ns);
  return union_of(std::move(steady));
}

void SteadyFinder::add_unlike(const Slice& slice) {
  const auto for_each_kernel = [&](const Iteration& round, auto visit) {
    const auto end = first_from(slice.ops, round.end_ns);
    for (auto op = first_from(slice.ops, round.start_ns); op < end; ++op) {
      if (op->process == process_ && op->is_kernel()) visit(*op);
    }
  };
  struct Seen {
    int64_t last_round = 0;
    size_t rounds = 0;
  };
  std::unordered_map<uint32_t, Seen> kernels;
  for (const Iteration& round : steady_rounds_) {
    for_each_kernel(round, [&](const Op& op) {
      Seen& seen = kernels[op.name];
      seen.rounds += std::exchange(seen.last_round, round.number) != round.number ? 1 : 0;
    });
  }
  TimedCount unlike;
  for (const Iteration& round : steady_rounds_) {
    int64_t rare_ns = 0, all_ns = 0;
    for_each_kernel(round, [&](const Op& op) {
      add_to(all_ns, op.duration_ns);
      if (4 * kernels[op.name].rounds <= steady_rounds_.size()) add_to(rare_ns, op.duration_ns);
    });
    if (rare_ns > all_ns / 4) unlike.merge({1, round.duration_ns()});
  }
  if (2 * unlike.count < static_cast<int64_t>(steady_rounds_.size())) totals_.unlike.merge(unlike);
}

void SteadyFinder::add_totals(const Slice& slice, const Stretches& steady,
                              const std::vector<IdleCause>& causes) {
  if (steady.empty()) return;
  std::map<uint32_t, int64_t> devices{{0, 0}};
  for (const Op& op : slice.ops) {
    if (op.process == process_) add_to(devices[op.device], op.duration_ns);
  }
  const uint32_t device =
      std::max_element(devices.begin(), devices.end(), [](const auto& a, const auto& b) {
        return a.second < b.second;
      })->first;
  for (const auto& [from_ns, to_ns] : steady) {
    TimeSplitter splitter;
    for (size_t i = 0; i < slice.ops.size(); ++i) {
      const Op& op = slice.ops[i];
      if (op.device != device || op.kind == WorkKind::kMap) continue;
      const int64_t idle_ns =
          std::min(op.start_ns, to_ns) - std::max(op.start_ns - op.idle_before_ns, from_ns);
      add_to(totals_.idle_ns[static_cast<size_t>(causes[i])], std::max<int64_t>(idle_ns, 0));
      if (op.start_ns >= to_ns || op.end_ns() <= from_ns) continue;
      splitter.add(op.use, std::max(op.start_ns, from_ns), std::min(op.end_ns(), to_ns));
      if (op.start_ns < from_ns) continue;
      work_[op.name].merge({1, op.duration_ns});
      Effort effort;
      if (op.operation != 0) {
        effort = operations_[op.operation].effort_of(1, op.duration_ns, op.opens);
        totals_.effort.merge(effort);
        operation_times_.add(op.operation, op.name, op.opens, op.duration_ns);
      }
      if (op.kernel.multiplies()) {
        add_to(totals_.products_ns, op.duration_ns);
        add_to(totals_.uncounted_products_ns, op.duration_ns - effort.flops_ns);
      }
      if (op.use == Use::kCompute)
        add_to(totals_.job_ns[static_cast<size_t>(op.kernel.job)], op.duration_ns);
    }
    totals_.split.merge(splitter.finish());
  }
  totals_.framework = std::max(totals_.framework, slice.framework);
  add_unlike(slice);
}

std::optional<SteadyState> SteadyFinder::result() const {
  if (totals_.iterations.count == 0 || totals_.iterations.time_ns <= 0) return std::nullopt;
  SteadyState state = totals_;
  NameCopies names(catalog_);
  for (const auto& [name, time] : work_) state.work[names(name)].merge(time);
  operation_times_.add_to(state.operations, names);
  return state;
}

}  // namespace igt
