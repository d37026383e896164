#pragma once

#include "base/library.h"
#include "collect/runtime/stream.h"
#include "gpu/drivers/cuda_files.h"

namespace igt {

// Tells the recorder about CUDA's devices. Call it from inside a callback, or while there is none
// enabled, so that its calls do not show as the program's.
class Devices {
 public:
  explicit Devices(Stream& stream) : stream_(stream) {}

  void send(uint32_t ordinal);

  // For contexts that were made before tracing began. False where the driver has not started.
  bool send_all();

 private:
  Stream& stream_;
  const Library driver_{kCudaDriverName};
  int (*const get_count_)(int*) = driver_.find<int(int*)>("cuDeviceGetCount");
  int (*const get_name_)(char*, int, int) = driver_.find<int(char*, int, int)>("cuDeviceGetName");
  int (*const get_uuid_)(void*, int) = driver_.find<int(void*, int)>("cuDeviceGetUuid_v2");
  int (*const get_attribute_)(int*, int,
                              int) = driver_.find<int(int*, int, int)>("cuDeviceGetAttribute");
};

}  // namespace igt
