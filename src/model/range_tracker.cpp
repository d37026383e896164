#include "model/range_tracker.h"

#include <algorithm>
#include <utility>

#include "stacks/autograd.h"

namespace igt {
namespace {

// Past these the oldest range is ended as unclosed, so a program that never pops costs no memory.
constexpr size_t kPushedCap = 4096;
constexpr size_t kStartedCap = 1 << 16;

// Some releases of NCCL never pop these, and the first would then own all of the program's work.
bool is_left_open(std::string_view domain, std::string_view name) {
  return domain == "NCCL" && (starts_with(name, "ncclCommInit") || name == "ncclCommFinalize");
}

}  // namespace

NameId RangeTracker::label_id(std::string_view text) {
  return text.empty() ? NameId() : recording_.name_id(Recording::NameKind::kLabel, text);
}

void RangeTracker::on_event(const RangeMessage& event, std::string_view domain,
                            std::string_view name) {
  const uint32_t domain_id = label_id(domain);
  const auto name_id = [&] { return label_id(name.empty() ? "(unnamed)" : name); };
  switch (event.action) {
    case RangeAction::kPush:
      is_left_open(domain, name) ? push_apart(event, domain_id, name_id())
                                 : push(event, domain_id, name_id());
      break;
    case RangeAction::kPop: pop(event, domain_id); break;
    case RangeAction::kStart: start(event, domain_id, name_id()); break;
    case RangeAction::kEnd: {
      const auto id = started_ids_.extract(event.id);
      close_if_open(nesting_.end(id ? id.mapped() : 0), event);
      break;
    }
    case RangeAction::kMark:
      if (event.collecting != 0) {
        recording_.add(Range{event.time_ns, 0, ++last_id_, name_id(), domain_id, process_,
                             event.thread, event.thread, nesting_.scope_of(event.thread),
                             Range::kMark});
      }
      break;
    default: recording_.count(LossStat::kBadRecords);
  }
}

void RangeTracker::on_thread_name(uint32_t thread, std::string_view name) {
  nesting_.set_follower(thread, is_autograd_thread_name(name));
}

// The thread that launched last is the one that a follower works for.
ScopeId RangeTracker::on_call(const Call& call) {
  if ((call.flags & (Call::kListed | Call::kKeepWork)) != 0) ++calls_;
  if (call.category == Category::kLaunch && call.thread != nesting_.leader &&
      !nesting_.is_follower(call.thread))
    nesting_.leader = call.thread;
  return nesting_.scope_of(call.thread);
}

RangeTracker::Open RangeTracker::open(const RangeMessage& event, NameId domain, NameId name) {
  return {Range{event.time_ns, 0, ++last_id_, name, domain, process_, event.thread, 0, 0, 0},
          event.id, event.collecting != 0, calls_};
}

void RangeTracker::push(const RangeMessage& event, NameId domain, NameId name) {
  nesting_.push(open(event, domain, name));
  if (nesting_.depth(event.thread) > kPushedCap)
    close(nesting_.pop_outermost(event.thread), event.time_ns, nullptr);
}

// Each domain nests on its own.
void RangeTracker::pop(const RangeMessage& event, NameId domain) {
  const auto matches = [&](const Open& each) {
    return each.key == event.id && each.row.domain == domain;
  };
  std::optional<Open> range = nesting_.pop(event.thread, matches);
  if (const auto own = apart_.find(event.thread);
      !range && own != apart_.end() && matches(own->second))
    range = apart_.extract(own).mapped();
  close_if_open(range, event);
}

void RangeTracker::push_apart(const RangeMessage& event, NameId domain, NameId name) {
  if (const auto earlier = apart_.extract(event.thread)) add_as_mark(earlier.mapped());
  Open range = open(event, domain, name);
  range.row.scope = nesting_.scope_of(event.thread);
  apart_.size() < kPushedCap ? void(apart_.emplace(event.thread, range)) : add_as_mark(range);
}

void RangeTracker::add_as_mark(const Open& range) {
  Range mark = range.row;
  mark.end_thread = mark.thread;
  mark.flags = Range::kMark;
  if (range.collecting) recording_.add(mark);
}

void RangeTracker::start(const RangeMessage& event, NameId domain, NameId name) {
  nesting_.start(open(event, domain, name));
  started_ids_[event.id] = last_id_;
  if (nesting_.started().size() > kStartedCap) {
    const Open oldest = *nesting_.end(nesting_.started().begin()->first);
    started_ids_.erase(oldest.key);
    close(oldest, event.time_ns, nullptr);
  }
}

void RangeTracker::close_if_open(const std::optional<Open>& range, const RangeMessage& event) {
  range ? close(*range, event.time_ns, &event) : recording_.count(LossStat::kUnmatchedPops);
}

bool RangeTracker::was_collected(const Open& range) const {
  return range.collecting || calls_ != range.calls_before;
}

void RangeTracker::close(const Open& range, int64_t time_ns, const RangeMessage* event) {
  if (!was_collected(range) && (event == nullptr || event->collecting == 0)) return;
  Range row = range.row;
  row.duration_ns = std::clamp<int64_t>(time_ns - row.start_ns, 0, kDurationLimitNs - 1);
  if (event != nullptr) {
    row.end_thread = event->thread;
  } else {
    row.flags = Range::kUnclosed;
    recording_.count(LossStat::kUnclosedRanges);
  }
  recording_.add(row);
}

void RangeTracker::finish(int64_t time_ns) {
  nesting_.for_each([&](const Open& range) { close(range, time_ns, nullptr); });
  nesting_.clear();
  for (const auto& [thread, range] : std::exchange(apart_, {})) add_as_mark(range);
}

void RangeTracker::append_open_ranges(std::vector<OpenRange>& ranges) const {
  nesting_.for_each([&](const Open& range) {
    if (was_collected(range)) ranges.push_back({range.row});
  });
}

}  // namespace igt
