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

CUresult launch_checked(CudaChecker& cuda, Launch launch, CUstream stream, const Run& run) {
  cuda.progress.prepare();
  const CUresult result = cuda.check->launch(launch, stream, run);
  if (result == CUDA_SUCCESS) cuda.progress.follow(std::move(launch), stream);
  return result;
}

CUresult launch_kernel(const Call& call, CUfunction function, Count shared, CUstream stream,
                       void** parameters, void** extra, const Run& run) {
  CudaChecker& cuda = call.cuda;
  Launch launch = cuda.launches.describe(function, parameters, extra);
  launch.dynamic_shared_bytes = shared;
  const bool is_captured = driver().is_capturing(call.named(stream));
  follow_graph_pools(cuda.checker, launch, is_captured);
  if (!launch.kernel) return run();
  if (is_captured) {
    const CUresult result = run();
    if (result == CUDA_SUCCESS) cuda.graphs.on_captured_launch(launch, call.named(stream));
    return result;
  }
  cuda.free_races.before_launch(launch, call.named(stream));
  return launch_checked(cuda, std::move(launch), call.named(stream), run);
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
  return launch_kernel(call, function, shared, stream, parameters, extra, [&] {
    return call(function, x, y, z, block_x, block_y, block_z, shared, stream, parameters, extra);
  });
}

CUresult launch_together(const Call& call, CUfunction function, Count x, Count y, Count z,
                         Count block_x, Count block_y, Count block_z, Count shared, CUstream stream,
                         void** parameters) {
  return launch_kernel(call, function, shared, stream, parameters, nullptr, [&] {
    return call(function, x, y, z, block_x, block_y, block_z, shared, stream, parameters);
  });
}

CUresult launch_with(const Call& call, const CUlaunchConfig* config, CUfunction function,
                     void** parameters, void** extra) {
  const Run run = [&] { return call(config, function, parameters, extra); };
  if (config == nullptr) return run();
  return launch_kernel(call, function, config->sharedMemBytes, config->hStream, parameters, extra,
                       run);
}

CUresult launch_graph(const Call& call, CUgraphExec graph, CUstream stream) {
  const Run run = [&] { return call(graph, stream); };
  if (driver().is_capturing(call.named(stream))) return run();
  Launch launch = call.cuda.launches.describe(nullptr, nullptr, nullptr);
  launch.whole_pools = true;
  Graphs::device_of_launch = call.cuda.heap.device_name();
  return launch_checked(call.cuda, std::move(launch), call.named(stream), run);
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
