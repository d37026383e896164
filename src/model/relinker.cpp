#include "model/relinker.h"

#include "base/strings.h"
#include "format/validate.h"

namespace igt {
namespace {

constexpr size_t kStartedKept = 64;
constexpr size_t kThreadLimit = 1 << 16;

bool is_of_autograd(std::string_view name) {
  return contains(name, "autograd::") || contains(name, "Backward");
}

}  // namespace

Relinker::Relinker(Recording& recording, const std::deque<Process>& processes, bool by_process)
    : recording_(recording), processes_(processes), launches_(recording.catalog(), by_process) {}

Relinker::Thread& Relinker::thread_of(uint32_t process, uint32_t id) {
  const uint64_t key = uint64_t{process} << 32 | id;
  const auto known = threads_.find(key);
  return known != threads_.end() ? known->second
                                 : threads_[threads_.size() < kThreadLimit ? key : 0];
}

// Ranges may end out of order, which changes the scopes of those above.
uint32_t Relinker::pushed_scope_at(Thread& thread, uint32_t process, int64_t time_ns) {
  auto& stack = thread.stack;
  size_t kept = 0;
  for (size_t i = 0; i < stack.size(); ++i) {
    Open range = stack[i];
    if (range.end_ns <= time_ns) continue;
    if (kept != i) {
      range.scope = recording_.scope_id(kept > 0 ? stack[kept - 1].scope : thread.base, range.name,
                                        range.domain);
    }
    stack[kept++] = range;
  }
  stack.resize(kept);
  if (kept > 0) return stack.back().scope;
  // PyTorch's autograd threads count as the thread that waits for them.
  Thread* waiting = thread.is_autograd ? main_threads_[process] : nullptr;
  const bool inherits = waiting != nullptr && waiting != &thread && !waiting->is_autograd;
  return thread.base = inherits ? pushed_scope_at(*waiting, process, time_ns) : 0;
}

// Nests the thread's own ranges and the started ones in the order they opened.
uint32_t Relinker::scope_at(Thread& thread, uint32_t process, int64_t time_ns) {
  const uint32_t pushed = pushed_scope_at(thread, process, time_ns);
  const auto known = started_.find(process);
  if (known == started_.end()) return pushed;
  std::vector<Open>& started = known->second;
  started.erase(std::remove_if(started.begin(), started.end(),
                               [&](const Open& range) { return range.end_ns <= time_ns; }),
                started.end());
  if (started.empty()) return pushed;
  std::vector<Open> all;
  std::merge(started.begin(), started.end(), thread.stack.begin(), thread.stack.end(),
             std::back_inserter(all), [](const Open& a, const Open& b) { return a.id < b.id; });
  uint32_t scope = thread.base;
  for (const Open& range : all) scope = recording_.scope_id(scope, range.name, range.domain);
  return scope;
}

Range Relinker::open(Range range, bool is_started) {
  Thread& thread = thread_of(range.process, range.thread);
  uint32_t parent = scope_at(thread, range.process, range.start_ns);
  if (thread.stack.empty() && !thread.is_autograd) {
    Thread*& main = main_threads_[range.process];
    const bool is_first = range.process != 0 && processes_[range.process - 1].pid == range.thread;
    const Name* name = recording_.catalog().find_name(range.name);
    if (!is_first && main != &thread && name != nullptr && is_of_autograd(name->text)) {
      thread.is_autograd = true;
      parent = scope_at(thread, range.process, range.start_ns);
    } else if (is_first || main == nullptr) {
      main = &thread;
    }
  }
  range.id = ++ranges_;
  range.scope = parent;
  if (range.end_thread == 0) range.end_thread = range.thread;
  if ((range.flags & Range::kMark) != 0) return range;
  std::vector<Open>& open = is_started ? started_[range.process] : thread.stack;
  if (open.size() == (is_started ? kStartedKept : Scope::kDepthLimit)) {
    recording_.count(Counter::kRangesTooDeep);
    return range;
  }
  range.scope = recording_.scope_id(parent, range.name, range.domain);
  const uint32_t pushed_parent = thread.stack.empty() ? thread.base : thread.stack.back().scope;
  open.push_back({end_of(range), range.id, range.name, range.domain,
                  is_started || pushed_parent == parent
                      ? range.scope
                      : recording_.scope_id(pushed_parent, range.name, range.domain)});
  return range;
}

Call Relinker::place(Call call) {
  call.scope = scope_at(thread_of(call.process, call.thread), call.process, call.start_ns);
  launches_.add(call);
  return call;
}

std::optional<int64_t> Relinker::link(Work& work) {
  const LaunchTable::Launch* launch = launches_.take_for(work);
  if (launch == nullptr) {
    if (work.process == 0 && processes_.size() == 1) work.process = 1;
    if (work.kind != WorkKind::kMigration) recording_.count(Counter::kUnlinkedWork);
    return std::nullopt;
  }
  work.process = launch->process;
  work.scope = launch->scope;
  if (work.timed() && work.start_ns < launch->start_ns) {
    work.flags |= Work::kBeforeLaunch;
    recording_.count(Counter::kBeforeLaunch);
  }
  return launch->start_ns;
}

}  // namespace igt
