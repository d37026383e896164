#include "analysis/rules/interludes.h"

namespace igt {

namespace {

constexpr int64_t kFewestWaits = 8, kScalarBytes = 64;

// The largest result that the host takes in it: 0 for none, and huge where the size is not known.
int64_t largest_read(const Slice& slice, const Interlude& interlude) {
  int64_t bytes = 0;
  for (const Index i : interlude.steps) {
    const Step& step = slice.steps[i];
    const Op* op = slice.op_of(step);
    if (step.category != Category::kCopy || (op != nullptr && !op->hands_data_to_host())) continue;
    bytes = std::max(bytes, op != nullptr && op->size > 0 ? op->size : INT64_MAX);
  }
  return bytes;
}

// With managed memory the host reads results by no call, so any wait may be needed.
Finding find_needless_sync(const Slice& slice) {
  if (!slice.migrations.empty()) return {};
  std::vector<Index> steps;
  int64_t rounds = 0;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    if (largest_read(slice, interlude) > 0) return;
    const size_t before = steps.size();
    bool follows_copy = false;  // the wait then lets the host use its buffer again
    for (const Index i : interlude.steps) {
      const Step& step = slice.steps[i];
      if (step.category == Category::kWait && !follows_copy) steps.push_back(i);
      if (step.category == Category::kCopy) follows_copy = true;
    }
    rounds += steps.size() > before ? 1 : 0;
  });
  const bool is_pattern = rounds >= kFewestWaits && 3 * rounds > 2 * launches_in(slice);
  return is_pattern ? without(slice, steps, rounds, true) : Finding();
}

constexpr TimelinePattern kNeedlessSync{
    find_needless_sync, 5, nullptr,
    "The host waits for the device after {rounds} launches, mostly in {name}{where}, and copies "
    "nothing back before it launches again.",
    "Work on one stream runs in order, so wait only before the host uses a result."};

Finding find_read_backs(const Slice& slice) {
  std::vector<Index> steps;
  int64_t rounds = 0;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    const int64_t bytes = largest_read(slice, interlude);
    if (bytes == 0 || bytes > kScalarBytes) return;
    bool holds_host = false, follows_upload = false;
    for (const Index i : interlude.steps) {
      const Step& step = slice.steps[i];
      const Op* op = slice.op_of(step);
      if (op != nullptr) follows_upload = !op->hands_data_to_host();
      if (follows_upload || (op == nullptr && step.category != Category::kWait)) continue;
      holds_host |= slice.timing.steps[i].waits_for != kNoIndex;
      steps.push_back(i);
    }
    rounds += holds_host ? 1 : 0;
  });
  return rounds >= kFewestWaits ? without(slice, steps, rounds, false) : Finding();
}

constexpr TimelinePattern kReadBack{
    find_read_backs, 10, nullptr,
    "The host stops {rounds} times{where} to read a few bytes, and launches nothing meanwhile.",
    "Keep such values on the device, and read them once or every so many steps."};

}  // namespace

extern const Rule kNeedlessSyncRule = Rule("needless-sync").on_timeline(kNeedlessSync);
extern const Rule kReadBackRule = Rule("needless-sync").on_timeline(kReadBack);

}  // namespace igt
