#include "analysis/mem/ledger.h"
#include <algorithm>
#include <utility>
#include "base/saturate.h"

namespace igt {

namespace {

// The contexts of what the virtual memory API makes, and of what the driver reports being mapped.
constexpr uint32_t kUnbound = 0, kEveryContext = UINT32_MAX;

constexpr uint64_t kFirstChunk = uint64_t{1} << 63;

}  // namespace

MemoryLedger::Place MemoryLedger::place_of(const MemoryEvent& event) const {
  return {sums_ == Sums::kByProcess ? event.process : ProcessId(), event.allocator, event.device};
}

// The driver backs what graphs allocate with chunks that have no address, so each gets a number.
uint64_t MemoryLedger::key_of(const MemoryEvent& event) {
  if (event.allocation != 0) return event.allocation;
  if (event.address != 0 || event.context != kEveryContext) return event.address;
  std::vector<uint64_t>& alike = chunks_[{event.process, event.device, event.bytes}];
  if (event.action == MemoryAction::kAllocate) {
    if (live_.size() < capacity_) alike.push_back(kFirstChunk + chunks_made_++);
    return kFirstChunk + chunks_made_ - 1;
  }
  const uint64_t last = alike.empty() ? 0 : alike.back();
  if (!alike.empty()) alike.pop_back();
  return last;
}

// The virtual memory API's blocks count when they are made, however often they are mapped.
bool MemoryLedger::is_mapping(const MemoryEvent& event, uint64_t key) const {
  return event.context == kEveryContext && key < kFirstChunk &&
         unbound_.count({event.process, event.bytes}) != 0;
}

MemoryLedger::Account& MemoryLedger::change(const Block& block, int sign) {
  Holdings& holdings = places_[block.place];
  Account& account = holdings.accounts[{block.site, block.memory}];
  if (std::exchange(account.peak, holdings.peak) != holdings.peak) account.at_peak = account.now;
  add_to(account.now.bytes, sign * block.bytes);
  account.now.count += sign * int64_t{block.count};
  if (sign > 0) holdings.allocations += block.count;
  if (!counts_toward_peak(block.memory)) return account;
  add_to(holdings.bytes, sign * block.bytes);
  if (holdings.bytes > holdings.peak_bytes) {
    holdings.peak_bytes = holdings.bytes;
    holdings.peak_ns = time_ns_;
    ++holdings.peak;
  }
  if (on_change) on_change({block.place, block.site, time_ns_, sign * block.bytes, holdings.bytes});
  return account;
}

int64_t MemoryLedger::bytes_of_site(const MemoryEvent& event) const {
  const auto place = places_.find(place_of(event));
  if (place == places_.end()) return 0;
  const auto account = place->second.accounts.find({event.site, event.memory});
  return account != place->second.accounts.end() ? account->second.now.bytes : 0;
}

void MemoryLedger::allocate(const MemoryEvent& event, uint64_t key) {
  if (live_.size() == capacity_) return void(has_left_out_ = true);
  const Block block{place_of(event), event.context, event.site,           std::max(event.count, 1U),
                    event.bytes,     event.memory,  event.allocation != 0};
  live_[{event.process, key}] = block;
  if (!block.is_numbered) {
    by_context_.insert({event.process, event.context, key});
    if (event.context == kUnbound) ++unbound_[{event.process, event.bytes}];
  }
  change(block, 1);
}

MemoryLedger::Blocks::iterator MemoryLedger::release(Blocks::iterator block, bool was_freed) {
  const auto& [key, known] = *block;
  if (!known.is_numbered) {
    const std::pair size(key.first, known.bytes);
    if (known.context == kUnbound && --unbound_[size] == 0) unbound_.erase(size);
    by_context_.erase({key.first, known.context, key.second});
  }
  Account& account = change(known, -1);
  if (!was_freed) {
    add_to(account.abandoned.bytes, known.bytes);
    account.abandoned.count += known.count;
  }
  return live_.erase(block);
}

void MemoryLedger::add(const MemoryEvent& event) {
  time_ns_ = std::max(time_ns_, event.start_ns);
  const uint32_t process = event.process;
  if (event.action == MemoryAction::kEndProcess) {
    auto each = live_.lower_bound({process, 0});
    while (each != live_.end() && each->first.first == process) each = release(each, false);
    return;
  }
  if (event.action == MemoryAction::kDestroyContext) {
    const auto end = by_context_.upper_bound({process, event.context, UINT64_MAX});
    for (auto entry = by_context_.lower_bound({process, event.context, 0}); entry != end;)
      release(live_.find({process, std::get<2>(*entry++)}), false);
    return;
  }
  if (event.action >= MemoryAction::kFail) return;
  const uint64_t key = key_of(event);
  const auto known = live_.find({process, key});
  if (known != live_.end() && event.action == MemoryAction::kPool) {
    const Block& pool = known->second;
    places_[pool.place].accounts[{pool.site, pool.memory}].is_pool = true;
  } else if (known != live_.end()) {
    // An address that is handed out again was freed, whether or not that was reported.
    release(known, event.action != MemoryAction::kAbandon);
  }
  if (event.action == MemoryAction::kAllocate && !is_mapping(event, key)) allocate(event, key);
}

template <class AmountOf>
std::vector<MemoryLedger::Held> MemoryLedger::holders(const Holdings& holdings,
                                                      AmountOf amount_of) {
  std::vector<Held> list;
  for (const auto& [key, account] : holdings.accounts) {
    const Amount amount = amount_of(account, key.second);
    if (amount.count == 0) continue;
    list.push_back({key.first, key.second, amount.bytes, amount.count, account.is_pool});
  }
  std::stable_sort(list.begin(), list.end(),
                   [](const Held& a, const Held& b) { return a.bytes > b.bytes; });
  return list;
}

MemoryLedger::Usage MemoryLedger::now(const MemoryEvent& event) const {
  const auto found = places_.find(place_of(event));
  if (found == places_.end()) return {place_of(event), 0, time_ns_, {}};
  return {found->first, found->second.bytes, time_ns_,
          holders(found->second, [](const Account& account, Memory memory) {
            return counts_toward_peak(memory) ? account.now : Amount();
          })};
}

std::vector<MemoryLedger::Usage> MemoryLedger::peaks() const {
  std::vector<Usage> list;
  for (const auto& [place, holdings] : places_) {
    const auto at_peak = [peak = holdings.peak](const Account& account, Memory memory) {
      if (!counts_toward_peak(memory)) return Amount();
      return account.peak == peak ? account.at_peak : account.now;
    };
    list.push_back({place, holdings.peak_bytes, holdings.peak_ns, holders(holdings, at_peak),
                    holdings.allocations, holdings.bytes});
  }
  return list;
}

std::vector<MemoryLedger::Held> MemoryLedger::left(ProcessId process) const {
  std::vector<Held> list;
  for (auto each = places_.lower_bound({process});
       each != places_.end() && each->first.process == process; ++each) {
    const auto more = holders(each->second, [](const Account& account, Memory) {
      Amount amount = account.now;
      add_to(amount.bytes, account.abandoned.bytes);
      amount.count += account.abandoned.count;
      return amount;
    });
    list.insert(list.end(), more.begin(), more.end());
  }
  return list;
}

}  // namespace igt
