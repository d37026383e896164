#include "model/linker.h"

#include <new>

#include "base/clock.h"

namespace igt {
namespace {

constexpr size_t kOlderCap = 1 << 20;
constexpr int64_t kPatienceNs = 10 * kSecond;  // with a call that may have no more work to come

uint64_t key_of(uint32_t correlation, uint32_t space) {
  return uint64_t{space} << 32 | correlation;
}

bool may_get_work(const Linker::Launch& launch) {
  return !launch.claimed || (launch.flags & Call::kManyWorks) != 0;
}

}  // namespace

void Linker::add(const Call& call, bool starts_work) {
  if (call.correlation == 0) return;
  if (!recent_) recent_.reset(static_cast<Launch*>(std::calloc(slots_, sizeof(Launch))));
  if (!recent_) throw std::bad_alloc();
  const uint32_t space = space_of(call);
  Launch& slot = slot_of(call.correlation, space);
  if (slot.correlation == call.correlation && slot.space == space) {
    // A driver's call inside the runtime's has the same correlation.
    if (slot.owes_work()) --unclaimed_;
  } else if (slot.correlation != 0 && may_get_work(slot)) {
    keep_longer(slot, call.start_ns);
  }
  slot = {call.start_ns, call.correlation, space,      call.process, call.scope,
          call.stack,    call.operation,   call.opens, call.flags,   !starts_work};
  if (slot.owes_work()) ++unclaimed_;
}

void Linker::keep_longer(const Launch& launch, int64_t time_ns) {
  for (; !older_order_.empty(); older_order_.pop_front()) {
    const auto oldest = older_.find(older_order_.front());
    if (oldest == older_.end()) continue;
    const bool owes_work = oldest->second.owes_work();
    const bool stale = !owes_work && time_ns - oldest->second.start_ns > kPatienceNs;
    if (!stale && older_order_.size() < kOlderCap) break;
    if (owes_work && on_unanswered) on_unanswered(oldest->second);
    older_.erase(oldest);
  }
  older_order_.push_back(key_of(launch.correlation, launch.space));
  older_[older_order_.back()] = launch;
}

const Linker::Launch* Linker::find(uint32_t correlation, Api api) const {
  if (!recent_ || correlation == 0) return nullptr;
  const uint32_t space = traits_of(api).id_space;
  const Launch& launch = slot_of(correlation, space);
  return launch.correlation == correlation && launch.space == space ? &launch : nullptr;
}

const Linker::Launch* Linker::link(Work& work) {
  if (!recent_ || work.correlation == 0) return nullptr;
  const uint32_t space = space_of(work);
  Launch* launch = &slot_of(work.correlation, space);
  auto older = older_.end();
  if (launch->correlation != work.correlation || launch->space != space) {
    older = older_.find(key_of(work.correlation, space));
    if (older == older_.end()) return nullptr;
    launch = &older->second;
  }
  claimed_ = *launch;
  if (launch->owes_work()) --unclaimed_;
  launch->claimed = true;
  launch->opens = 0;
  if (older != older_.end() && !may_get_work(*launch)) older_.erase(older);
  work.process = claimed_.process;
  work.scope = claimed_.scope;
  work.stack = claimed_.stack;
  if (work.operation == 0) {
    work.operation = claimed_.operation;
    work.opens = claimed_.opens;
  }
  return &claimed_;
}

void Linker::finish() const {
  if (unclaimed_ == 0) return;
  for (size_t i = 0; recent_ && i < slots_; ++i) {
    if (recent_[i].owes_work()) on_unanswered(recent_[i]);
  }
  for (const auto& [key, launch] : older_) {
    if (launch.owes_work()) on_unanswered(launch);
  }
}

}  // namespace igt
