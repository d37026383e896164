#include "trace/import/replay.h"

#include "format/validate.h"
#include "stacks/autograd.h"

namespace igt {
namespace {

constexpr size_t kThreadLimit = 1 << 16, kRecentCalls = 1 << 20;

}  // namespace

ImportReplay::ImportReplay(Recording& recording, const std::deque<Process>& processes,
                           bool by_process)
    : operations(recording),
      recording_(recording),
      processes_(processes),
      linker_(by_process ? Linker::Match::kProcess : Linker::Match::kNothing, kRecentCalls),
      lost_(recording.catalog()) {
  linker_.on_unanswered = [this](const Linker::Launch& launch) { lost_.on_unanswered(launch); };
}

// Those past the limit count as one.
uint32_t ImportReplay::counted_thread(ProcessId process, uint32_t thread) {
  const uint64_t key = uint64_t{process} << 32 | thread;
  if (key == last_thread_) return thread;
  if (threads_.size() == kThreadLimit && threads_.count(key) == 0) return 0;
  threads_.insert(last_thread_ = key);
  return thread;
}

// With the ranges that have ended by then taken out, as far as they bear on that thread.
RangeNesting& ImportReplay::nesting_at(ProcessId process, uint32_t thread, int64_t time_ns) {
  RangeNesting& nesting = nestings_.try_emplace(process, recording_).first->second;
  const auto has_ended = [&](const RangeNesting::Open& range) {
    return end_of(range.row) <= time_ns;
  };
  while (nesting.pop(thread, has_ended)) continue;
  while (nesting.is_follower(thread) && nesting.leader && nesting.pop(*nesting.leader, has_ended))
    continue;
  for (auto each = nesting.started().begin(); each != nesting.started().end();) {
    const auto& [id, range] = *each++;
    if (has_ended(range)) nesting.end(id);
  }
  return nesting;
}

// The leader is the process's first thread, or else the first that has a range.
void ImportReplay::guess_role(RangeNesting& nesting, const Range& range) {
  const bool is_first = range.process != 0 && processes_[range.process - 1].pid == range.thread;
  const Name* name = recording_.catalog().find_name(range.name);
  if (!is_first && nesting.leader != range.thread && name != nullptr &&
      is_autograd_range_name(name->text)) {
    nesting.set_follower(range.thread, true);
    nesting_at(range.process, range.thread, range.start_ns);
  } else if (is_first || !nesting.leader) {
    nesting.leader = range.thread;
  }
}

Range ImportReplay::open(Range range, bool is_started) {
  range.id = ++ranges_;
  if (range.end_thread == 0) range.end_thread = range.thread;
  RangeNesting::Open open{range};
  const uint32_t thread = open.row.thread = counted_thread(range.process, range.thread);
  RangeNesting& nesting = nesting_at(range.process, thread, range.start_ns);
  const size_t depth = nesting.depth(thread);
  if (depth == 0 && !nesting.is_follower(thread)) guess_role(nesting, open.row);
  const bool is_mark = (range.flags & Range::kMark) != 0;
  const bool is_too_deep = is_started ? nesting.started().size() == RangeNesting::kStartedInScope
                                      : depth == Scope::kDepthLimit;
  if (is_too_deep && !is_mark) recording_.count(LossStat::kRangesTooDeep);
  range.scope = is_mark || is_too_deep ? nesting.scope_of(thread)
                : is_started           ? nesting.start(open)
                                       : nesting.push(open);
  return range;
}

Call ImportReplay::place(Call call) {
  const uint32_t thread = counted_thread(call.process, call.thread);
  call.scope = nesting_at(call.process, thread, call.start_ns).scope_of(thread);
  Call launch = call;
  operations.add_to(launch);
  launch.flags = lost_.on_call(call);
  linker_.add(launch, launch.flags != 0);
  return call;
}

std::optional<int64_t> ImportReplay::link(Work& work) {
  const Linker::Launch* launch = linker_.link(work);
  lost_.on_work(work, launch);
  if (launch == nullptr) {
    if (work.process == 0 && processes_.size() == 1) work.process = 1;
    if (work.kind != WorkKind::kMigration) recording_.count(LossStat::kUnlinkedWork);
    return std::nullopt;
  }
  if (flag_if_early(work, *launch)) recording_.count(LossStat::kBeforeLaunch);
  return launch->start_ns;
}

LostLaunches::Lost ImportReplay::finish() {
  linker_.finish();
  return lost_.finish();
}

}  // namespace igt
