#include "collect/debug/opencl_objects.h"

#include "base/process.h"
#include "base/strings.h"
#include "collect/opencl/objects.h"

namespace igt::debug {
namespace {

using opencl::next;
using opencl::Object;
using opencl::query;
using opencl::query_list;
using opencl::query_text;

template <class Handle>
Handle as(uint64_t word) {
  return reinterpret_cast<Handle>(word);  // NOLINT(performance-no-int-to-ptr)
}

std::optional<opencl::Kernel> kernel_of(uint64_t handle) {
  opencl::Objects* objects = opencl::Objects::get();
  return objects != nullptr ? objects->kernel(as<cl_kernel>(handle)) : std::nullopt;
}

std::string detail_of(const Debugger& debugger, const Object& object) {
  if (object.kind == Object::kSvm) return "";
  if (object.kind == Object::kProgram) return "not built";
  if (object.kind != Object::kQueue) {
    const auto flags =
        query<cl_mem_flags>(next.clGetMemObjectInfo, object.as<cl_mem>(), CL_MEM_FLAGS);
    return flags != 0 ? opencl_writer(debugger.objects)
                            .scalar("cl_mem_flags", scalar_of<cl_mem_flags>(), flags)
                      : "";
  }
  auto* const queue = object.as<cl_command_queue>();
  const auto properties =
      query<cl_command_queue_properties>(next.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  return (in_order ? "in order, on " : "out of order, on ") +
         query_text(next.clGetDeviceInfo,
                    query<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE),
                    CL_DEVICE_NAME);
}

class DebuggingObserver final : public opencl::Observer {
  bool wants_arguments() const override { return true; }

  void on_created(Object& object, const char* call) override {
    constexpr std::array kWords{"buffer", "sub-buffer", "image", "pipe", "SVM", "queue", "program"};
    Debugger* debugger = object.kind != Object::kKernel ? Debugger::get() : nullptr;
    if (debugger == nullptr) return;
    const ObjectKind kind = object.is_memory()              ? ObjectKind::kAllocation
                            : object.kind == Object::kQueue ? ObjectKind::kStream
                                                            : ObjectKind::kModule;
    debugger->add_object({{kind, 0, object.key, object.bytes, 0, kWords[object.kind], call,
                           detail_of(*debugger, object)},
                          {},
                          object.span != 0});
  }

  void on_released(const Object& object) override {
    if (Debugger* debugger = Debugger::get()) debugger->objects.release(object.key, UINT64_MAX);
  }

  // A build with a callback may still be under way, and then has no kernels yet.
  void on_built(cl_program program, bool has_callback) override {
    std::string names =
        has_callback ? "" : query_text(next.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
    names = join(split(names, ';'), ", ");
    if (Debugger* debugger = Debugger::get())
      debugger->objects.set_detail(address_of(program), names.empty() ? "" : "kernels: " + names);
  }
};

// `is_local` is not known where the driver keeps no names of arguments.
std::string value_of(const ValueWriter& writer, const opencl::KernelArgument& argument,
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
  return writer.raw(argument.bytes->substr(0, ValueWriter::kRawBytesShown), argument.size);
}

}  // namespace

void observe_objects(cl_icd_dispatch& table) {
  if (environment_value(kDebugVariable).empty()) return;
  opencl::add_observer(*new DebuggingObserver());
  opencl::follow_queues_and_programs(table);
}

std::string opencl_kernel_name(uint64_t kernel) {
  return kernel_of(kernel).value_or(opencl::Kernel()).name;
}

void describe_opencl_kernel(const Debugger& debugger, uint64_t kernel, StoppedCall& stop) {
  const auto known = kernel_of(kernel);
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
