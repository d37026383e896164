#include "collect/trace/cuda/devices.h"

#include "base/bytes.h"
#include "collect/trace/cuda/decode.h"

namespace igt {

void Devices::send(uint32_t ordinal) {
  DeviceMessage device{cuda_device_id(ordinal), ordinal, Api::kCuda, {}};
  std::array<char, 256> name{};
  const auto handle = static_cast<CUdevice>(ordinal);
  if (get_name_ != nullptr) get_name_(name.data(), name.size(), handle);
  if (get_uuid_ != nullptr) get_uuid_(device.uuid.data(), handle);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    if (get_attribute_ != nullptr) get_attribute_(&value, which, handle);
    return static_cast<uint32_t>(value);
  };
  device.limits = {attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / 32,
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
                   attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)};
  device.capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  stream_.ring.write(Message::kDevice, device, text_in(name));
}

bool Devices::send_all() {
  int count = 0;
  if (get_count_ == nullptr || get_count_(&count) != CUDA_SUCCESS) return false;
  for (int ordinal = 0; ordinal < count; ++ordinal) send(static_cast<uint32_t>(ordinal));
  return true;
}

}  // namespace igt
