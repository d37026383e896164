// The iterations that show how the program runs once it is warm.
#pragma once

#include <unordered_set>

#include "analysis/explain/host_activity.h"
#include "analysis/explain/iterations.h"
#include "analysis/operators/operator_totals.h"

namespace igt {

// A number of iterations or launches, with their time.
struct TimedCount {
  int64_t count = 0, time_ns = 0;

  int64_t mean_ns() const { return time_ns / std::max<int64_t>(count, 1); }
  void merge(const TimedCount& other) {
    count += other.count;
    add_to(time_ns, other.time_ns);
  }
};

// It adds up across runs and files. Device figures are of the device that works the most.
struct SteadyState {
  TimedCount iterations;
  TimedCount unlike;  // those of them that mostly run other kernels, as a prefill does
  TimeSplit split;    // without its idle time
  std::array<int64_t, kIdleCauseCount> idle_ns{};
  std::array<int64_t, static_cast<size_t>(KernelJob::kLast) + 1> job_ns{};
  std::map<std::string, TimedCount> work;
  Effort effort;                                       // of the work whose operators are known
  int64_t products_ns = 0, uncounted_products_ns = 0;  // of libraries' products and convolutions
  OperationStats operations;
  Framework framework = Framework::kNone;

  // What it leaves out.
  int64_t start_up_ns = 0;
  TimedCount warm_up, interruptions;
  int64_t compile_ns = 0;  // in start-up and warm-up

  int64_t busy_ns() const { return split.span_ns() - split.idle_ns(); }

  // A rate that leaves out much of the arithmetic would be wrong.
  bool has_flops() const { return effort.flops() > 0 && uncounted_products_ns <= products_ns / 5; }

  // The mean of those that are alike.
  int64_t iteration_ns() const {
    return TimedCount{iterations.count - unlike.count, iterations.time_ns - unlike.time_ns}
        .mean_ns();
  }
  void merge(const SteadyState& other);
};

class SteadyFinder {
 public:
  explicit SteadyFinder(const Catalog& catalog) : catalog_(catalog) {}

  // The stretches of the slice that are steady. Slices come in order.
  Stretches find(const Slice& slice, const IterationFinder& iterations);

  // From the start of that slice's first iteration to the end of its last.
  std::pair<int64_t, int64_t> loop() const { return {loop_start_ns_, covered_ns_}; }

  // For the stretches that were just found. `causes` has one for each op.
  void add_totals(const Slice& slice, const Stretches& steady,
                  const std::vector<IdleCause>& causes);

  // Nothing where there were no iterations.
  std::optional<SteadyState> result() const;

 private:
  size_t count_warm_up(const Slice& slice, const std::vector<Iteration>& rounds) const;
  void add_start_up(const Slice& slice, const std::vector<Iteration>& rounds, size_t warm_up);
  void add_unlike(const Slice& slice);

  const Catalog& catalog_;
  KnownOperations operations_{catalog_};
  OperationTimes operation_times_{catalog_};
  SteadyState totals_;
  std::unordered_map<uint32_t, TimedCount> work_;
  std::vector<Iteration> steady_rounds_;  // that began in this slice
  uint32_t process_ = 0;
  bool is_warm_ = false;
  int64_t loop_start_ns_ = 0;
  int64_t counted_number_ = 0, covered_ns_ = 0;  // how far the earlier slices reached
};

}  // namespace igt
