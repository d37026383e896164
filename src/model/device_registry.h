#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "format/messages.h"
#include "model/recording.h"

namespace igt {

// Gives a device one id across processes, however each numbers it.
class DeviceRegistry {
 public:
  explicit DeviceRegistry(Recording& recording) : recording_(recording) {}

  uint32_t id_of(const DeviceMessage& device, std::string_view name);

  // It takes the rank of the first process that has one.
  void add_user(DeviceId device, ProcessId user);

  // Records a reading of that device's clock. A process whose clock for the device is not the
  // others' gets another id, as its times cannot be compared with theirs.
  uint32_t add_clock_pair(DeviceId device, ClockPair pair);

  // A new id, for a device that no API has named.
  uint32_t add(Device device);

 private:
  Recording& recording_;
  std::map<std::string, uint32_t> ids_;
  std::map<uint32_t, int64_t> offsets_ns_;
};

}  // namespace igt
