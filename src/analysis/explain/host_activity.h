#pragma once

#include "analysis/explain/slice.h"
#include "analysis/stacks/stack_tree.h"

namespace igt {

// What the host did at one line of the program while a device was idle.
struct IdleAtLine {
  int64_t idle_ns = 0, waiting_ns = 0;
  int64_t late_ns = 0;                    // the part in long gaps that the host's own code caused
  std::map<std::string, int64_t> inside;  // by the innermost frame

  void merge(const IdleAtLine& other);
};

using IdleByLine = std::map<StackPlace, IdleAtLine>;

// Looks up idle gaps in the samples of the thread that ended them.
class HostActivity {
 public:
  explicit HostActivity(Trace& trace);

  // Call before that slice's gaps.
  void load(const Slice& slice);

  // For the gap before an op. Both do nothing where there are no samples.
  void count(const Slice& slice, const Op& op, bool is_late);
  IdleByLine during(const Slice& slice, const Op& op);

  IdleByLine totals();

 private:
  struct Batch {
    size_t number;
    int64_t first_ns, last_ns;
  };
  using ByStack = std::map<uint32_t, IdleAtLine>;

  template <class Visit>
  void for_each_part(uint64_t thread, const Op& op, Visit visit) const;
  void add_gap(ByStack& times, const Slice& slice, const Op& op, bool is_late);
  const Frame* own_frame(FrameId stack);
  IdleByLine by_line(const ByStack& times);

  Trace& trace_;
  std::vector<Batch> batches_;
  ChunkDecoder decoder_;
  std::unordered_map<uint64_t, std::vector<HostSample>> threads_;  // each by start
  std::unordered_map<uint32_t, const Frame*> own_frames_;
  ByStack totals_;
};

}  // namespace igt
