// Gives each enqueued command an event, and says what the command is.
#include <tuple>

#include "base/process_memory.h"
#include "collect/opencl/extensions.h"
#include "collect/opencl/objects.h"
#include "collect/trace/opencl/tracer.h"

namespace igt::opencl {
namespace {

// SVM counts as the device's memory, and any other address as the host's.
Direction direction_of_copy(const void* target, const void* source) {
  Objects* objects = Objects::get();
  const bool to_device = objects != nullptr && objects->is_svm(target);
  if (objects != nullptr && objects->is_svm(source))
    return to_device ? Direction::kDeviceToDevice : Direction::kDeviceToHost;
  return to_device ? Direction::kHostToDevice : Direction::kHostToHost;
}

using Table = cl_icd_dispatch;

// What a description may look at, beside the call's arguments.
struct Enqueued {
  Tracer& tracer;
  cl_command_queue queue;
  void* mapped;  // what a map returned
  Work& work;

  void set(WorkKind kind, Direction direction, size_t bytes) const {
    work.kind = kind;
    work.direction = direction;
    work.bytes = static_cast<int64_t>(bytes);
  }
  void copy(Direction direction, size_t bytes) const { set(WorkKind::kCopy, direction, bytes); }
  void fill(size_t bytes) const { set(WorkKind::kMemset, Direction::kNone, bytes); }

  // A map may move nothing, so it is not a copy.
  void map(const void* address, size_t bytes) const {
    set(WorkKind::kMap, Direction::kNone, bytes);
    tracer.mappings.add(address, work.bytes);
  }
  void unmap(const void* address) const {
    set(WorkKind::kMap, Direction::kNone, static_cast<size_t>(tracer.mappings.take(address)));
  }

