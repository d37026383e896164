#include "collect/check/checker.h"

#include "base/clock.h"
#include "base/demangle.h"
#include "base/strings.h"
#include "collect/check/blame.h"
#include "format/session_variables.h"

namespace igt::mem {
namespace {

MemoryEvent event_of(const Allocation& allocation, MemoryAction action) {
  MemoryEvent event;
  event.start_ns = now_ns();
  event.bytes = static_cast<int64_t>(std::min<uint64_t>(allocation.bytes, INT64_MAX));
  event.address = allocation.address < kNoAddress ? allocation.address : 0;
  event.action = action;
  event.memory = allocation.is_graphs_own ? Memory::kPooled : allocation.memory;
  event.site = allocation.stack;
  event.allocation = allocation.id;
  event.count = 1;
  event.allocator = allocation.holder;
  return event;
}

}  // namespace

thread_local bool in_allocator = false;
thread_local uint64_t faults_of_this_thread = 0;

Checker::Checker(Stream& owner)
    : stream(owner), settings(owner.settings.mem), stacks(owner.ring, owner.settings.stacks) {
  registry_.on_release = [this](const Allocation& allocation, MemoryAction how) {
    announce_release(allocation, how);
  };
  const std::string expression = environment_value(kKernelVariable);
  if (!expression.empty()) kernels_.emplace(expression);
}

void Checker::announce(Allocation& allocation, uint32_t device) {
  allocation.stack = stacks.here(true);
  if (!can_leak(allocation.memory)) return;
  allocation.id = ++last_id_;
  allocation.holder = device;
  stream.ring.write(Message::kMemoryEvent, event_of(allocation, MemoryAction::kAllocate));
}

void Checker::announce_of_graph(Allocation& allocation, uint32_t device) {
  allocation.id = ++last_id_;
  allocation.holder = device;
  stream.ring.write(Message::kMemoryEvent, event_of(allocation, MemoryAction::kAllocate));
  announce_release(allocation, MemoryAction::kPool);
}

void Checker::announce_release(const Allocation& allocation, MemoryAction how) {
  if (allocation.id != 0) stream.ring.write(Message::kMemoryEvent, event_of(allocation, how));
}

void Checker::announce_sum(Memory memory, uint64_t bytes, uint32_t count, uint32_t stack) {
  MemoryEvent event = event_of({0, bytes, 0, 0, memory, stack}, MemoryAction::kAllocate);
  event.allocation = ++last_id_;
  event.count = count;
  stream.ring.write(Message::kMemoryEvent, event);
}

void Checker::announce_failure(uint64_t bytes, uint32_t device, std::string_view error,
                               Memory memory) {
  MemoryEvent event =
      event_of({0, bytes, 0, 0, memory, stacks.here(true), 0, device}, MemoryAction::kFail);
  event.error = stream.name_id(error);
  stream.ring.write(Message::kMemoryEvent, event);
}

void Checker::report(MemoryError fault, std::string_view kernel, std::string_view call) {
  kernel = kernel.substr(0, kTextLimit);
  if (fault.start_ns == 0) fault.start_ns = now_ns();
  fault.kernel_bytes = static_cast<uint32_t>(kernel.size());
  stream.ring.write(Message::kMemoryError, fault, kernel, call);
}

void Checker::report_call(FaultKind kind, const char* call, const AllocationFacts& allocation,
                          uint64_t address, uint64_t bytes) {
  MemoryError fault;
  fault.kind = kind;
  fault.flags = address != 0 ? MemoryError::kHasAddress : 0;
  fault.address = address;
  fault.bytes = bytes;
  fault.host_stack = stacks.here();
  fault.allocation = allocation;
  ++faults_of_this_thread;
  report(fault, {}, call);
}

std::optional<Allocation> Checker::check_range(const char* call, uint64_t address, uint64_t bytes,
                                               FaultKind overrun) {
  if (bytes == 0 || in_allocator) return std::nullopt;
  Allocation found;
  {
    const auto all = registry();
    const Allocation* outer = all->outer_at(address);
    const Allocation* inner = all->at(address);
    if (inner == nullptr || !can_leak(inner->memory)) return std::nullopt;
    // A pool may be copied or cleared whole, and before its blocks are handed out.
    const bool whole = outer != nullptr && outer->address == address && outer->bytes == bytes;
    found = whole ? *outer : *inner;
    if (found.died == 0 && found.holds(address, bytes)) {
      if (whole || !found.is_pool || found.in_graph) return std::nullopt;
      const auto last = target_of(*all, address, kNow);
      if (!last || last->died == 0 || !last->holds(address, bytes)) return std::nullopt;
      found = *last;
    }
  }
  report_call(found.died != 0 ? FaultKind::kUseAfterFree : overrun, call, found.facts_at(kNow),
              address, bytes);
  return found;
}

void Checker::report_bad_free(const char* call, uint64_t address) {
  const Blame found = blame(*registry(), {address, 1, kNow, {address}}, settings.red_zone_bytes);
  const AllocationFacts& near = found.allocation;
  const bool again = near.freed != 0 && near.address == address;
  report_call(again ? FaultKind::kDoubleFree : FaultKind::kInvalidFree, call,
              found.is_certain ? near : AllocationFacts(), address);
}

void Checker::say_once(UncheckedMessage message, const std::string& text) {
  const std::lock_guard lock(said_mutex_);
  if (said_.insert(text).second) stream.ring.write(Message::kUnchecked, message, text);
}

void Checker::unchecked(const std::string& what) { say_once({0}, what); }
void Checker::withhold_verdict(const std::string& why) { say_once({1}, why); }

bool Checker::selects(const std::string& kernel_symbol) const {
  return !kernels_ || kernels_->found_in(readable_name(kernel_symbol));
}

void Checker::count_launch(bool checked, int64_t count) {
  stream.ring.write(Message::kActivity, ActivityMessage{checked ? count : 0, checked ? 0 : count});
}

void Checker::count_unchecked_launches(int64_t count) {
  stream.ring.write(Message::kActivity, ActivityMessage{0, 0, count});
}

}  // namespace igt::mem
