#pragma once

#include "analysis/explain/gaps.h"
#include "analysis/explain/period.h"
#include "analysis/operators/operations.h"
#include "analysis/summary/summary.h"
#include "trace/narrow.h"

namespace igt {

struct Iteration {
  int64_t number = 0;  // from 1
  int64_t start_ns = 0, end_ns = 0;
  int64_t launch_ns = 0, last_launch_ns = 0;  // of its first and last work
  int64_t kernels = 0, gpu_ns = 0;
  int64_t work_end_ns = 0;
  uint16_t run = 0;
  int64_t longest_gap_ns = 0;
  IdleCause gap_cause = IdleCause::kUnknown;

  int64_t duration_ns() const { return end_ns - start_ns; }
};

// Times are from the start of the first run.
struct Iterations {
  std::string file;
  std::string range;  // that marks them; empty where they were told from the order of the kernels
  std::string first_kernel;
  std::optional<Process> process;   // whose they are, where a run has several with kernels
  int64_t count = 0, measured = 0;  // the statistics are of the first `measured`
  Iteration typical;
  int64_t shortest_ns = 0, longest_ns = 0;
  int64_t outlier_count = 0;
  std::vector<Iteration> outliers;  // the slowest few
  std::vector<Iteration> all;       // that were measured
};

// "rank 3" or "process 4242"
std::string owner_of_iterations(const Process& process);

struct IterationMarker {
  Label label;
  bool numbered = false;  // a number follows the name, another each time
};

// A program that compiles for each shape runs another build of the same kernel in each step.
class FirstBuilds {
 public:
  explicit FirstBuilds(const Catalog& catalog) : catalog_(catalog) {}
  NameId first_of(NameId build);

 private:
  const Catalog& catalog_;
  std::unordered_map<NameId, NameId> by_build_;
  std::unordered_map<std::string, NameId> by_kernel_;
};

// Follows one process in each run, since those of several overlap.
class IterationFinder {
 public:
  IterationFinder(const Catalog& catalog, const Summary& summary);

  // `causes` has one for each op.
  void add(const Slice& slice, const std::vector<IdleCause>& causes);

  // Those of the slice's run that overlap it. Each lasts until the next begins.
  std::vector<Iteration> rounds_in(const Slice& slice) const;
  std::optional<uint32_t> process() const { return process_; }

  std::optional<Iterations> result() const;

  // Narrows to those from `first` to `last`. Throws where there are no such.
  void select(int64_t first, int64_t last, Narrowing& narrowing) const;

 private:
  bool marks_one(const Range& range);
  void choose_process(const Slice& slice);
  void begin(int64_t start_ns, int64_t launch_ns, int64_t end_ns);
  void learn_pattern(const Slice& slice);
  void follow_pattern(const Slice& slice);
  void end_pattern();
  Iteration with_its_work(size_t index) const;

  const Catalog& catalog_;
  FirstBuilds builds_;
  KnownOperations operations_;
  std::optional<IterationMarker> marker_;
  std::unordered_map<uint64_t, bool> has_label_;
  std::map<uint32_t, int64_t> kernels_;  // by process
  bool has_several_ = false;
  std::optional<uint32_t> process_;
  const Process* first_process_ = nullptr;  // that had an iteration
  uint16_t run_ = 0;

  std::optional<Repetition> pattern_;
  bool has_equal_layers_ = false;
  NameId first_kernel_{};
  std::array<uint32_t, 2> device_and_stream_{};
  size_t uploads_ = 0;  // that come just before a round's first kernel, and belong to it
  int attempts_ = 0;
  bool is_open_ = false;
  size_t kernels_in_open_ = 0;
  int64_t open_end_ns_ = 0;

  std::vector<Iteration> kept_;
  int64_t count_ = 0;
};

}  // namespace igt
