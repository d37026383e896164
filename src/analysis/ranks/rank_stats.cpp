#include "analysis/ranks/rank_stats.h"

#include <algorithm>

#include "base/saturate.h"

namespace igt {

int64_t RankStats::collective_ns() const {
  int64_t sum_ns = mpi_ns;
  add_to(sum_ns, communication_ns);
  return sum_ns;
}

void RankStats::merge(const RankStats& other) {
  job_size = std::max(job_size, other.job_size);
  is_whole &= other.is_whole;
  for (const auto member : {&RankStats::recordings, &RankStats::span_ns, &RankStats::kernels,
                            &RankStats::kernel_ns, &RankStats::copy_ns, &RankStats::collectives,
                            &RankStats::mpi_ns, &RankStats::communication_ns}) {
    add_to(this->*member, other.*member);
  }
  unhindered_kernel_ns = between_collectives_ns = std::nullopt;
}

uint32_t JobStats::size() const {
  uint32_t largest = 0;
  for (const auto& [number, rank] : ranks) largest = std::max(largest, rank.job_size);
  return largest;
}

bool JobStats::has_each_once() const {
  return std::all_of(ranks.begin(), ranks.end(), [whole = size()](const auto& entry) {
    return entry.second.recordings == 1 && entry.second.job_size == whole;
  });
}

void JobStats::merge(const JobStats& other) {
  for (const auto& [number, rank] : other.ranks) {
    const auto [known, is_new] = ranks.emplace(number, rank);
    if (!is_new) known->second.merge(rank);
  }
  clocks.insert(clocks.end(), other.clocks.begin(), other.clocks.end());
}

}  // namespace igt
