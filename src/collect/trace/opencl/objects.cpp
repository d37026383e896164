#include "collect/trace/opencl/objects.h"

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

// On the first device that the kernel was built for. Zero is no answer: PoCL 5 gives it for all.
std::optional<uint32_t> local_memory_of(cl_kernel kernel) {
  auto* program = query<cl_program>(next.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
  if (program == nullptr) return std::nullopt;
  using Devices = std::vector<cl_device_id>;
  for (auto* device : query_list<Devices>(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES)) {
    cl_ulong bytes = 0;
    if (next.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                                      &bytes, nullptr) == CL_SUCCESS) {
      return bytes != 0 ? std::optional(static_cast<uint32_t>(bytes)) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

// A thread mostly asks about the handle that it asked about last, and then takes no lock.
template <class Map, class Make>
typename Map::mapped_type Objects::cached(Map& map, typename Map::key_type handle, Make make) {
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

Objects::Queue Objects::queue(cl_command_queue handle) {
  return cached(queues_, handle, [&] {
    const auto get = next.clGetCommandQueueInfo;
    const auto properties = query<cl_command_queue_properties>(get, handle, CL_QUEUE_PROPERTIES);
    return Queue{++last_stream_, device(query<cl_device_id>(get, handle, CL_QUEUE_DEVICE)),
                 context(query<cl_context>(get, handle, CL_QUEUE_CONTEXT)),
                 (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0};
  });
}

Objects::Kernel Objects::kernel(cl_kernel handle) {
  return cached(kernels_, handle, [&] {
    return Kernel{
        stream_.name_id(query_text(next.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME)),
        local_memory_of(handle), 0};
  });
}

void Objects::set_local_argument(cl_kernel handle, cl_uint index, size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto known = kernels_.find(handle);
  if (known == kernels_.end()) return;
  uint32_t& argument = local_arguments_[handle][index];
  known->second.argument_local_bytes -= argument;
  argument = static_cast<uint32_t>(std::min<size_t>(bytes, UINT32_MAX));
  known->second.argument_local_bytes += argument;
  ++changes_;
}

void Objects::copy(cl_kernel original, cl_kernel clone) {
  forget(clone);
  const std::lock_guard lock(mutex_);
  const auto arguments = local_arguments_.find(original);
  if (clone == nullptr || arguments == local_arguments_.end()) return;
  local_arguments_.emplace(clone, arguments->second);
  kernels_.emplace(clone, kernels_.at(original));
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

void Objects::restate_devices() {
  std::unique_lock lock(mutex_);
  const auto known = devices_;
  lock.unlock();
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): each has its id already
  for (const auto& [handle, id] : known) send_device(handle, id);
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
  device.limits.multiprocessors =
      query<cl_uint>(next.clGetDeviceInfo, handle, CL_DEVICE_MAX_COMPUTE_UNITS);
  stream_.ring.write(Message::kDevice, device,
                     query_text(next.clGetDeviceInfo, handle, CL_DEVICE_NAME));
  stream_.state(fact::kVersionOf.of("opencl_platform"),
                query_text(next.clGetPlatformInfo, platform, CL_PLATFORM_VERSION));
  stream_.state(fact::kVersionOf.of("opencl_driver"),
                query_text(next.clGetDeviceInfo, handle, CL_DRIVER_VERSION));
}

void Objects::forget(cl_command_queue handle) {
  const std::lock_guard lock(mutex_);
  queues_.erase(handle);
  ++changes_;
}

void Objects::forget(cl_kernel handle) {
  const std::lock_guard lock(mutex_);
  kernels_.erase(handle);
  local_arguments_.erase(handle);
  ++changes_;
}

}  // namespace igt::opencl
