#include "collect/debug/opencl_objects.h"

#include <memory>

#include "base/pattern.h"
#include "base/strings.h"
#include "collect/opencl/dispatch.h"
#include "collect/runtime/per_process.h"

namespace igt::debug {
namespace {

using opencl::next;
using opencl::query;
using opencl::query_list;
using opencl::query_text;
using Change = const OpenClChange&;

template <class Handle>
Handle as(uint64_t word) {
  return reinterpret_cast<Handle>(word);  // NOLINT(performance-no-int-to-ptr)
}

struct Kernel {
  struct Argument {
    size_t size = 0;
    std::optional<std::string> bytes;  // their start; nothing for local memory or a null buffer
  };
  std::string name;
  std::map<uint64_t, Argument> arguments;
  int64_t references = 1;
};

struct Kernels {
  explicit Kernels(const Debugger& /*owner*/) {}

  std::mutex mutex;
  std::unordered_map<uint64_t, Kernel> by_handle;
};

template <class Job>
void with_kernel(const Debugger& debugger, uint64_t handle, Job job) {
  Kernels& kernels = *of_this_process<Kernels>(&debugger);
  const std::lock_guard lock(kernels.mutex);
  const auto found = kernels.by_handle.find(handle);
  if (found == kernels.by_handle.end()) return;
  job(found->second);
  if (found->second.references == 0) kernels.by_handle.erase(found);
}

void add_kernel(Change change, uint64_t handle, Kernel kernel = {}) {
  kernel.name = query_text(next.clGetKernelInfo, as<cl_kernel>(handle), CL_KERNEL_FUNCTION_NAME);
  kernel.references = 1;
  Kernels& kernels = *of_this_process<Kernels>(&change.debugger);
  const std::lock_guard lock(kernels.mutex);
  // The release of an earlier kernel at this address may have yet to be seen.
  const auto earlier = kernels.by_handle.find(handle);
  if (earlier != kernels.by_handle.end()) kernel.references += earlier->second.references;
  kernels.by_handle[handle] = std::move(kernel);
}

void add_kernels_of_program(Change change) {
  const auto* handles = change.arguments.as<const cl_kernel*>(2);
  const auto count = query<size_t>(next.clGetProgramInfo, change.arguments.as<cl_program>(0),
                                   CL_PROGRAM_NUM_KERNELS);
  for (size_t i = 0; handles != nullptr && i < std::min(count, change.arguments.words[1]); ++i) {
    add_kernel(change, address_of(handles[i]));
  }
}

void clone_kernel(Change change) {
  Kernel copy;
  with_kernel(change.debugger, change.arguments.words[0], [&](Kernel& kernel) { copy = kernel; });
  add_kernel(change, change.returned, std::move(copy));
}

void set_argument(Change change, const void* value, size_t size) {
  with_kernel(change.debugger, change.arguments.words[0], [&](Kernel& kernel) {
    Kernel::Argument& argument = kernel.arguments[change.arguments.words[1]] = {size, {}};
    if (value == nullptr) return;
    argument.bytes.emplace(static_cast<const char*>(value),
                           std::min(size, ValueWriter::kRawBytesShown));
  });
}

template <int Step>
void count_kernel_reference(Change change) {
  with_kernel(change.debugger, change.arguments.words[0],
              [](Kernel& kernel) { kernel.references += Step; });
}

void add(Change change, ObjectKind kind, const char* what, uint64_t bytes, std::string detail,
         bool is_range = false) {
  change.debugger.add_object(
      {{kind, 0, change.returned, bytes, 0, what, change.function, std::move(detail)}, is_range});
}

void add_memory(Change change, const char* what) {
  auto* memory = as<cl_mem>(change.returned);
  const auto flags = query<cl_mem_flags>(next.clGetMemObjectInfo, memory, CL_MEM_FLAGS);
  const ValueWriter writer = opencl_writer(change.debugger.objects);
  add(change, ObjectKind::kAllocation, what,
      query<size_t>(next.clGetMemObjectInfo, memory, CL_MEM_SIZE),
      flags != 0 ? writer.scalar("cl_mem_flags", scalar_of<cl_mem_flags>(), flags) : "");
}

void add_queue(Change change) {
  const auto properties = query<cl_command_queue_properties>(
      next.clGetCommandQueueInfo, as<cl_command_queue>(change.returned), CL_QUEUE_PROPERTIES);
  const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  add(change, ObjectKind::kStream, "queue", 0,
      (in_order ? "in order, on " : "out of order, on ") +
          query_text(next.clGetDeviceInfo, change.arguments.as<cl_device_id>(1), CL_DEVICE_NAME));
}

// A build with a callback may still be under way, and then has no kernels yet.
void name_kernels(Change change, uint64_t program, bool has_callback) {
  std::string names = has_callback ? ""
                                   : query_text(next.clGetProgramInfo, as<cl_program>(program),
                                                CL_PROGRAM_KERNEL_NAMES);
  names = join(split(names, ';'), ", ");
  change.debugger.objects.set_detail(program, names.empty() ? "" : "kernels: " + names);
}

void add_linked_program(Change change) {
  add(change, ObjectKind::kModule, "program", 0, "");
  name_kernels(change, change.returned, change.arguments.words[6] != 0);
}

void free_queued_pointers(Change change) {
  for (size_t i = 0; i < change.arguments.words[1]; ++i) {
    change.debugger.objects.release(address_of(change.arguments.as<void**>(2)[i]), change.began);
  }
}

// The first match counts.
constexpr std::pair<const char*, OpenClFollower> kFollowers[] = {
    {"clCreateBuffer*", [](Change c) { add_memory(c, "buffer"); }},
    {"clCreateSubBuffer", [](Change c) { add_memory(c, "sub-buffer"); }},
    {"clCreateImage*", [](Change c) { add_memory(c, "image"); }},
    {"clCreatePipe", [](Change c) { add_memory(c, "pipe"); }},
    {"clSVMAlloc",
     [](Change c) { add(c, ObjectKind::kAllocation, "SVM", c.arguments.words[2], "", true); }},
    {"clSVMFree", [](Change c) { c.debugger.objects.release(c.arguments.words[1], c.began); }},
    {"clEnqueueSVMFree", free_queued_pointers},
    {"clCreateCommandQueue*", add_queue},
    {"clCreateProgramWith*",
     [](Change c) { add(c, ObjectKind::kModule, "program", 0, "not built"); }},
    {"clLinkProgram", add_linked_program},
    {"clBuildProgram",
     [](Change c) { name_kernels(c, c.arguments.words[0], c.arguments.words[4] != 0); }},
    {"clRetainMemObject clRetainCommandQueue clRetainProgram",
     [](Change c) { c.debugger.objects.retain(c.arguments.words[0]); }},
    {"clReleaseMemObject clReleaseCommandQueue clReleaseProgram",
     [](Change c) { c.debugger.objects.release(c.arguments.words[0], c.began); }},
    {"clCreateKernel", [](Change c) { add_kernel(c, c.returned); }},
    {"clCreateKernelsInProgram", add_kernels_of_program},
    {"clCloneKernel", clone_kernel},
    {"clRetainKernel", count_kernel_reference<1>},
    {"clReleaseKernel", count_kernel_reference<-1>},
    {"clSetKernelArg",
     [](Change c) { set_argument(c, c.arguments.as<const void*>(3), c.arguments.words[2]); }},
    {"clSetKernelArgSVMPointer",
     [](Change c) { set_argument(c, &c.arguments.words[2], sizeof(void*)); }},
};

// `is_local` is not known where the driver keeps no names of arguments.
std::string value_of(const ValueWriter& writer, const Kernel::Argument& argument,
                     const std::string& type, std::optional<bool> is_local) {
  std::string local = std::to_string(argument.size) + " bytes of local memory";
  if (!argument.bytes) {
    if (is_local.value_or(argument.size != sizeof(cl_mem))) return local;
    return is_local ? "NULL" : "NULL, or " + local;
  }
  const uint64_t place = address_of(argument.bytes->data());
  const size_t digits = type.find_last_not_of("0123456789") + 1;
  const Scalar scalar = scalar_named(type.substr(0, digits));
  const size_t lanes = std::strtoul(type.c_str() + digits, nullptr, 10);
  if (scalar.bytes == argument.size) return writer.scalar_at("", scalar, place);
  if (scalar.bytes != 0 && lanes != 0 && lanes * scalar.bytes <= argument.bytes->size()) {
    return writer.list_at("", scalar, place, lanes);
  }
  return writer.raw(*argument.bytes, argument.size);
}

}  // namespace

OpenClFollower follower_of(const char* function) {
  for (const auto& [patterns, follower] : kFollowers) {
    if (matches_any(patterns, function)) return follower;
  }
  return nullptr;
}

std::string opencl_kernel_name(const Debugger& debugger, uint64_t kernel) {
  std::string name;
  with_kernel(debugger, kernel, [&](Kernel& known) { name = known.name; });
  return name;
}

void describe_opencl_kernel(const Debugger& debugger, uint64_t kernel, StoppedCall& stop) {
  std::optional<Kernel> known;
  with_kernel(debugger, kernel, [&](Kernel& each) { known = each; });
  if (!known) {
    stop.kernel_arguments_absent_because = "that is no kernel which this process holds";
    return;
  }
  const ValueWriter writer = opencl_writer(debugger.objects);
  auto* handle = as<cl_kernel>(kernel);
  const auto count = query<cl_uint>(next.clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS);
  for (cl_uint i = 0; i < count; ++i) {
    CallArgument argument;
    std::optional<bool> is_local;
    if (next.clGetKernelArgInfo != nullptr) {
      argument.name = query_text(next.clGetKernelArgInfo, handle, i, CL_KERNEL_ARG_NAME);
      argument.type = query_text(next.clGetKernelArgInfo, handle, i, CL_KERNEL_ARG_TYPE_NAME);
      const auto space = query<cl_kernel_arg_address_qualifier>(next.clGetKernelArgInfo, handle, i,
                                                                CL_KERNEL_ARG_ADDRESS_QUALIFIER);
      if (space != 0) is_local = space == CL_KERNEL_ARG_ADDRESS_LOCAL;
    }
    if (argument.name.empty()) argument.name = std::to_string(i);
    if (const auto set = known->arguments.find(i); set != known->arguments.end()) {
      argument.value = value_of(writer, set->second, argument.type, is_local);
    } else {
      argument.absent_because = "not set";
    }
    stop.kernel_arguments.push_back(std::move(argument));
  }
}

std::string opencl_build_log(uint64_t program) {
  auto* handle = as<cl_program>(program);
  std::string log;
  for (cl_device_id device :
       query_list<std::vector<cl_device_id>>(next.clGetProgramInfo, handle, CL_PROGRAM_DEVICES)) {
    log += query_text(next.clGetProgramBuildInfo, handle, device, CL_PROGRAM_BUILD_LOG);
  }
  return log.substr(0, kTextLimit);
}

}  // namespace igt::debug
