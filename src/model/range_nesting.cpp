#include "model/range_nesting.h"

namespace igt {
namespace {

constexpr size_t kIdleThreadsKept = 256;

}  // namespace

void RangeNesting::place(Open& range) {
  range.scope_before = scope_of(range.row.thread);
  range.row.scope = recording_.scope_id(range.scope_before, range.row.name, range.row.domain);
  ++open_count_;
}

ScopeId RangeNesting::push(Open range) {
  place(range);
  Thread& thread = threads_[range.row.thread];
  thread.stack.push_back(range);
  thread.scope = range.row.scope;
  if (thread.stack.size() == 1) thread.version = 0;  // it may not have been kept up to date
  return range.row.scope;
}

ScopeId RangeNesting::start(Open range) {
  place(range);
  started_.emplace(range.row.id, range);
  ++version_;
  if (started_.size() > kStartedInScope) recording_.count(LossStat::kRangesTooDeep);
  return range.row.scope;
}

RangeNesting::Open RangeNesting::remove(Threads::iterator own, size_t index) {
  Thread& thread = own->second;
  const Open range = thread.stack[index];
  if (index + 1 == thread.stack.size()) {
    thread.scope = range.scope_before;
    if (!started_.empty()) thread.version = 0;
  } else if (index > 0 || thread.stack.size() <= Scope::kDepthLimit) {
    // The outermost of a stack that is deeper than any scope goes without the cost of a rebuild.
    thread.version = 0;
  }
  thread.stack.erase(thread.stack.begin() + static_cast<ptrdiff_t>(index));
  --open_count_;
  if (thread.stack.empty() && threads_.size() > kIdleThreadsKept) threads_.erase(own);
  return range;
}

std::optional<RangeNesting::Open> RangeNesting::end(uint64_t id) {
  const auto range = started_.extract(id);
  if (!range) return std::nullopt;
  --open_count_;
  ++version_;
  return range.mapped();
}

size_t RangeNesting::depth(uint32_t thread) const {
  const auto own = threads_.find(thread);
  return own != threads_.end() ? own->second.stack.size() : 0;
}

void RangeNesting::set_follower(uint32_t thread, bool follows) {
  follows ? void(followers_.insert(thread)) : void(followers_.erase(thread));
}

ScopeId RangeNesting::scope_of(uint32_t id) {
  if (open_count_ == 0) return 0;
  const bool inherits = leader && id != *leader && is_follower(id);
  const ScopeId inherited = inherits ? scope_of(*leader) : ScopeId();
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
void RangeNesting::rebuild(Thread& thread, bool with_started) {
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

void RangeNesting::clear() {
  threads_.clear();
  started_.clear();
  open_count_ = 0;
}

}  // namespace igt
