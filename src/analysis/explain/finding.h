// The patterns that cost time. Each finder looks at one slice, and simulates it without the
// pattern.
#pragma once

#include "analysis/explain/simulation.h"
#include "analysis/explain/slice.h"

namespace igt {

// One place where a pattern shows. Its time is from the start of the first run.
struct Instance {
  int64_t start_ns, duration_ns;
};

// What one rule saw. It adds up across slices and files.
struct Finding {
  int64_t count = 0;  // of the calls or works that show the pattern
  int64_t rounds = 0;
  int64_t time_ns = 0, bytes = 0;  // theirs
  int64_t saving_ns = 0;
  bool is_plain = false;  // so clear a pattern that it is named however little it costs
  Api api = Api::kNone;
  Framework framework = Framework::kNone;
  int64_t figure = 0;                                   // the rule's own
  int64_t first_ns = INT64_MAX, last_ns = 0;            // from the start of the first run
  std::map<std::string, int64_t> names, ranges, lines;  // the main ones, with their time
  std::vector<Instance> instances;                      // the longest, which comes first

  void merge(const Finding& other);
};

// Gathers a finding from the steps or ops that show the pattern.
class Evidence {
 public:
  explicit Evidence(const Slice& slice) : slice_(slice) {}

  void add(const Step& step, int64_t time_ns);
  // The host's own code, in the time before a call.
  void add_before(const Step& step, int64_t time_ns);
  // With `with_gap`, the device's wait before it is a part of what is shown.
  void add(const Op& op, bool with_gap = false) {
    add(op.start_ns - (with_gap ? op.idle_before_ns : 0), op.end_ns(), op.duration_ns, op.name,
        op.scope);
    if (!op.is_kernel()) add_to(finding.bytes, op.size);
  }

  Finding conclude(int64_t saving_ns);
  Finding conclude(const Timing& changed) { return conclude(saving_ns_of(slice_, changed)); }

  Finding finding;

 private:
  void add(int64_t start_ns, int64_t end_ns, int64_t time_ns, NameId name, ScopeId scope);

  const Slice& slice_;
  std::unordered_map<uint32_t, int64_t> names_, scopes_;
  std::unordered_map<const Frame*, int64_t> lines_;
};

// As if the call were not made.
inline void remove_step(StepTiming& step) {
  step.cost_ns = 0;
  step.waits_for = kNoIndex;
}

// As if the work did not run.
inline void remove_op(OpTiming& op) {
  op.duration_ns = 0;
  op.lag_ns = {};
}

}  // namespace igt
