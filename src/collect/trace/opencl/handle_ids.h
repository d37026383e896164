#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "collect/runtime/stream.h"
#include "collect/trace/opencl/layer.h"

namespace igt::opencl {

// What the driver said about the program's handles, asked once. No lock is held while asking:
// a driver may call the program back under a lock of its own.
class HandleIds {
 public:
  struct Queue {
    uint32_t stream = 0, device = 0, context = 0;
    bool in_order = true;
  };
  struct Kernel {
    uint32_t name = 0;
    std::optional<uint32_t> declared_local_bytes;
    uint32_t argument_local_bytes = 0;
  };

  explicit HandleIds(Stream& stream) : stream_(stream) {}

  Queue queue(cl_command_queue handle);
  Kernel kernel(cl_kernel handle);
  uint32_t device(cl_device_id handle);
  uint32_t context(cl_context handle);

  void restate_devices();

  // For a handle that has changed, or is new and so may be at the address of an old one.
  void forget(cl_command_queue handle);
  void forget(cl_kernel handle);

 private:
  template <class Map, class Make>
  typename Map::mapped_type cached(Map& map, typename Map::key_type handle, Make make);
  void send_device(cl_device_id handle, uint32_t id);

  Stream& stream_;
  std::mutex mutex_;
  std::atomic<uint64_t> changes_ = 0;  // to entries that threads may remember
  std::unordered_map<cl_command_queue, Queue> queues_;
  std::unordered_map<cl_kernel, Kernel> kernels_;
  std::unordered_map<cl_device_id, uint32_t> devices_;
  std::unordered_map<cl_context, uint32_t> contexts_;
  std::atomic<uint32_t> last_stream_ = 0, last_device_ = 0, last_context_ = 0;
};

}  // namespace igt::opencl
