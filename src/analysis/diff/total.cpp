#include "analysis/diff/total.h"

namespace igt {
namespace {

using Figures = Difference::Figures;
using Basis = std::optional<Estimate> Measured::*;
using Kernels = std::vector<const Difference*>;

const SubjectKey& total_key() {
  static const SubjectKey key{Subject::kTotal, "Total kernel time"};
  return key;
}

// A kernel's mean launch on one side. The estimate's error is that within a run.
struct Mean {
  Estimate launch;
  double between_runs_ns = 0;
};

Mean mean_of(const Figures& side, Basis basis) {
  if (side.series == nullptr) return {};
  std::vector<Estimate> runs;
  for (const Measured& run : side.series->runs) runs.push_back((run.*basis).value_or(Estimate()));
  Mean mean{pooled(runs)};
  for (Estimate& run : runs) run.error_ns = 0;
  mean.between_runs_ns = pooled(std::move(runs)).error_ns;
  return mean;
}

bool has_launches(const Figures& side) {
  return side.series == nullptr ||
         std::all_of(side.series->runs.begin(), side.series->runs.end(),
                     [](const Measured& run) { return run.steady_mean.has_value(); });
}

// With no name in common, the only sign is that the largest kernel of each ran equally often.
bool are_the_same_work(const Kernels& kernels) {
  if (std::any_of(kernels.begin(), kernels.end(), std::mem_fn(&Difference::is_in_both)))
    return true;
  const auto main_calls = [&](Figures Difference::* side) {
    const auto main = std::max_element(kernels.begin(), kernels.end(), [&](auto* a, auto* b) {
      return (a->*side).total_ns < (b->*side).total_ns;
    });
    return main != kernels.end() ? ((*main)->*side).calls : 0;
  };
  const double calls = main_calls(&Difference::before);
  return calls > 1 && calls == main_calls(&Difference::after);
}

// How many times longer the new run is, for the kernels that only the base has.
double scale_of_removed(const Kernels& kernels) {
  double base_ns = 0, scaled_ns = 0;
  const Difference *removed = nullptr, *added = nullptr;
  for (const Difference* kernel : kernels) {
    if (kernel->is_in_both()) {
      base_ns += kernel->before.total_ns;
      scaled_ns += kernel->before.total_ns * kernel->after.calls / kernel->before.calls;
    } else if (kernel->before.series != nullptr) {
      if (removed == nullptr || kernel->before.total_ns > removed->before.total_ns)
        removed = kernel;
    } else if (added == nullptr || kernel->after.total_ns > added->after.total_ns) {
      added = kernel;
    }
  }
  // What took their place ran as often as they did, so it is outside the loop that grew.
  const bool is_replaced =
      removed != nullptr && added != nullptr && removed->before.calls == added->after.calls;
  return is_replaced || base_ns <= 0 ? 1 : scaled_ns / base_ns;
}

// Of the change in the kernel's total.
double error_of(const Difference& kernel, const Mean& before, const Mean& after,
                double base_calls) {
  const double apart_ns =
      joint_error(before.launch.error_ns * base_calls, after.launch.error_ns * kernel.after.calls);
  if (!kernel.is_in_both()) return apart_ns;
  const Series &base = *kernel.before.series, &next = *kernel.after.series;
  const auto paired_ns = base.sequence.paired_error_ns(next.sequence);
  if (!paired_ns) return apart_ns;
  const auto runs = static_cast<double>(std::min(base.runs.size(), next.runs.size()));
  const double together_ns = *paired_ns / std::sqrt(runs);
  // A shape that ran once shows no spread, which does not make it free of noise.
  return base.has_lone_launches || next.has_lone_launches ? together_ns
                                                          : std::min(apart_ns, together_ns);
}

// A kernel with a looser threshold of its own excuses its own rise, and no other's.
double allowance_of(const Difference& kernel, double base_ns, double new_ns, double usual_pct) {
  const double own_ns = base_ns * kernel.threshold_pct / 100, usual_ns = base_ns * usual_pct / 100;
  return own_ns <= usual_ns ? own_ns : std::clamp(new_ns - base_ns, usual_ns, own_ns);
}

void add_to_total(Figures& total, const Figures& kernel, const Mean& mean, double calls) {
  total.calls += kernel.calls;
  total.total_ns += kernel.total_ns;
  total.estimate.typical_ns += mean.launch.typical_ns * calls;
  total.estimate.quick_ns += mean.launch.quick_ns * calls;
}

}  // namespace

std::optional<Difference> judge_total(const std::vector<Difference>& changes, bool equally_long,
                                      const GateOptions& options) {
  Kernels kernels;
  Basis basis = &Measured::steady_mean;
  for (const Difference& change : changes) {
    if (change.key->first != Subject::kKernel) continue;
    kernels.push_back(&change);
    if (!has_launches(change.before) || !has_launches(change.after)) basis = &Measured::mean;
  }
  if (!are_the_same_work(kernels)) return std::nullopt;

  Difference total;
  total.key = &total_key();
  total.is_gated = options.gated.count(Subject::kKernel) != 0;
  const double scale = equally_long ? 1 : scale_of_removed(kernels);
  // A whole run that is slow slows all its kernels, so those errors add up in full.
  double allowance_ns = 0, within_ns = 0, base_between_ns = 0, new_between_ns = 0;
  for (const Difference* kernel : kernels) {
    const Mean before = mean_of(kernel->before, basis), after = mean_of(kernel->after, basis);
    const double calls = kernel->after.calls, base_calls = kernel->is_in_both() && !equally_long
                                                               ? calls
                                                               : kernel->before.calls * scale;
    add_to_total(total.before, kernel->before, before, base_calls);
    add_to_total(total.after, kernel->after, after, calls);
    allowance_ns += allowance_of(*kernel, before.launch.typical_ns * base_calls,
                                 after.launch.typical_ns * calls, options.threshold_pct);
    within_ns = joint_error(within_ns, error_of(*kernel, before, after, base_calls));
    base_between_ns += before.between_runs_ns * base_calls;
    new_between_ns += after.between_runs_ns * calls;
  }

  const double base_ns = total.before.estimate.typical_ns;
  if (base_ns <= 0) return std::nullopt;
  total.extra_ns = total.after.estimate.typical_ns - base_ns;
  total.change_pct = 100 * total.extra_ns / base_ns;
  total.threshold_pct = std::round(1e4 * allowance_ns / base_ns) / 100;
  const double error_ns = std::max(within_ns, joint_error(base_between_ns, new_between_ns));
  if (std::abs(*total.change_pct) <= total.threshold_pct + 0.005) return total;
  if (std::abs(total.extra_ns) < kLeastChangeNs * std::min(total.before.calls, total.after.calls)) {
    total.verdict = Outcome::kTooSmall;
  } else if (!total_stands_out(total.before.estimate, total.after.estimate, error_ns,
                               options.threshold_pct / 100)) {
    total.verdict = Outcome::kNoise;
  } else {
    total.verdict = total.extra_ns > 0 ? Outcome::kSlower : Outcome::kFaster;
  }
  return total;
}

}  // namespace igt