  void kernel(cl_kernel handle, const Shape& shape) const {
    const HandleIds::Kernel known = tracer.ids.kernel(handle);
    work.name = known.name;
    work.shape = shape;
    work.shape.dynamic_shared_bytes = known.argument_local_bytes;
    work.static_shared_bytes = known.declared_local_bytes.value_or(0);
    if (known.declared_local_bytes) work.flags |= Work::kHasShared;
  }
};

size_t volume(const size_t* region) { return region[0] * region[1] * region[2]; }

size_t image_bytes(cl_mem image, const size_t* region) {
  return volume(region) * query<size_t>(next.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
}

bool is_readable(const size_t* sizes, cl_uint count) {
  std::array<size_t, 3> copy{};
  errno = 0;
  return ProcessMemory(getpid()).read(reinterpret_cast<uint64_t>(sizes), copy.data(),
                                      count * sizeof(size_t)) ||
         errno == EPERM || errno == ENOSYS;  // a sandbox, in which it cannot be told
}

enum class GridUnit { kBlocks, kWorkItems };

Shape shape_of(cl_uint dimensions, const size_t* global, const size_t* local, GridUnit unit) {
  if (global == nullptr || dimensions < 1 || dimensions > 3) return {};
  // Work-items are counted for a launch that failed, whose pointers the driver may not have read.
  if (unit == GridUnit::kWorkItems &&
      (!is_readable(global, dimensions) || (local != nullptr && !is_readable(local, dimensions)))) {
    return {};
  }
  std::array<size_t, 3> grid{1, 1, 1};
  std::array<size_t, 3> block{};
  if (local != nullptr) block = {1, 1, 1};
  for (cl_uint i = 0; i < dimensions; ++i) {
    if (local != nullptr) block[i] = local[i];
    grid[i] = unit == GridUnit::kBlocks && block[i] != 0 ? (global[i] + block[i] - 1) / block[i]
                                                         : global[i];
  }
  const auto narrow = [](size_t size) {
    return static_cast<uint32_t>(std::min<size_t>(size, UINT32_MAX));
  };
  return {grid[0],
          narrow(grid[1]),
          narrow(grid[2]),
          narrow(block[0]),
          narrow(block[1]),
          narrow(block[2]),
          0};
}

// `describe` gets the arguments after the queue, once the driver has accepted them.
template <class Describe, class Result, class... Argument>
Result enqueue(Describe describe, Result (*function)(cl_command_queue, Argument...),
               cl_command_queue queue, Argument... arguments) {
  CurrentCall& call = *current_call;
  if (!call.wants_work) return function(queue, arguments...);
  std::tuple<cl_command_queue, Argument...> all(queue, arguments...);
  cl_event own_event = nullptr;
  cl_event*& event = std::get<cl_event*>(all);
  if (event == nullptr) event = &own_event;
  const Result result = std::apply(function, all);

  void* mapped = nullptr;
  if constexpr (std::is_pointer_v<Result>) {
    mapped = result;
    if (mapped == nullptr) return result;
  } else if (result != CL_SUCCESS) {
    return result;
  }
  if (*event == nullptr) return result;
  if (event != &own_event) next.clRetainEvent(*event);
  with_tracer([&](Tracer& tracer) {
    const HandleIds::Queue known = tracer.ids.queue(queue);
    Command& command = call.command.emplace();
    command.event = *event;
    command.in_order = known.in_order;
    command.work.api = Api::kOpenCl;
    command.work.device = known.device;
    command.work.context = known.context;
    command.work.stream = known.stream;
    describe(Enqueued{tracer, queue, mapped, command.work}, arguments...);
  });
  return result;
}

template <auto Member, class Describe>
void hook(Table& inner, Describe describe) {
  set_hook<Member>(inner, [describe](auto function, auto... arguments) {
    return enqueue(describe, function, arguments...);
  });
}

void note_failed_launch(cl_int result, cl_kernel kernel, const Shape& shape) {
  with_tracer([&](Tracer& tracer) {
    // The handle may be the very thing that is wrong.
    const bool known = result != CL_INVALID_KERNEL && result != CL_INVALID_COMMAND_QUEUE;
    FailedLaunch& failed = current_call->failed_launch.emplace();
    failed.shape = shape;
    if (!known) {
      failed.name = tracer.stream.name_id("(unknown kernel)");
      return;
    }
    const HandleIds::Kernel described = tracer.ids.kernel(kernel);
    failed.name = described.name;
    failed.shape.dynamic_shared_bytes = described.argument_local_bytes;
  });
}

using Size = const size_t*;
using In = const Enqueued&;
constexpr Direction kToHost = Direction::kDeviceToHost;
constexpr Direction kToDevice = Direction::kHostToDevice;
constexpr Direction kOnDevice = Direction::kDeviceToDevice;

// Runs `enqueue_kernel`, given the description of its work.
template <class ShapeOf, class Enqueue>
cl_int launch(cl_kernel kernel, ShapeOf shape, Enqueue enqueue_kernel) {
  const cl_int result =
      enqueue_kernel([&](In in, auto...) { in.kernel(kernel, shape(GridUnit::kBlocks)); });
  if (result != CL_SUCCESS) note_failed_launch(result, kernel, shape(GridUnit::kWorkItems));
  return result;
}

void hook_kernels(Table& inner) {
  set_hook<&Table::clEnqueueNDRangeKernel>(
      inner, [](auto function, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                Size offset, Size global, Size local, auto... rest) {
        const auto shape = [&](GridUnit unit) { return shape_of(dimensions, global, local, unit); };
        return launch(kernel, shape, [&](auto describe) {
          return enqueue(describe, function, queue, kernel, dimensions, offset, global, local,
                         rest...);
        });
      });
  set_hook<&Table::clEnqueueTask>(
      inner, [](auto function, cl_command_queue queue, cl_kernel kernel, auto... rest) {
        const auto shape = [](GridUnit) { return Shape{1, 1, 1, 1, 1, 1, 0}; };
        return launch(kernel, shape, [&](auto describe) {
          return enqueue(describe, function, queue, kernel, rest...);
        });
      });
  hook<&Table::clEnqueueNativeKernel>(inner, [](In, auto...) {});
}

void hook_buffers(Table& inner) {
  const auto linear = [](Direction direction) {
    return [direction](In in, cl_mem, auto, size_t, size_t bytes, auto...) {
      in.copy(direction, bytes);
    };
  };
  const auto rectangle = [](Direction direction) {
    return [direction](In in, cl_mem, auto, Size, Size, Size region, auto...) {
      in.copy(direction, volume(region));
    };
  };
  hook<&Table::clEnqueueReadBuffer>(inner, linear(kToHost));
  hook<&Table::clEnqueueWriteBuffer>(inner, linear(kToDevice));
  hook<&Table::clEnqueueCopyBuffer>(inner, [](In in, cl_mem, cl_mem, size_t, size_t, size_t bytes,
                                              auto...) { in.copy(kOnDevice, bytes); });
  hook<&Table::clEnqueueReadBufferRect>(inner, rectangle(kToHost));
  hook<&Table::clEnqueueWriteBufferRect>(inner, rectangle(kToDevice));
  hook<&Table::clEnqueueCopyBufferRect>(inner, rectangle(kOnDevice));
  hook<&Table::clEnqueueFillBuffer>(inner, [](In in, cl_mem, const void*, size_t, size_t,
                                              size_t bytes, auto...) { in.fill(bytes); });
  hook<&Table::clEnqueueMapBuffer>(inner, [](In in, cl_mem, cl_bool, cl_map_flags, size_t,
                                             size_t bytes, auto...) { in.map(in.mapped, bytes); });
  hook<&Table::clEnqueueUnmapMemObject>(
      inner, [](In in, cl_mem, void* address, auto...) { in.unmap(address); });
  hook<&Table::clEnqueueMigrateMemObjects>(inner, [](In in, cl_uint count, const cl_mem* objects,
                                                     cl_mem_migration_flags flags, auto...) {
    size_t bytes = 0;
    for (cl_uint i = 0; i < count; ++i) {
      bytes += query<size_t>(next.clGetMemObjectInfo, objects[i], CL_MEM_SIZE);
    }
    in.set(WorkKind::kMigration, (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0 ? kToHost : kToDevice,
           bytes);
  });
}

void hook_images(Table& inner) {
  const auto with_host = [](Direction direction) {
    return [direction](In in, cl_mem image, cl_bool, Size, Size region, auto...) {
      in.copy(direction, image_bytes(image, region));
    };
  };
  hook<&Table::clEnqueueReadImage>(inner, with_host(kToHost));
  hook<&Table::clEnqueueWriteImage>(inner, with_host(kToDevice));
  hook<&Table::clEnqueueCopyImage>(
      inner, [](In in, cl_mem image, cl_mem, Size, Size, Size region, auto...) {
        in.copy(kOnDevice, image_bytes(image, region));
      });
  hook<&Table::clEnqueueCopyImageToBuffer>(
      inner, [](In in, cl_mem image, cl_mem, Size, Size region, auto...) {
        in.copy(kOnDevice, image_bytes(image, region));
      });
  hook<&Table::clEnqueueCopyBufferToImage>(
      inner, [](In in, cl_mem, cl_mem image, size_t, Size, Size region, auto...) {
        in.copy(kOnDevice, image_bytes(image, region));
      });
  hook<&Table::clEnqueueFillImage>(inner, [](In in, cl_mem image, const void*, Size, Size region,
                                             auto...) { in.fill(image_bytes(image, region)); });
  hook<&Table::clEnqueueMapImage>(
      inner, [](In in, cl_mem image, cl_bool, cl_map_flags, Size, Size region, auto...) {
        in.map(in.mapped, image_bytes(image, region));
      });
}

void hook_shared_virtual_memory(Table& inner) {
  hook<&Table::clEnqueueSVMMemcpy>(
      inner, [](In in, cl_bool, void* target, const void* source, size_t bytes, auto...) {
        in.copy(direction_of_copy(target, source), bytes);
      });
  hook<&Table::clEnqueueSVMMemFill>(
      inner, [](In in, void*, const void*, size_t, size_t bytes, auto...) { in.fill(bytes); });
  hook<&Table::clEnqueueSVMMap>(inner, [](In in, cl_bool, cl_map_flags, void* address, size_t bytes,
                                          auto...) { in.map(address, bytes); });
  hook<&Table::clEnqueueSVMUnmap>(inner, [](In in, void* address, auto...) { in.unmap(address); });
  hook<&Table::clEnqueueSVMMigrateMem>(
      inner, [](In in, auto...) { in.set(WorkKind::kMigration, Direction::kNone, 0); });
}

// A command buffer has one event for all its commands, so not even their times could be had.
uintptr_t count_as_lost(ExtensionCall& call) {
  const uintptr_t result = call.run();
  with_tracer([&](Tracer& tracer) {
    Stream& stream = tracer.stream;
    const bool is_wanted = (stream.call_flags(call.name, Category::kLaunch) & Call::kKeepWork) != 0;
    if (!has_failed(result) && is_wanted && stream.gate.is_open(now_ns()))
      stream.ring.count(LossStat::kExtensionCommands);
  });
  return result;
}

}  // namespace

void hook_commands(cl_icd_dispatch& inner) {
  hook_kernels(inner);
  hook_buffers(inner);
  hook_images(inner);
  hook_shared_virtual_memory(inner);
  hook_extensions(
      inner, [](std::string_view name) { return enqueues_work(name) ? count_as_lost : nullptr; });
}

}  // namespace igt::opencl
