#include "collect/opencl/objects.h"
#include <cstring>
#include "base/process_memory.h"
#include "collect/runtime/per_process.h"

namespace igt::opencl {

namespace {

std::vector<Observer*>& all_observers() {
  static auto* const all = new std::vector<Observer*>();  // drivers call back during exit
  return *all;
}

}  // namespace

void add_observer(Observer& observer) { all_observers().push_back(&observer); }
const std::vector<Observer*>& observers() { return all_observers(); }

void* KernelArgument::pointer() const {
  void* value = nullptr;
  if (bytes && size == sizeof value) std::memcpy(&value, bytes->data(), size);
  return value;
}

// Zero is no answer: PoCL 5 gives it for all.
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

Objects* Objects::get() { return of_this_process<Objects>(Stream::get()); }

std::optional<Kernel> Objects::kernel(cl_kernel handle) {
  const std::lock_guard lock(mutex_);
  const auto object = live_.find(address_of(handle));
  return object && object->kind == Object::kKernel ? std::optional(object->kernel) : std::nullopt;
}

bool Objects::is_svm(const void* address) {
  const std::lock_guard lock(mutex_);
  return live_.holding(address_of(address)) != nullptr;
}

void Objects::add(const std::shared_ptr<Object>& object, const char* call, cl_mem parent) {
  for (Observer* each : observers()) each->on_created(*object, call);
  const std::lock_guard lock(mutex_);
  if (parent != nullptr) object->parent = live_.find(address_of(parent));
  live_.add(object);
}

void Objects::retain(const void* handle) {
  const std::lock_guard lock(mutex_);
  if (const auto object = live_.find(address_of(handle))) ++object->references;
}

void Objects::release(const void* handle) {
  std::unique_lock lock(mutex_);
  const auto object = live_.find(address_of(handle));
  const bool is_last = object && object->references == 1;
  const auto ended = live_.release(object);
  lock.unlock();
  for (Observer* each : observers()) {
    if (is_last) each->on_released(*object);
    for (const auto& gone : ended) each->on_ended(*gone);
  }
}

// One that igt did not see being made is entered at first use.
std::shared_ptr<Object> Objects::kernel_entry(cl_kernel handle) {
  std::unique_lock lock(mutex_);
  auto object = live_.find(address_of(handle));
  if (object && object->kind == Object::kKernel) return object;
  lock.unlock();
  object = std::make_shared<Object>();
  object->key = address_of(handle);
  object->kind = Object::kKernel;
  object->kernel.name = query_text(next.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  lock.lock();
  if (!object->kernel.name.empty()) live_.add(object);
  return object;
}

void Objects::before_local_argument(cl_kernel handle) {
  const auto object = kernel_entry(handle);
  std::unique_lock lock(mutex_);
  if (object->kernel.has_local_arguments) return;
  lock.unlock();
  const auto declared = local_memory_of(handle);
  lock.lock();
  object->kernel.declared_local_bytes = declared;
  object->kernel.has_local_arguments = true;
}

void Objects::set_argument(cl_kernel handle, cl_uint index, KernelArgument argument) {
  for (Observer* each : observers()) each->on_argument(argument);
  const auto object = kernel_entry(handle);
  std::unique_lock lock(mutex_);
  KernelArgument& kept = object->kernel.arguments[index];
  const bool changes_local = argument.is_local && (!kept.is_local || kept.size != argument.size);
  std::swap(kept, argument);  // so that the earlier target ends outside the lock
  lock.unlock();
  if (!changes_local) return;
  for (Observer* each : observers()) each->on_local_memory_changed(handle);
}

void Objects::clear_indirect_arguments(cl_kernel handle) {
  const auto object = kernel_entry(handle);
  std::vector<KernelArgument> earlier;
  const std::lock_guard lock(mutex_);
  auto& all = object->kernel.arguments;
  for (auto each = all.lower_bound(KernelArgument::kFirstIndirect); each != all.end();
       each = all.erase(each))
    earlier.push_back(std::move(each->second));
}

}  // namespace igt::opencl
