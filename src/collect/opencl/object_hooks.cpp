// What each of OpenCL's calls does to the program's objects.
#include <algorithm>
#include "base/process_memory.h"
#include "collect/opencl/objects.h"

namespace igt::opencl {

namespace {

using Table = cl_icd_dispatch;

bool keeps_values = false;

template <class Job>
void with_objects(Job job) {
  guarded([&] {
    if (Objects* objects = Objects::get()) job(*objects);
  });
}

std::shared_ptr<Object> new_object(Object::Kind kind, const void* handle) {
  auto object = std::make_shared<Object>();
  object->kind = kind;
  object->key = address_of(handle);
  return object;
}

void created(Objects& objects, Object::Kind kind, const char* call, cl_mem handle) {
  const auto get = next.clGetMemObjectInfo;
  auto* parent = query<cl_mem>(get, handle, CL_MEM_ASSOCIATED_MEMOBJECT);
  const auto object = new_object(kind, handle);
  object->bytes = query<size_t>(get, handle, CL_MEM_SIZE);
  // A view of another object has no memory, and so no context for it.
  if (parent == nullptr) object->context = query<cl_context>(get, handle, CL_MEM_CONTEXT);
  objects.add(object, call, parent);
}

void created(Objects& objects, Object::Kind kind, const char* call, const void* handle) {
  objects.add(new_object(kind, handle), call);
}

void created_kernel(Objects& objects, const char* call, cl_kernel handle, Kernel like = {}) {
  const auto object = new_object(Object::kKernel, handle);
  object->kernel = std::move(like);
  object->kernel.name = query_text(next.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  objects.add(object, call);
}

template <auto Member>
void follow_creation(Table& table, Object::Kind kind, const char* call) {
  add_hook<Member>(table, [=](auto create, auto... arguments) {
    auto* const handle = create(arguments...);
    if (handle != nullptr) with_objects([&](Objects& all) { created(all, kind, call, handle); });
    return handle;
  });
}
#define IGT_CREATES(function, kind) \
  follow_creation<&Table::function>(table, Object::kind, #function)

// Counting the program's references is exact, where a destructor callback would come late.
template <auto Retain, auto Release>
void follow_references(Table& table) {
  add_hook<Retain>(table, [](auto retain, auto handle) {
    with_objects([&](Objects& all) { all.retain(handle); });
    return retain(handle);
  });
  add_hook<Release>(table, [](auto release, auto handle) {
    with_objects([&](Objects& all) { all.release(handle); });
    return release(handle);
  });
}

void built(cl_program program, bool has_callback) {
  with_objects([&](Objects&) {
    for (Observer* each : observers()) each->on_built(program, has_callback);
  });
}

// An argument with no value is __local, or else a null buffer, which has a handle's size.
bool is_local_argument(cl_kernel kernel, cl_uint index, size_t bytes) {
  return bytes != sizeof(cl_mem) ||
         (next.clGetKernelArgInfo != nullptr &&
          query<cl_kernel_arg_address_qualifier>(next.clGetKernelArgInfo, kernel, index,
                                                 CL_KERNEL_ARG_ADDRESS_QUALIFIER) ==
              CL_KERNEL_ARG_ADDRESS_LOCAL);
}

KernelArgument argument_of(const void* value, size_t size) {
  KernelArgument argument{size};
  if (value != nullptr)
    argument.bytes.emplace(static_cast<const char*>(value),
                           std::min(size, KernelArgument::kBytesKept));
  return argument;
}

void set_svm_argument(Objects& objects, cl_kernel kernel, cl_uint index, const void* address) {
  KernelArgument argument = argument_of(&address, sizeof address);
  argument.is_svm = true;
  objects.set_argument(kernel, index, std::move(argument));
}

void follow_arguments(Table& table) {
  add_hook<&Table::clSetKernelArg>(
      table, [](auto set, cl_kernel kernel, cl_uint index, size_t size, const void* value) {
        const bool is_local =
            value == nullptr && kernel != nullptr && is_local_argument(kernel, index, size);
        if (is_local) with_objects([&](Objects& all) { all.before_local_argument(kernel); });
        const cl_int result = set(kernel, index, size, value);
        if (result != CL_SUCCESS || (!is_local && !keeps_values)) return result;
        with_objects([&](Objects& all) {
          KernelArgument argument = argument_of(value, size);
          argument.is_local = is_local;
          all.set_argument(kernel, index, std::move(argument));
        });
        return result;
      });
  if (!keeps_values) return;
  add_hook<&Table::clSetKernelArgSVMPointer>(
      table, [](auto set, cl_kernel kernel, cl_uint index, const void* address) {
        const cl_int result = set(kernel, index, address);
        if (result == CL_SUCCESS)
          with_objects([&](Objects& all) { set_svm_argument(all, kernel, index, address); });
        return result;
      });
  add_hook<&Table::clSetKernelExecInfo>(
      table,
      [](auto set, cl_kernel kernel, cl_kernel_exec_info what, size_t bytes, const void* value) {
        const cl_int result = set(kernel, what, bytes, value);
        if (result != CL_SUCCESS || what != CL_KERNEL_EXEC_INFO_SVM_PTRS) return result;
        with_objects([&](Objects& all) {
          all.clear_indirect_arguments(kernel);
          for (cl_uint i = 0; i < bytes / sizeof(void*); ++i)
            set_svm_argument(all, kernel, KernelArgument::kFirstIndirect + i,
                             static_cast<void* const*>(value)[i]);
        });
        return result;
      });
}

}  // namespace

void follow_kernels(Table& table) {
  keeps_values = std::any_of(observers().begin(), observers().end(),
                             [](const Observer* each) { return each->wants_arguments(); });
  follow_arguments(table);
  follow_references<&Table::clRetainKernel, &Table::clReleaseKernel>(table);
  add_hook<&Table::clCreateKernel>(table, [](auto create, auto... arguments) {
    cl_kernel kernel = create(arguments...);
    if (kernel != nullptr)
      with_objects([&](Objects& all) { created_kernel(all, "clCreateKernel", kernel); });
    return kernel;
  });
  add_hook<&Table::clCloneKernel>(table, [](auto clone, cl_kernel original, cl_int* result) {
    cl_kernel kernel = clone(original, result);
    if (kernel == nullptr) return kernel;
    with_objects([&](Objects& all) {
      created_kernel(all, "clCloneKernel", kernel, all.kernel(original).value_or(Kernel()));
    });
    return kernel;
  });
  add_hook<&Table::clCreateKernelsInProgram>(
      table, [](auto create, cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
        cl_uint own_count = 0;
        if (count == nullptr && kernels != nullptr) count = &own_count;
        const cl_int result = create(program, room, kernels, count);
        for (cl_uint i = 0;
             result == CL_SUCCESS && kernels != nullptr && i < std::min(room, *count); ++i)
          with_objects(
              [&](Objects& all) { created_kernel(all, "clCreateKernelsInProgram", kernels[i]); });
        return result;
      });
}

void follow_memory(Table& table) {
  IGT_CREATES(clCreateBuffer, kBuffer);
  IGT_CREATES(clCreateBufferWithProperties, kBuffer);
  IGT_CREATES(clCreateSubBuffer, kSubBuffer);
  IGT_CREATES(clCreateImage, kImage);
  IGT_CREATES(clCreateImage2D, kImage);
  IGT_CREATES(clCreateImage3D, kImage);
  IGT_CREATES(clCreateImageWithProperties, kImage);
  IGT_CREATES(clCreatePipe, kPipe);
  follow_references<&Table::clRetainMemObject, &Table::clReleaseMemObject>(table);
  add_hook<&Table::clSVMAlloc>(table, [](auto allocate, cl_context context, cl_svm_mem_flags flags,
                                         size_t bytes, cl_uint alignment) {
    void* address = allocate(context, flags, bytes, alignment);
    if (address == nullptr) return address;
    with_objects([&](Objects& all) {
      const auto object = new_object(Object::kSvm, address);
      object->bytes = object->span = bytes;
      object->context = context;
      all.add(object, "clSVMAlloc");
    });
    return address;
  });
  add_hook<&Table::clSVMFree>(table, [](auto release, cl_context context, void* address) {
    with_objects([&](Objects& all) { all.release(address); });
    release(context, address);
  });
  add_hook<&Table::clEnqueueSVMFree>(table, [](auto release, cl_command_queue queue, cl_uint count,
                                               void** addresses, auto callback, auto... rest) {
    // With a callback, the program frees them itself.
    for (cl_uint i = 0; callback == nullptr && addresses != nullptr && i < count; ++i)
      with_objects([&](Objects& all) { all.release(addresses[i]); });
    return release(queue, count, addresses, callback, rest...);
  });
}

void follow_queues_and_programs(Table& table) {
  IGT_CREATES(clCreateCommandQueue, kQueue);
  IGT_CREATES(clCreateCommandQueueWithProperties, kQueue);
  IGT_CREATES(clCreateProgramWithBinary, kProgram);
  IGT_CREATES(clCreateProgramWithBuiltInKernels, kProgram);
  IGT_CREATES(clCreateProgramWithIL, kProgram);
  IGT_CREATES(clCreateProgramWithSource, kProgram);
  follow_references<&Table::clRetainCommandQueue, &Table::clReleaseCommandQueue>(table);
  follow_references<&Table::clRetainProgram, &Table::clReleaseProgram>(table);
  add_hook<&Table::clBuildProgram>(
      table, [](auto build, cl_program program, cl_uint count, auto devices, auto options,
                auto callback, void* data) {
        const cl_int result = build(program, count, devices, options, callback, data);
        if (result == CL_SUCCESS) built(program, callback != nullptr);
        return result;
      });
  add_hook<&Table::clLinkProgram>(table, [](auto link, cl_context context, cl_uint count,
                                            auto devices, auto options, cl_uint parts,
                                            auto programs, auto callback, void* data,
                                            cl_int* result) {
    cl_program program =
        link(context, count, devices, options, parts, programs, callback, data, result);
    if (program == nullptr) return program;
    with_objects([&](Objects& all) { created(all, Object::kProgram, "clLinkProgram", program); });
    built(program, callback != nullptr);
    return program;
  });
}

}  // namespace igt::opencl
