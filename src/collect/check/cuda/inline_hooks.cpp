// The calls that matter only where kernels are rewritten.
#include "base/strings.h"
#include "collect/check/cuda/hooks.h"

namespace igt::mem::hooks {
namespace {

using KernelNode = InlineGraphs::KernelNode;

// The host cannot prepare the launches of a graph that kernels launch.
CUresult instantiate_any(const Call& call, CUgraphExec* out, CUgraph graph, uint64_t flags,
                         const Run& run) {
  const bool is_followed = call.cuda.inline_graphs && out != nullptr && graph != nullptr &&
                           (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) == 0;
  return is_followed ? call.cuda.inline_graphs->instantiate(out, graph, run) : run();
}

}  // namespace

CUresult instantiate(const Call& call, CUgraphExec* out, CUgraph graph, void* node, void* log,
                     size_t log_bytes) {
  return instantiate_any(call, out, graph, 0,
                         [&] { return call(out, graph, node, log, log_bytes); });
}

CUresult instantiate_flagged(const Call& call, CUgraphExec* out, CUgraph graph, uint64_t flags) {
  return instantiate_any(call, out, graph, flags, [&] { return call(out, graph, flags); });
}

CUresult instantiate_with(const Call& call, CUgraphExec* out, CUgraph graph,
                          CUDA_GRAPH_INSTANTIATE_PARAMS* how) {
  return instantiate_any(call, out, graph, how != nullptr ? how->flags : 0,
                         [&] { return call(out, graph, how); });
}

CUresult update_from(const Call& call, CUgraphExec runnable, CUgraph graph, bool is_whole,
                     const Run& run) {
  return call.cuda.inline_graphs && graph != nullptr
             ? call.cuda.inline_graphs->update(runnable, graph, is_whole, run)
             : run();
}

CUresult set_child_graph(const Call& call, CUgraphExec runnable, CUgraphNode node, CUgraph graph) {
  return update_from(call, runnable, graph, false, [&] { return call(runnable, node, graph); });
}

// The first version of the struct is the start of the second.
CUresult set_node_kernel(const Call& call, CUgraphExec runnable, CUgraphNode node,
                         const void* given) {
  if (!call.cuda.inline_graphs || given == nullptr) return call(runnable, node, given);
  KernelNode kernel{};
  std::memcpy(&kernel, given,
              ends_with(call.name, "_v2") ? sizeof kernel : offsetof(KernelNode, kern));
  return call.cuda.inline_graphs->set_kernel(
      runnable, node, kernel, [&](const KernelNode& own) { return call(runnable, node, &own); });
}

CUresult set_any_node(const Call& call, CUgraphExec runnable, CUgraphNode node, AnyNode* given) {
  if (!call.cuda.inline_graphs || given == nullptr || given->type != CU_GRAPH_NODE_TYPE_KERNEL)
    return Touching<touched::updated<AnyNode>>::hook(call, runnable, node, given);
  return call.cuda.inline_graphs->set_kernel(runnable, node, given->kernel,
                                             [&](const KernelNode& own) {
                                               AnyNode changed = *given;
                                               changed.kernel = own;
                                               return call(runnable, node, &changed);
                                             });
}

CUresult add_to_link(const Call& call, CUlinkState link, CUjitInputType type, void* data,
                     size_t bytes, const char* name, unsigned count, CUjit_option* options,
                     void** values) {
  const bool has_own =
      count > 0 && (options == nullptr || values == nullptr ||
                    std::count(options, options + count, CU_JIT_GENERATE_LINE_INFO) +
                            std::count(options, options + count, CU_JIT_GENERATE_DEBUG_INFO) >
                        0);
  if (call.cuda.inline_check == nullptr || type != CU_JIT_INPUT_PTX || has_own)
    return call(link, type, data, bytes, name, count, options, values);
  std::vector<CUjit_option> all_options(options, options + count);
  std::vector<void*> all_values(values, values + count);
  all_options.push_back(CU_JIT_GENERATE_LINE_INFO);
  all_values.push_back(reinterpret_cast<void*>(1));  // NOLINT(performance-no-int-to-ptr)
  const CUresult result =
      call(link, type, data, bytes, name, count + 1, all_options.data(), all_values.data());
  for (unsigned i = 0; i < count; ++i) {
    if (values[i] != all_values[i]) values[i] = all_values[i];
  }
  return result;
}

}  // namespace igt::mem::hooks
