#pragma once

#include "analysis/explain/slice.h"
#include "analysis/stacks/stack_tree.h"
#include "stacks/python_jobs.h"

namespace igt {

// What the host did at one line of the program while a device was idle.
struct IdleAtLine {
  int64_t idle_ns = 0, waiting_ns = 0;
  int64_t late_ns = 0;  // the steady state's long gaps that the host's code caused
  std::map<std::string, int64_t> inside;  // by the innermost frame

  void merge(const IdleAtLine& other);
};

using IdleByLine = std::map<StackPlace, IdleAtLine>;

// What the host's threads did, by their samples and ranges. An idle gap goes to the thread that
// ended it.
class HostActivity {
 public:
  explicit HostActivity(Trace& trace);

  // Call before that slice's gaps.
  void load(const Slice& slice);

  // For the gap before an op. Both do nothing where there are no samples.
  void count(const Slice& slice, const Op& op, bool is_late);
  IdleByLine during(const Slice& slice, const Op& op);

  IdleByLine totals();

  // How long in that stretch a thread was at that job, by its ranges or else by its samples.
  int64_t time_at(HostJob job, uint64_t thread, int64_t from_ns, int64_t to_ns) const;

  // The stretches of every thread at that job, in no order.
  Stretches stretches_at(HostJob job) const;

  // Adds that stretch of a thread to the program's own frames at which it was sampled.
  void add_lines(uint64_t thread, int64_t from_ns, int64_t to_ns,
                 std::unordered_map<const Frame*, int64_t>& lines);

 private:
  struct Batch {
    size_t number;
    int64_t first_ns, last_ns;
  };
  using ByStack = std::map<uint32_t, IdleAtLine>;

  template <class Visit>
  void for_each_part(uint64_t thread, int64_t from_ns, int64_t to_ns, Visit visit) const;
  void load_samples(const Slice& slice);
  void find_jobs(const Slice& slice);
  void add_gap(ByStack& times, const Slice& slice, const Op& op, bool is_late);
  const Frame* own_frame(FrameId stack);
  IdleByLine by_line(const ByStack& times);

  Trace& trace_;
  std::vector<Batch> batches_;
  ChunkDecoder decoder_;
  std::unordered_map<uint64_t, std::vector<HostSample>> threads_;  // each by start
  std::unordered_map<uint32_t, const Frame*> own_frames_;
  ByStack totals_;
  std::unordered_map<uint32_t, HostJob> range_jobs_, stack_jobs_;
  std::map<std::pair<HostJob, uint64_t>, Stretches> jobs_;  // by thread; in order, with no overlap
};

}  // namespace igt
