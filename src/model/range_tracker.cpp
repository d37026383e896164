#include "model/range_tracker.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace igt {
namespace {

// Past these the oldest range is ended as unclosed, so a program that never pops costs no memory.
constexpr size_t kPushedCap = 4096;
constexpr size_t kStartedCap = 1 << 16;

constexpr size_t kStartedInScope = 64;
constexpr size_t kIdleThreadsKept = 256;

}  // namespace

uint32_t RangeTracker::label_id(std::string_view text) {
  return text.empty() ? 0 : recording_.name_id(Recording::NameKind::kLabel, text);
}

void RangeTracker::on_event(const RangeMessage& event, std::string_view domain,
                            std::string_view name) {
  const uint32_t domain_id = label_id(domain);
  const auto name_id = [&] { return label_id(name.empty() ? "(unnamed)" : name); };
  switch (event.action) {
    case RangeAction::kPush: push(event, domain_id, name_id()); break;
    case RangeAction::kPop: pop(event, domain_id); break;
    case RangeAction::kStart: start(event, domain_id, name_id()); break;
    case RangeAction::kEnd: end(event); break;
    case RangeAction::kMark:
      if (event.collecting != 0) {
        recording_.add(Range{event.time_ns, 0, ++last_id_, name_id(), domain_id, process_,
                             event.thread, event.thread, scope_of(event.thread), Range::kMark});
      }
      break;
    default: recording_.count(Counter::kBadRecords);
  }
}

void RangeTracker::on_thread_name(uint32_t thread, std::string_view name) {
  if (starts_with(name, "pt_autograd_")) {
    autograd_threads_.insert(thread);
  } else {
    autograd_threads_.erase(thread);
  }
}

uint32_t RangeTracker::on_call(const Call& call) {
  if ((call.flags & (Call::kListed | Call::kKeepWork)) != 0) ++calls_;
  if (call.category == Category::kLaunch && call.thread != last_launcher_ &&
      autograd_threads_.count(call.thread) == 0) {
    last_launcher_ = call.thread;
  }
  return scope_of(call.thread);
}

RangeTracker::Open RangeTracker::open(const RangeMessage& event, uint32_t domain, uint32_t name) {
  const uint32_t around = scope_of(event.thread);
  ++open_count_;
  return {Range{event.time_ns, 0, ++last_id_, name, domain, process_, event.thread, 0,
                recording_.scope_id(around, name, domain), 0},
          event.id, around, event.collecting != 0, calls_};
}

void RangeTracker::push(const RangeMessage& event, uint32_t domain, uint32_t name) {
  const Open range = open(event, domain, name);
  Thread& thread = threads_[event.thread];
  thread.stack.push_back(range);
  thread.scope = range.row.scope;
  if (thread.stack.size() == 1) thread.version = 0;  // it may not have been kept up to date
  if (thread.stack.size() > kPushedCap) {
    close(thread.stack.front(), event.time_ns, nullptr);
    thread.stack.pop_front();
  }
}

void RangeTracker::pop(const RangeMessage& event, uint32_t domain) {
  Thread& thread = threads_[event.thread];
  // Each domain nests on its own.
  const auto found = std::find_if(
      thread.stack.rbegin(), thread.stack.rend(),
      [&](const Open& each) { return each.key == event.id && each.row.domain == domain; });
  if (found == thread.stack.rend()) {
    recording_.count(Counter::kUnmatchedPops);
  } else {
    close(*found, event.time_ns, &event);
    thread.scope = found->scope_before;
    if (found != thread.stack.rbegin() || !started_.empty()) thread.version = 0;
    thread.stack.erase(std::next(found).base());
  }
  if (thread.stack.empty() && threads_.size() > kIdleThreadsKept) threads_.erase(event.thread);
}

void RangeTracker::start(const RangeMessage& event, uint32_t domain, uint32_t name) {
  const Open range = open(event, domain, name);
  started_.emplace(range.row.id, range);
  started_ids_[event.id] = range.row.id;
  ++version_;
  if (started_.size() > kStartedInScope) recording_.count(Counter::kRangesTooDeep);
  if (started_.size() > kStartedCap) {
    const Open oldest = started_.extract(started_.begin()).mapped();
    started_ids_.erase(oldest.key);
    close(oldest, event.time_ns, nullptr);
  }
}

void RangeTracker::end(const RangeMessage& event) {
  const auto id = started_ids_.extract(event.id);
  const auto range = started_.extract(id ? id.mapped() : 0);
  if (!range) return recording_.count(Counter::kUnmatchedPops);
  close(range.mapped(), event.time_ns, &event);
  ++version_;
}

bool RangeTracker::was_collected(const Open& range) const {
  return range.collecting || calls_ != range.calls_before;
}

void RangeTracker::close(const Open& range, int64_t time_ns, const RangeMessage* event) {
  --open_count_;
  if (!was_collected(range) && (event == nullptr || event->collecting == 0)) return;
  Range row = range.row;
  row.duration_ns = std::clamp<int64_t>(time_ns - row.start_ns, 0, kDurationLimitNs - 1);
  if (event != nullptr) {
    row.end_thread = event->thread;
  } else {
    row.flags = Range::kUnclosed;
    recording_.count(Counter::kUnclosedRanges);
  }
  recording_.add(row);
}

uint32_t RangeTracker::scope_of(uint32_t id) {
  if (open_count_ == 0) return 0;
  const bool inherits =
      last_launcher_ != 0 && id != last_launcher_ && autograd_threads_.count(id) != 0;
  const uint32_t inherited = inherits ? scope_of(last_launcher_) : 0;
  const bool keep = threads_.size() < kIdleThreadsKept || threads_.count(id) != 0;
  if (!keep) passing_.version = 0;
  Thread& thread = keep ? threads_[id] : passing_;
  if (thread.version != version_ || thread.inherited != inherited) {
    thread.inherited = inherited;
    rebuild(thread, !inherits);
  }
  return thread.scope;
}

// Nests the thread's own ranges and the started ones in the order they opened.
void RangeTracker::rebuild(Thread& thread, bool with_started) {
  thread.scope = thread.inherited;
  thread.version = version_;
  const auto enter = [&](const Open& range) {
    thread.scope = recording_.scope_id(thread.scope, range.row.name, range.row.domain);
  };
  auto started = started_.begin();
  size_t room = with_started ? kStartedInScope : 0;
  const auto enter_started_before = [&](uint64_t id) {
    for (; room > 0 && started != started_.end() && started->first < id; ++started, --room) {
      enter(started->second);
    }
  };
  for (Open& range : thread.stack) {
    enter_started_before(range.row.id);
    range.scope_before = thread.scope;
    enter(range);
  }
  enter_started_before(UINT64_MAX);
}

void RangeTracker::finish(int64_t time_ns) {
  for (const auto& [id, thread] : std::exchange(threads_, {})) {
    for (const Open& range : thread.stack) close(range, time_ns, nullptr);
  }
  for (const auto& [id, range] : std::exchange(started_, {})) close(range, time_ns, nullptr);
}

void RangeTracker::append_open_ranges(std::vector<OpenRange>& ranges) const {
  const auto append = [&](const Open& range) {
    if (was_collected(range)) ranges.push_back({range.row});
  };
  for (const auto& [id, thread] : threads_) {
    std::for_each(thread.stack.begin(), thread.stack.end(), append);
  }
  for (const auto& [id, range] : started_) append(range);
}

}  // namespace igt
