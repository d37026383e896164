#include "model/device_registry.h"

#include <fmt/core.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr int64_t kSameClockNs = kSecond;

std::string uuid_text(const std::array<uint8_t, 16>& bytes) {
  if (bytes == decltype(DeviceMessage::uuid){}) return {};
  std::string text = hex_digits(bytes_of(bytes));
  for (const size_t at : {20, 16, 12, 8}) text.insert(at, "-");
  return text;
}

}  // namespace

uint32_t DeviceRegistry::add(Device device) {
  const size_t known = recording_.catalog().devices().size();
  if (known == kLastDeviceId) return static_cast<uint32_t>(known);
  device.id = static_cast<uint32_t>(known + 1);
  recording_.add(device);
  return device.id;
}

uint32_t DeviceRegistry::id_of(const DeviceMessage& device, std::string_view name) {
  const std::string uuid = uuid_text(device.uuid);
  uint32_t& id = ids_[fmt::format("{} {} {}", static_cast<int>(device.api), name,
                                  uuid.empty() ? std::to_string(device.ordinal) : uuid)];
  if (id == 0)
    id = add({0, device.api, std::string(name), uuid, device.limits, device.capability,
              device.ordinal + 1});
  return id;
}

void DeviceRegistry::add_user(DeviceId device, ProcessId user) {
  const Device* known = recording_.catalog().find_device(device);
  const Process* process = recording_.catalog().find_process(user);
  if (known == nullptr || known->ranks != 0 || process == nullptr || process->ranks == 0) return;
  Device row = *known;
  row.rank = process->rank;
  row.ranks = process->ranks;
  recording_.add(row);
}

uint32_t DeviceRegistry::add_clock_pair(DeviceId device, ClockPair pair) {
  const int64_t offset_ns = pair.host_ns - pair.source_ns;
  const auto known = offsets_ns_.find(device);
  if (known != offsets_ns_.end() && std::abs(known->second - offset_ns) > kSameClockNs) {
    device = add(*recording_.catalog().find_device(device));
  }
  offsets_ns_[device] = offset_ns;
  pair.device = device;
  recording_.add(pair);
  return device;
}

}  // namespace igt
