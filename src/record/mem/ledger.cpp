#include "record/mem/ledger.h"

#include <algorithm>

#include "base/error.h"

namespace igt {
namespace {

constexpr int64_t kByteLimit = int64_t{1} << 56;  // so that no sum overflows

}  // namespace

Ledger::Account& Ledger::change(const AllocationMessage& allocation, int sign) {
  Device& device = devices_[allocation.device];
  Account& account = device.accounts[{allocation.stack, allocation.memory}];
  if (std::exchange(account.peak, device.peak) != device.peak) account.at_peak = account.now;
  const int64_t bytes = sign * static_cast<int64_t>(allocation.bytes);
  account.now.bytes += bytes;
  account.now.count += sign * int64_t{allocation.count};
  if (counts_toward_peak(allocation.memory)) device.bytes += bytes;
  if (device.bytes > device.peak_bytes) {
    device.peak_bytes = device.bytes;
    device.peak_ns = allocation.time_ns;
    ++device.peak;
  }
  return account;
}

void Ledger::add(const AllocationMessage& message) {
  if (!can_leak(message.memory) || message.bytes > uint64_t{kByteLimit} ||
      message.device >= NameMessage::kIdLimit || message.stack >= StackMessage::kIdLimit ||
      devices_[message.device].bytes > kByteLimit || !live_.emplace(message.id, message).second) {
    throw Error("impossible allocation");
  }
  change(message, 1);
}

void Ledger::release(const ReleaseMessage& message) {
  const auto found = live_.find(message.id);
  if (found == live_.end()) return;  // its own message was lost, and counted
  const AllocationMessage& allocation = found->second;
  if (message.how == ReleaseMessage::kPool) {
    devices_[allocation.device].accounts[{allocation.stack, allocation.memory}].is_pool = true;
    return;
  }
  Account& account = change(allocation, -1);
  if (message.how == ReleaseMessage::kSwept) {
    account.swept.bytes += static_cast<int64_t>(allocation.bytes);
    account.swept.count += allocation.count;
  }
  live_.erase(found);
}

template <class AmountOf>
std::vector<Ledger::Held> Ledger::holders(const Device& device, AmountOf amount_of) {
  std::vector<Held> list;
  for (const auto& [key, account] : device.accounts) {
    const Amount amount = amount_of(account, key.second);
    if (amount.count == 0) continue;
    list.push_back({key.first, key.second, amount.bytes, amount.count, account.is_pool});
  }
  std::stable_sort(list.begin(), list.end(),
                   [](const Held& a, const Held& b) { return a.bytes > b.bytes; });
  return list;
}

Ledger::Usage Ledger::now(uint32_t device) const {
  const auto found = devices_.find(device);
  if (found == devices_.end()) return {device, 0, 0, {}};
  return {device, found->second.bytes, 0,
          holders(found->second, [](const Account& account, Memory memory) {
            return counts_toward_peak(memory) ? account.now : Amount();
          })};
}

std::vector<Ledger::Usage> Ledger::peaks() const {
  std::vector<Usage> list;
  for (const auto& [id, device] : devices_) {
    if (device.peak == 0) continue;
    const auto at_peak = [peak = device.peak](const Account& account, Memory memory) {
      if (!counts_toward_peak(memory)) return Amount();
      return account.peak == peak ? account.at_peak : account.now;
    };
    list.push_back({id, device.peak_bytes, device.peak_ns, holders(device, at_peak)});
  }
  return list;
}

std::vector<Ledger::Held> Ledger::left() const {
  std::vector<Held> list;
  for (const auto& [id, device] : devices_) {
    const auto more = holders(device, [](const Account& account, Memory) {
      return Amount{account.now.bytes + account.swept.bytes,
                    account.now.count + account.swept.count};
    });
    list.insert(list.end(), more.begin(), more.end());
  }
  return list;
}

}  // namespace igt
