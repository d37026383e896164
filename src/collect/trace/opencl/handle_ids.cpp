#include "collect/trace/opencl/handle_ids.h"

#include <algorithm>
#include <vector>
#include "collect/opencl/objects.h"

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

// A thread mostly asks about the handle that it asked about last, and then takes no lock.
template <class Map, class Make>
typename Map::mapped_type HandleIds::cached(Map& map, typename Map::key_type handle, Make make) {
  thread_local struct {
    const Map* map;
    typename Map::key_type handle;
    uint64_t changes;
    typename Map::mapped_type value;
  } last{};
  const uint64_t changes = changes_.load(std::memory_order_acquire);
  if (last.map == &map && last.handle == handle && last.changes == changes) return last.value;

  std::unique_lock lock(mutex_);
  auto known = map.find(handle);
  if (known == map.end()) {
    lock.unlock();
    const auto made = make();
    lock.lock();
    known = map.emplace(handle, made).first;
  }
  last = {&map, handle, changes, known->second};
  return last.value;
}

HandleIds::Queue HandleIds::queue(cl_command_queue handle) {
  return cached(queues_, handle, [&] {
    const auto get = next.clGetCommandQueueInfo;
    const auto properties = query<cl_command_queue_properties>(get, handle, CL_QUEUE_PROPERTIES);
    return Queue{++last_stream_, device(query<cl_device_id>(get, handle, CL_QUEUE_DEVICE)),
                 context(query<cl_context>(get, handle, CL_QUEUE_CONTEXT)),
                 (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0};
  });
}

HandleIds::Kernel HandleIds::kernel(cl_kernel handle) {
  return cached(kernels_, handle, [&] {
    Objects* objects = Objects::get();
    const auto known = objects != nullptr ? objects->kernel(handle) : std::nullopt;
    Kernel kernel{
        stream_.name_id(known ? known->name
                              : query_text(next.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME)),
        {},
        0};
    if (!known || !known->has_local_arguments) {
      kernel.declared_local_bytes = local_memory_of(handle);
      return kernel;
    }
    kernel.declared_local_bytes = known->declared_local_bytes;
    for (const auto& [index, argument] : known->arguments) {
      if (argument.is_local)
        kernel.argument_local_bytes +=
            static_cast<uint32_t>(std::min<size_t>(argument.size, UINT32_MAX));
    }
    return kernel;
  });
}

uint32_t HandleIds::context(cl_context handle) {
  return cached(contexts_, handle, [&] { return ++last_context_; });
}

// Sub-devices count as their root, whose clock and memory they share.
uint32_t HandleIds::device(cl_device_id handle) {
  cl_device_id root = root_of(handle);
  return cached(devices_, root, [&] {
    const uint32_t id = kFirstDeviceId + last_device_++;
    send_device(root, id);
    return id;
  });
}

void HandleIds::restate_devices() {
  std::unique_lock lock(mutex_);
  const auto known = devices_;
  lock.unlock();
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): each has its id already
  for (const auto& [handle, id] : known) send_device(handle, id);
}

void HandleIds::send_device(cl_device_id handle, uint32_t id) {
  auto* platform = query<cl_platform_id>(next.clGetDeviceInfo, handle, CL_DEVICE_PLATFORM);
  std::vector<cl_device_id> all(256);
  next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, static_cast<cl_uint>(all.size()), all.data(),
                      nullptr);
  DeviceMessage device;
  device.id = id;
  device.api = Api::kOpenCl;
  device.ordinal = static_cast<uint32_t>(std::find(all.begin(), all.end(), handle) - all.begin());
  device.uuid = query<decltype(device.uuid)>(next.clGetDeviceInfo, handle, CL_DEVICE_UUID_KHR);
  device.limits.multiprocessors =
      query<cl_uint>(next.clGetDeviceInfo, handle, CL_DEVICE_MAX_COMPUTE_UNITS);
  stream_.ring.write(Message::kDevice, device,
                     query_text(next.clGetDeviceInfo, handle, CL_DEVICE_NAME));
  stream_.state(fact::kVersionOf.of("opencl_platform"),
                query_text(next.clGetPlatformInfo, platform, CL_PLATFORM_VERSION));
  stream_.state(fact::kVersionOf.of("opencl_driver"),
                query_text(next.clGetDeviceInfo, handle, CL_DRIVER_VERSION));
}

void HandleIds::forget(cl_command_queue handle) {
  const std::lock_guard lock(mutex_);
  queues_.erase(handle);
  ++changes_;
}

void HandleIds::forget(cl_kernel handle) {
  const std::lock_guard lock(mutex_);
  kernels_.erase(handle);
  ++changes_;
}

}  // namespace igt::opencl
