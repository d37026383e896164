#include "analysis/explain/host_activity.h"
#include "analysis/rules/interludes.h"

namespace igt {

namespace {

// Less than this is a few indices or lengths, and no batch.
constexpr int64_t kLeastBatchBytes = 64 << 10;

// The interlude's last upload, if its uploads make a batch.
Index upload_of_batch(const Slice& slice, const Interlude& interlude) {
  Index last = kNoIndex;
  int64_t bytes = 0;
  for (const Index i : interlude.steps) {
    const Op* op = slice.op_of(slice.steps[i]);
    if (op == nullptr || !op->is_upload()) continue;
    last = i;
    add_to(bytes, op->size);
  }
  return bytes >= kLeastBatchBytes ? last : kNoIndex;
}

// Ranges or samples can show the host inside a loader. In a model, so does a long pause that ends
// with the upload of a batch.
Finding find_data_loader(const Slice& slice) {
  Evidence evidence(slice);
  std::optional<Timing> changed;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    const bool may_tell = slice.framework != Framework::kNone && slice.is_steady &&
                          time_before_builds(slice, interlude) == 0;
    const Index upload = may_tell ? upload_of_batch(slice, interlude) : kNoIndex;
    const int64_t before = evidence.finding.count;
    for_each_pause(slice, interlude, [&](Index i, int64_t think_ns) {
      // A thread that pins batches makes calls of its own meanwhile.
      Step step = slice.steps[i];
      step.thread = slice.steps[interlude.next_launch].thread;
      const int64_t known_ns = slice.host->time_at(HostJob::kLoading, thread_of(step),
                                                   step.start_ns - think_ns, step.start_ns);
      const int64_t loading_ns = known_ns > think_ns / 2 || i > upload ? known_ns : think_ns;
      if (loading_ns == 0) return;
      if (!changed) changed = slice.timing;
      evidence.add_before(step, loading_ns);
      changed->steps[i].think_ns -= loading_ns;
    });
    evidence.finding.rounds += evidence.finding.count > before ? 1 : 0;
  });
  return changed && evidence.finding.rounds >= kFewestRounds ? evidence.conclude(*changed)
                                                             : Finding();
}

constexpr TimelinePattern kDataLoader{
    find_data_loader, 10, nullptr,
    "The GPU waits for its input: the host stops {rounds} times{where} for the next batch, for "
    "{time} in all.",
    "Prepare batches ahead of the step, in more worker threads or processes."};

}  // namespace

extern const Rule kDataLoaderRule = Rule("data-loader").on_timeline(kDataLoader);

}  // namespace igt
