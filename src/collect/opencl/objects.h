// The OpenCL objects that a program holds. The tracer, the debugger and the checker observe them.
#pragma once

#include <any>
#include <mutex>
#include <optional>
#include "collect/opencl/dispatch.h"
#include "collect/runtime/live_objects.h"
#include "collect/runtime/stream.h"

namespace igt::opencl {

struct KernelArgument {
  // Those that clSetKernelExecInfo names come after the real ones.
  static constexpr cl_uint kFirstIndirect = 1 << 16;
  static constexpr size_t kBytesKept = 128;

  size_t size = 0;
  std::optional<std::string> bytes{};  // their start; nothing for local memory or a null buffer
  bool is_local = false, is_svm = false;
  bool is_unknown = false;         // an extension function set it
  std::shared_ptr<void> target{};  // what an observer found that it points to

  // Its value, where that has the size of one.
  void* pointer() const;
};

struct Kernel {
  std::string name;
  std::map<cl_uint, KernelArgument> arguments;
  // Drivers disagree on whether this includes the __local arguments, so it is asked before the
  // first of those is set.
  std::optional<uint32_t> declared_local_bytes;
  bool has_local_arguments = false;
};

struct Object : LiveObject<Object> {
  enum Kind : uint8_t { kBuffer, kSubBuffer, kImage, kPipe, kSvm, kQueue, kProgram, kKernel };

  Kind kind = kBuffer;
  uint64_t bytes = 0;
  cl_context context = nullptr;  // of memory
  Kernel kernel;
  std::any observed;  // the tracer's

  bool is_memory() const { return kind <= kSvm; }
  template <class Handle>
  Handle as() const {
    return reinterpret_cast<Handle>(key);  // NOLINT(performance-no-int-to-ptr)
  }
};

// No lock is held while these are called.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void on_created(Object& /*object*/, const char* /*call*/) {}
  // These two come before the driver hears of it, since another thread may then get the same
  // handle.
  virtual void on_released(const Object& /*object*/) {}  // by the program, for the last time
  virtual void on_ended(const Object& /*object*/) {}     // and its parts have ended too
  virtual void on_built(cl_program /*program*/, bool /*has_callback*/) {}

  // With none that wants them, only the sizes of __local arguments are kept.
  virtual bool wants_arguments() const { return false; }
  virtual void on_argument(KernelArgument& /*argument*/) {}
  virtual void on_local_memory_changed(cl_kernel /*kernel*/) {}
};

// No driver is called under its lock, since a driver may call the program back under one of its
// own.
class Objects {
 public:
  explicit Objects(Stream& /*owner*/) {}

  // Null where no igt is listening.
  static Objects* get();

  // A copy. Nothing for a handle that the program does not hold, or got before igt came.
  std::optional<Kernel> kernel(cl_kernel handle);
  bool is_svm(const void* address);

  void add(const std::shared_ptr<Object>& object, const char* call, cl_mem parent = nullptr);
  void retain(const void* handle);
  void release(const void* handle);

  // For a call that has succeeded.
  void set_argument(cl_kernel handle, cl_uint index, KernelArgument argument);
  void before_local_argument(cl_kernel handle);
  void clear_indirect_arguments(cl_kernel handle);

 private:
  std::shared_ptr<Object> kernel_entry(cl_kernel handle);

  std::mutex mutex_;
  LiveObjects<Object> live_;
};

// On the first device that the kernel was built for. Nothing where the driver does not say.
std::optional<uint32_t> local_memory_of(cl_kernel kernel);

// For a library's make_layer(). The observer must never end.
void add_observer(Observer& observer);
const std::vector<Observer*>& observers();

// Each puts hooks in front of those that the table has.
void follow_kernels(cl_icd_dispatch& table);
void follow_memory(cl_icd_dispatch& table);
void follow_queues_and_programs(cl_icd_dispatch& table);

}  // namespace igt::opencl
