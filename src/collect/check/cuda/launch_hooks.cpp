// Launches, and the ends of the code and the contexts that they need.
#include "base/clock.h"
#include "base/strings.h"
#include "collect/check/cuda/hooks.h"

namespace igt::mem::hooks {
namespace {

constexpr int64_t kPatienceAtEndNs = 10 * kSecond;

// A graph goes on using blocks after their allocator has taken them back, and so do the kernels
// that are handed its results.
void follow_graph_pools(Checker& checker, Launch& launch, bool is_captured) {
  bool uses_graphs_pool = false;
  {
    const auto registry = checker.registry();
    for (const uint64_t pointer : launch.arguments) {
      Allocation* outer = registry->outer_at(pointer);
      if (outer == nullptr || !outer->is_pool || outer->memory == Memory::kForeign) continue;
      const bool is_in_block = registry->block_at(pointer) != nullptr;
      if (is_captured && !is_in_block) registry->give_to_graphs(*outer);
      launch.whole_pools |= outer->in_graph && !is_in_block;
      uses_graphs_pool |= outer->in_graph && is_captured;
    }
  }
  if (uses_graphs_pool) {
    checker.unchecked(
        "In the pools that graphs' captures allocated from, all but the blocks' red zones: a graph "
        "goes on using blocks that were freed");
  }
}

// `check(launch)` makes the launch.
template <class Check>
CUresult launch_checked(CudaChecker& cuda, Launch launch, CUstream stream, Check check) {
  cuda.progress.prepare();
  const CUresult result = check(launch);
  if (result == CUDA_SUCCESS) cuda.progress.follow(std::move(launch), stream);
  return result;
}

CUresult launch_kernel(const Call& call, Count shared, CUstream given, const KernelCall& kernel) {
  CudaChecker& cuda = call.cuda;
  CUstream stream = call.named(given);
  const Run run = [&] { return kernel.run(kernel.function, kernel.parameters, kernel.extra); };
  Launch launch = cuda.launches.describe(kernel.function, kernel.parameters, kernel.extra);
  launch.dynamic_shared_bytes = shared;
  const bool is_captured = driver().is_capturing(stream);
  follow_graph_pools(cuda.checker, launch, is_captured);
  if (!launch.kernel) return run();
  if (is_captured) {
    const CUresult result = run();
    CUgraphNode node =
        result == CUDA_SUCCESS ? cuda.graphs.on_captured_launch(launch, stream) : nullptr;
    if (node != nullptr && cuda.inline_graphs) cuda.inline_graphs->on_captured_launch(launch, node);
    return result;
  }
  cuda.free_races.before_launch(launch, stream);
  return launch_checked(cuda, std::move(launch), stream, [&](Launch& own) {
    return cuda.inline_check != nullptr ? cuda.inline_check->launch_kernel(own, stream, kernel)
                                        : cuda.check->launch(own, stream, run);
  });
}

LaunchShape shape_of(Count x, Count y, Count z, Count block_x, Count block_y, Count block_z,
                     bool is_cooperative) {
  return {uint64_t{x} * y * z, block_x * block_y * block_z, is_cooperative};
}

// `has_ended()` is asked after the program's call.
template <class HasEnded>
CUresult end_context(const Call& call, CUcontext context, const Run& run, HasEnded has_ended) {
  if (context == nullptr) return run();
  call.cuda.before_end(context, now_ns() + kPatienceAtEndNs);
  const CUresult result = run();
  if (result == CUDA_SUCCESS && has_ended()) call.cuda.context_ended(context);
  return result;
}

bool is_active(CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  return driver().primary_state(device, &flags, &active) == CUDA_SUCCESS && active != 0;
}

}  // namespace

CUresult launch(const Call& call, CUfunction function, Count x, Count y, Count z, Count block_x,
                Count block_y, Count block_z, Count shared, CUstream stream, void** parameters,
                void** extra) {
  return launch_kernel(
      call, shared, stream,
      {function, parameters, extra, shape_of(x, y, z, block_x, block_y, block_z, false),
       [&](CUfunction own, void** list, void** more) {
         return call(own, x, y, z, block_x, block_y, block_z, shared, stream, list, more);
       }});
}

CUresult launch_together(const Call& call, CUfunction function, Count x, Count y, Count z,
                         Count block_x, Count block_y, Count block_z, Count shared, CUstream stream,
                         void** parameters) {
  return launch_kernel(
      call, shared, stream,
      {function, parameters, nullptr, shape_of(x, y, z, block_x, block_y, block_z, true),
       [&](CUfunction own, void** list, void** /*more*/) {
         return call(own, x, y, z, block_x, block_y, block_z, shared, stream, list);
       }});
}

CUresult launch_with(const Call& call, const CUlaunchConfig* config, CUfunction function,
                     void** parameters, void** extra) {
  if (config == nullptr) return call(config, function, parameters, extra);
  const bool is_cooperative =
      config->attrs != nullptr && std::any_of(config->attrs, config->attrs + config->numAttrs,
                                              [](const CUlaunchAttribute& each) {
                                                return each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE &&
                                                       each.value.cooperative != 0;
                                              });
  return launch_kernel(
      call, config->sharedMemBytes, config->hStream,
      {function, parameters, extra,
       shape_of(config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                config->blockDimY, config->blockDimZ, is_cooperative),
       [&](CUfunction own, void** list, void** more) { return call(config, own, list, more); }});
}

CUresult launch_graph(const Call& call, CUgraphExec graph, CUstream stream) {
  const Run run = [&] { return call(graph, stream); };
  if (driver().is_capturing(call.named(stream))) return run();
  Launch launch = call.cuda.launches.describe(nullptr, nullptr, nullptr);
  launch.whole_pools = true;
  Graphs::device_of_launch = call.cuda.heap.device_name();
  CudaChecker& cuda = call.cuda;
  return launch_checked(cuda, std::move(launch), call.named(stream), [&](Launch& own) {
    return cuda.inline_graphs ? cuda.inline_graphs->launch(graph, own, call.named(stream), run)
                              : cuda.check->launch(own, call.named(stream), run);
  });
}

CUresult end_capture(const Call& call, CUstream stream, CUgraph* graph) {
  const bool was_capturing = driver().is_capturing(call.named(stream));
  const CUresult result = call(stream, graph);
  if (was_capturing && !driver().is_capturing(call.named(stream)))
    call.cuda.heap.count_captures(-1);
  return result;
}

CUresult destroy_graph(const Call& call, CUgraph graph) {
  return call.cuda.graphs.keeps(graph) ? CUDA_SUCCESS : call(graph);
}

CUresult destroy_runnable_graph(const Call& call, CUgraphExec runnable) {
  if (call.cuda.inline_graphs) call.cuda.inline_graphs->forget(runnable);
  const CUresult result = call(runnable);
  call.cuda.graphs.destroy_unneeded();
  return result;
}

CUresult destroy_context(const Call& call, CUcontext context) {
  return end_context(call, context, [&] { return call(context); }, [] { return true; });
}

CUresult release_primary(const Call& call, CUdevice device) {
  CUcontext context = nullptr;
  if (is_active(device) && driver().retain_primary(&context, device) == CUDA_SUCCESS) {
    driver().release_primary(device);
  }
  return end_context(
      call, context, [&] { return call(device); },
      [&] { return contains(call.name, "Reset") || !is_active(device); });
}

}  // namespace igt::mem::hooks
