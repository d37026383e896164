#include "collect/opencl/objects.h"

#include <algorithm>
#include <vector>

namespace igt::opencl {
namespace {

// Well above the ordinals of CUDA's devices, which may share the stream.
constexpr uint32_t kFirstDeviceId = DeviceMessage::kIdLimit / 4;

cl_device_id root_of(cl_device_id device) {
  while (auto* parent =
             query<cl_device_id>(next.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE)) {
    device = parent;
  }
  return device;
}

}  // namespace

template <class Map, class Make>
typename Map::mapped_type Objects::cached(Map& map, typename Map::key_type handle, Make make) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = map.find(handle); known != map.end()) return known->second;
  }
  const auto made = make();
  const std::lock_guard lock(mutex_);
  return map.emplace(handle, made).first->second;
}

Objects::Queue Objects::queue(cl_command_queue handle) {
  return cached(queues_, handle, [&] {
    const auto get = next.clGetCommandQueueInfo;
    const auto properties = query<cl_command_queue_properties>(get, handle, CL_QUEUE_PROPERTIES);
    return Queue{++last_stream_, device(query<cl_device_id>(get, handle, CL_QUEUE_DEVICE)),
                 context(query<cl_context>(get, handle, CL_QUEUE_CONTEXT)),
                 (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0};
  });
}

Objects::Kernel Objects::kernel(cl_kernel handle, cl_command_queue on) {
  return cached(kernels_, handle, [&] {
    auto* device = query<cl_device_id>(next.clGetCommandQueueInfo, on, CL_QUEUE_DEVICE);
    return Kernel{
        stream_.name_id(query_text(next.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME)),
        static_cast<uint32_t>(query<cl_ulong>(next.clGetKernelWorkGroupInfo, handle, device,
                                              CL_KERNEL_LOCAL_MEM_SIZE))};
  });
}

uint32_t Objects::context(cl_context handle) {
  return cached(contexts_, handle, [&] { return ++last_context_; });
}

// Sub-devices count as their root, whose clock and memory they share.
uint32_t Objects::device(cl_device_id handle) {
  cl_device_id root = root_of(handle);
  return cached(devices_, root, [&] {
    const uint32_t id = kFirstDeviceId + last_device_++;
    send_device(root, id);
    return id;
  });
}

void Objects::send_device(cl_device_id handle, uint32_t id) {
  auto* platform = query<cl_platform_id>(next.clGetDeviceInfo, handle, CL_DEVICE_PLATFORM);
  std::vector<cl_device_id> all(256);
  next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, static_cast<cl_uint>(all.size()), all.data(),
                      nullptr);
  DeviceMessage device;
  device.id = id;
  device.api = Api::kOpenCl;
  device.ordinal = static_cast<uint32_t>(std::find(all.begin(), all.end(), handle) - all.begin());
  device.uuid = query<decltype(device.uuid)>(next.clGetDeviceInfo, handle, CL_DEVICE_UUID_KHR);
  stream_.ring.write(Message::kDevice, device,
                     query_text(next.clGetDeviceInfo, handle, CL_DEVICE_NAME));
  stream_.fact("version.opencl_platform",
               query_text(next.clGetPlatformInfo, platform, CL_PLATFORM_VERSION));
  stream_.fact("version.opencl_driver",
               query_text(next.clGetDeviceInfo, handle, CL_DRIVER_VERSION));
}

void Objects::forget(cl_command_queue handle) {
  const std::lock_guard lock(mutex_);
  queues_.erase(handle);
}

void Objects::forget(cl_kernel handle) {
  const std::lock_guard lock(mutex_);
  kernels_.erase(handle);
}

}  // namespace igt::opencl
