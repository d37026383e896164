#include "model/linker.h"

#include <new>

#include "base/clock.h"

namespace igt {
namespace {

constexpr size_t kRecentSlots = 1 << 17;
constexpr size_t kOlderCap = 1 << 20;
constexpr int64_t kPatienceNs = 10 * kSecond;  // with a call that may have no more work to come

bool owes_work(const Linker::Launch& launch) {
  return !launch.claimed && (launch.flags & Call::kExpectsWork) != 0;
}

bool may_get_work(const Linker::Launch& launch) {
  return !launch.claimed || (launch.flags & Call::kManyWorks) != 0;
}

}  // namespace

void Linker::add(const Call& call) {
  if (call.correlation == 0) return;
  if (!recent_) recent_.reset(static_cast<Launch*>(std::calloc(kRecentSlots, sizeof(Launch))));
  if (!recent_) throw std::bad_alloc();
  Launch& slot = recent_[call.correlation % kRecentSlots];
  if (slot.correlation != 0 && may_get_work(slot)) keep_longer(slot, call.start_ns);
  slot = {call.start_ns, call.correlation, call.scope, call.stack, call.flags, false};
  if (owes_work(slot)) ++unclaimed_;
}

void Linker::keep_longer(const Launch& launch, int64_t time_ns) {
  for (; !older_order_.empty(); older_order_.pop_front()) {
    const auto oldest = older_.find(older_order_.front());
    if (oldest == older_.end()) continue;
    const bool stale =
        !owes_work(oldest->second) && time_ns - oldest->second.start_ns > kPatienceNs;
    if (!stale && older_order_.size() < kOlderCap) break;
    older_.erase(oldest);
  }
  older_[launch.correlation] = launch;
  older_order_.push_back(launch.correlation);
}

const Linker::Launch* Linker::find(uint32_t correlation) const {
  const Launch* launch = recent_ ? &recent_[correlation % kRecentSlots] : nullptr;
  return launch != nullptr && correlation != 0 && launch->correlation == correlation ? launch
                                                                                     : nullptr;
}

const Linker::Launch* Linker::claim(uint32_t correlation) {
  if (!recent_ || correlation == 0) return nullptr;
  Launch* launch = &recent_[correlation % kRecentSlots];
  auto older = older_.end();
  if (launch->correlation != correlation) {
    older = older_.find(correlation);
    if (older == older_.end()) return nullptr;
    launch = &older->second;
  }
  if (owes_work(*launch)) --unclaimed_;
  launch->claimed = true;
  claimed_ = *launch;
  if (older != older_.end() && !may_get_work(*launch)) older_.erase(older);
  return &claimed_;
}

}  // namespace igt
