#include "analysis/mem/memory_history.h"

#include <algorithm>
#include <utility>

#include "base/saturate.h"

namespace igt {
namespace {

constexpr size_t kMostMoments = 512, kMostSites = 1024;

}  // namespace

MemoryHistory::Moment MemoryHistory::fullest_of_stretch() const {
  Moment moment = fullest_;
  auto& sites = moment.by_site;
  sites.assign(held_.begin(), held_.end());
  if (sites.size() <= kMostSites) return moment;
  std::nth_element(sites.begin(), sites.begin() + kMostSites, sites.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  sites.resize(kMostSites);
  sites.shrink_to_fit();
  return moment;
}

void MemoryHistory::add(const MemoryLedger::Change& change) {
  changes_since_.emplace_back(change.site, change.bytes);
  if (change.held_bytes > fullest_.bytes) {
    fullest_ = {change.time_ns, change.held_bytes, {}};
    for (const auto& [site, bytes] : changes_since_) {
      add_to(held_[site], bytes);
      if (held_[site] == 0) held_.erase(site);
    }
    changes_since_.clear();
  }
  if (++changes_ < changes_in_stretch_) return;
  moments_.push_back(fullest_of_stretch());
  fullest_ = {};
  changes_ = 0;
  if (moments_.size() < kMostMoments) return;
  std::vector<Moment> pairs = std::exchange(moments_, {});
  for (size_t i = 0; i < pairs.size(); i += 2)
    moments_.push_back(std::move(pairs[pairs[i + 1].bytes > pairs[i].bytes ? i + 1 : i]));
  changes_in_stretch_ *= 2;
}

std::vector<MemoryHistory::Moment> MemoryHistory::moments() const {
  std::vector<Moment> all = moments_;
  if (changes_ > 0) all.push_back(fullest_of_stretch());
  return all;
}

}  // namespace igt
