#pragma once

#include <map>

#include "analysis/busy_time.h"
#include "analysis/memory_peaks.h"
#include "analysis/summary.h"
#include "format/catalog.h"

namespace igt {

DeviceKey device_key(const Catalog& catalog, uint32_t id);

// The figures of one run that depend on the order of its events. Busy time is taken on each
// device's own clock, so no conversion can blur it.
class DeviceTotals {
 public:
  explicit DeviceTotals(const Catalog& catalog) : catalog_(&catalog) {}

  void add(const Work& work) {
    if (!work.timed() || work.kind > WorkKind::kMemset) return;
    if (last_ >= busy_.size() || busy_[last_].first != work.device) last_ = index_of(work.device);
    busy_[last_].second.add(work.start_ns, work.start_ns + work.duration_ns);
  }
  void add(const MemoryEvent& event) { memory_.add(event); }

  void add_to(std::map<DeviceKey, DeviceStats>& devices) const;

 private:
  size_t index_of(uint32_t device);

  const Catalog* catalog_;
  std::vector<std::pair<uint32_t, BusyTime>> busy_;
  std::map<uint32_t, size_t> indices_;
  size_t last_ = 0;
  MemoryPeaks memory_;
};

}  // namespace igt
