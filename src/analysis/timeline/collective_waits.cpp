#include "analysis/timeline/collective_waits.h"

#include "analysis/ranks/rank_totals.h"
#include "base/clock.h"
#include "format/messages.h"
#include "gpu/collectives.h"

namespace igt {
namespace {

constexpr int64_t kClocksApartNs = 100 * kMicrosecond;

// Ranks end a collective together. One of another group may overlap it, and ends when it does.
bool ends_with_last(const Datum& earlier, const Datum& last) {
  return std::abs(earlier.end_ns() - last.end_ns()) <= last.duration_ns / 4 + kClocksApartNs;
}

}  // namespace

CollectiveWaits::CollectiveWaits(const Catalog& catalog, size_t most)
    : catalog_(catalog), ranks_(ranks_in(catalog).size()), most_(most) {}

void CollectiveWaits::add(const Work& work, const LaneKey& key, const Datum& entry) {
  if (ranks_ < 2 || work.kind != WorkKind::kKernel) return;
  const auto [known, is_new] = communicates_.try_emplace(entry.name);
  if (is_new) known->second = is_collective(catalog_.name(entry.name));
  if (known->second) add({key.device, key.process}, entry, false);
}

void CollectiveWaits::add(const Range& range, const LaneKey& key, const Datum& entry) {
  const Name* domain = ranks_ > 1 ? catalog_.find_name(range.domain) : nullptr;
  if (domain != nullptr && is_mpi_domain(domain->text))
    add({0, key.process, 0, key.id}, entry, domain->text == kMpiDomain);
}

void CollectiveWaits::add(const LaneKey& key, const Datum& entry, bool is_of_all) {
  const Process* process = catalog_.find_process(key.process);
  if (process == nullptr || process->ranks == 0) return;
  if (++seen_[process->rank] > most_ / ranks_) {
    first_lost_ns_ = std::min(first_lost_ns_, entry.start_ns);
    ++left_out_;
    return;
  }
  auto& own = arrivals_[{entry.name, is_of_all}][process->rank];
  own.emplace_back(Arrival{key, entry}).key.kind = LaneKind::kCollective;
}

// From the end of the run back, the latest arrival that is left is the last of its collective.
void CollectiveWaits::match(ByRank& arrivals, bool is_of_all, const Visit& visit) {
  std::set<std::pair<int64_t, uint32_t>> by_start, by_end;  // of each rank's latest, with the rank
  const auto offer = [&](uint32_t rank) {
    if (arrivals[rank].empty()) return;
    by_end.emplace(arrivals[rank].back().entry.end_ns(), rank);
    by_start.emplace(arrivals[rank].back().entry.start_ns, rank);
  };
  for (auto& [rank, own] : arrivals) {
    std::sort(own.begin(), own.end(), [](const Arrival& a, const Arrival& b) {
      return a.entry.start_ns < b.entry.start_ns;
    });
    offer(rank);
  }
  while (!by_start.empty()) {
    const uint32_t last_rank = by_start.rbegin()->second;
    const Datum last = arrivals[last_rank].back().entry;
    std::vector<uint32_t> ranks{last_rank};
    for (auto each = by_end.upper_bound({last.start_ns, UINT32_MAX}); each != by_end.end();
         ++each) {
      const uint32_t rank = each->second;
      if (rank != last_rank && (is_of_all || ends_with_last(arrivals[rank].back().entry, last)))
        ranks.push_back(rank);
    }
    const bool may_lack_rank = last.end_ns() > first_lost_ns_;
    const bool is_linked = ranks.size() > 1 && !may_lack_rank;
    matched_ += is_linked ? 1 : 0;
    left_out_ += may_lack_rank ? static_cast<int64_t>(ranks.size()) : 0;
    for (const uint32_t rank : ranks) {
      auto [key, wait] = arrivals[rank].back();
      arrivals[rank].pop_back();
      by_end.erase({wait.end_ns(), rank});
      by_start.erase({wait.start_ns, rank});
      offer(rank);
      wait.duration_ns = last.start_ns - wait.start_ns;
      wait.value = static_cast<double>(wait.duration_ns);
      wait.correlation = matched_;
      if (is_linked) visit(key, wait, rank != last_rank ? std::optional(last_rank) : std::nullopt);
    }
  }
}

void CollectiveWaits::finish(const Visit& visit) {
  for (auto& [kind, arrivals] : arrivals_) match(arrivals, kind.second, visit);
}

}  // namespace igt
