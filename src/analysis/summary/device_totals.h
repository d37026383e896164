#pragma once

#include <map>

#include "analysis/mem/memory_peaks.h"
#include "analysis/summary/busy_time.h"
#include "analysis/summary/summary.h"
#include "format/catalog.h"

namespace igt {

DeviceKey device_key(const Catalog& catalog, DeviceId id);

// The figures of one run that depend on the order of its events. Busy time is taken on each
// device's own clock, so no conversion can blur it.
class DeviceTotals {
 public:
  explicit DeviceTotals(const Catalog& catalog) : catalog_(&catalog) {}

  void add(const Work& work) {
    if (!work.timed() || work.kind > WorkKind::kMemset) return;
    const Stretch stretch{work.device, catalog_->pauses().empty() ? 0 : resumed_ns(work)};
    if (last_ >= busy_.size() || busy_[last_].first != stretch) last_ = index_of(stretch);
    busy_[last_].second.add(work.start_ns, work.start_ns + work.duration_ns);
  }
  void add(const MemoryEvent& event) { memory_.add(event); }

  void add_to(std::map<DeviceKey, DeviceStats>& devices) const;

 private:
  // A device, and the end of the last pause. The time of a pause is neither busy nor idle.
  using Stretch = std::pair<uint32_t, int64_t>;

  int64_t resumed_ns(const Work& work) const {
    return catalog_->resumed_ns(host_time_ns(*catalog_, work.device, work.start_ns));
  }
  size_t index_of(Stretch stretch);

  const Catalog* catalog_;
  std::vector<std::pair<Stretch, BusyTime>> busy_;
  std::map<Stretch, size_t> indices_;
  size_t last_ = 0;
  MemoryPeaks memory_;
};

}  // namespace igt
