#include "trace/import/relinker.h"

#include "base/strings.h"
#include "format/validate.h"

namespace igt {
namespace {

constexpr size_t kLaunchesKept = 1 << 20;
constexpr size_t kThreadLimit = 1 << 16;

bool is_of_autograd(std::string_view name) {
  return contains(name, "autograd::") || contains(name, "Backward");
}

}  // namespace

Relinker::Relinker(Recording& recording, const std::deque<Process>& processes, bool by_process)
    : recording_(recording), processes_(processes), by_process_(by_process) {}

Relinker::Thread& Relinker::thread_of(uint32_t process, uint32_t id) {
  const uint64_t key = uint64_t{process} << 32 | id;
  const auto known = threads_.find(key);
  return known != threads_.end() ? known->second
                                 : threads_[threads_.size() < kThreadLimit ? key : 0];
}

// Ranges may end out of order, which changes the scopes of those above.
uint32_t Relinker::scope_at(Thread& thread, uint32_t process, int64_t time_ns) {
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
  return thread.base = inherits ? scope_at(*waiting, process, time_ns) : 0;
}

Range Relinker::open(Range range) {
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
  if (thread.stack.size() == Scope::kDepthLimit) {
    recording_.count(Counter::kRangesTooDeep);
    return range;
  }
  range.scope = recording_.scope_id(parent, range.name, range.domain);
  thread.stack.push_back({end_of(range), range.name, range.domain, range.scope});
  return range;
}

// Correlations count up, so the latest calls have a slot each.
Relinker::Launch& Relinker::slot_of(uint32_t process, uint32_t correlation) {
  if (launches_.empty()) launches_.resize(kLaunchesKept);
  return launches_[(correlation + (by_process_ ? process * 0x9E3779B1U : 0)) % kLaunchesKept];
}

Call Relinker::place(Call call) {
  call.scope = scope_at(thread_of(call.process, call.thread), call.process, call.start_ns);
  if (call.correlation != 0) {
    slot_of(call.process, call.correlation) = {call.start_ns, call.correlation, call.process,
                                               call.scope};
  }
  return call;
}

void Relinker::link(Work& work) {
  const Launch& launch = slot_of(work.process, work.correlation);
  if (work.correlation == 0 || launch.correlation != work.correlation ||
      (by_process_ && launch.process != work.process)) {
    if (work.process == 0 && processes_.size() == 1) work.process = 1;
    if (work.kind != WorkKind::kMigration) recording_.count(Counter::kUnlinkedWork);
    return;
  }
  work.process = launch.process;
  work.scope = launch.scope;
  if (!work.timed() || work.start_ns >= launch.start_ns) return;
  work.flags |= Work::kBeforeLaunch;
  recording_.count(Counter::kBeforeLaunch);
}

}  // namespace igt
