#include "analysis/summary/device_totals.h"

#include "format/device_label.h"

namespace igt {

DeviceKey device_key(const Catalog& catalog, DeviceId id) {
  const Device* device = catalog.find_device(id);
  if (device == nullptr) return {id, Api::kNone, "(unknown device)", ""};
  return {id,
          device->api,
          device->name,
          device->uuid,
          api_number(catalog, id),
          device_label(catalog, id)};
}

size_t DeviceTotals::index_of(Stretch stretch) {
  const auto [entry, is_new] = indices_.emplace(stretch, busy_.size());
  // The first few get a long memory; together they stay within a few hundred megabytes.
  if (is_new) busy_.emplace_back(stretch, busy_.size() < 16 ? BusyTime() : BusyTime(1 << 12));
  return entry->second;
}

void DeviceTotals::add_to(std::map<DeviceKey, DeviceStats>& devices) const {
  const auto stats_of = [&](uint32_t id) -> DeviceStats& {
    return devices[device_key(*catalog_, id)];
  };
  for (const auto& [stretch, busy] : busy_) {
    const BusyTime::Result time = busy.result();
    stats_of(stretch.first).merge({true, time.span_ns, time.busy_ns, time.exact, 0, 0, true});
  }
  const MemoryPeaks::Result memory = memory_.result();
  for (const auto& [id, usage] : memory.devices) {
    stats_of(id).merge({false, 0, 0, true, usage.allocations, usage.peak_bytes, memory.exact});
  }
}

}  // namespace igt
