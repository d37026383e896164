#include "collect/check/cuda/graphs.h"

#include "collect/check/blame.h"

namespace igt::mem {
namespace {

struct CaptureState {
  explicit CaptureState(CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphNode* ends = nullptr;
    size_t count = 0;
    if (driver().capture_info(stream, &status, &id, &graph, &ends, &count) == CUDA_SUCCESS &&
        count == 1) {
      last_node = ends[0];
    }
  }

  cuuint64_t id = 0;
  CUgraph graph = nullptr;
  CUgraphNode last_node = nullptr;
};

}  // namespace

// What a capture has allocated and freed again is gone for its later nodes, whenever they run.
void Graphs::check_arguments(const Launch& launch, uint64_t capture) {
  for (const uint64_t pointer : launch.pointers) {
    std::optional<Allocation> target;
    {
      const auto registry = checker_.registry();
      const Allocation* found = registry->at(pointer);
      if (found != nullptr && found->is_pool && found->memory == Memory::kForeign)
        target = target_of(*registry, pointer, kNow);
    }
    if (target && target->died != 0 && target->capture == capture)
      report_use_after_free(checker_, launch, pointer, target->facts_at(kNow));
  }
}

CUgraphNode Graphs::on_captured_launch(const Launch& launch, CUstream stream) {
  const CaptureState state(stream);
  if (state.graph == nullptr) return nullptr;
  check_arguments(launch, state.id);
  const Moment moment = checker_.registry()->capture_launch();
  const std::lock_guard lock(mutex_);
  auto& capture = captured_[state.graph];
  if (!capture || capture->id != state.id)
    capture = std::make_shared<Capture>(Capture{state.id, stream, {}, {}});
  if (capture->only_stream != stream) capture->only_stream = nullptr;
  capture->places[state.last_node] = capture->kernels.size();
  capture->kernels.emplace_back(moment, launch.kernel);
  return state.last_node;
}

void Graphs::on_captured_allocation(Allocation allocation, CUstream stream) {
  allocation.stack = checker_.stacks.here();
  {
    const std::lock_guard lock(mutex_);
    allocations_[{allocation.address, allocation.bytes + allocation.after}] = allocation;
  }
  allocation.capture = CaptureState(stream).id;
  checker_.registry()->add_graphs_own(allocation);
}

// What another graph has allocated lasts until this one is launched.
void Graphs::on_captured_free(uint64_t address, CUstream stream) {
  const uint64_t capture = CaptureState(stream).id;
  const uint32_t stack = checker_.stacks.here();
  const auto registry = checker_.registry();
  Allocation* block = registry->block_at(address);
  if (block != nullptr && block->is_graphs_own && block->capture == capture)
    registry->free(*block, stack, false);
}

bool Graphs::keeps(CUgraph destroyed) {
  const std::lock_guard lock(mutex_);
  const auto entry = captured_.extract(destroyed);
  if (!entry || entry.mapped()->only_stream != nullptr || entry.mapped().use_count() == 1)
    return false;
  kept_.emplace_back(destroyed, entry.mapped());
  return true;
}

void Graphs::destroy_unneeded() {
  std::unique_lock lock(mutex_);
  const auto first = std::partition(kept_.begin(), kept_.end(),
                                    [](const auto& each) { return !each.second.expired(); });
  const std::vector unneeded(first, kept_.end());
  kept_.erase(first, kept_.end());
  lock.unlock();
  for (const auto& each : unneeded) driver().destroy_graph(each.first);
}

void Graphs::on_allocation_node(uint64_t address, uint64_t padded_bytes) {
  Allocation allocation{address, padded_bytes};
  {
    const std::lock_guard lock(mutex_);
    const auto known = allocations_.find({address, padded_bytes});
    if (known != allocations_.end()) allocation = known->second;
  }
  // Adding it frees what the last launch left there.
  const auto registry = checker_.registry();
  checker_.announce_of_graph(registry->add_graphs_own(allocation), device_of_launch);
}

void Graphs::on_free(uint64_t address, uint32_t stack) {
  const auto registry = checker_.registry();
  Allocation* block = registry->block_at(address);
  if (block != nullptr && block->is_graphs_own) registry->free(*block, stack, false);
}

void Graphs::on_instantiated(CUgraph graph, CUgraphExec runnable) {
  const std::lock_guard lock(mutex_);
  const auto capture = captured_.find(graph);
  instantiated_[runnable] = capture != captured_.end() ? capture->second : nullptr;
}

void Graphs::forget(CUgraphExec runnable) {
  const std::lock_guard lock(mutex_);
  instantiated_.erase(runnable);
}

// The driver may launch a copy of the captured nodes. Those of one stream keep their order.
Moment Graphs::moment_of(CUgraphExec runnable, CUgraphNode node, size_t place,
                         const std::string& symbol) {
  const std::lock_guard lock(mutex_);
  const auto known = instantiated_.find(runnable);
  if (known == instantiated_.end() || !known->second) return 0;
  const Capture& capture = *known->second;
  if (capture.only_stream == nullptr) {
    const auto same = capture.places.find(node);
    place = same != capture.places.end() ? same->second : SIZE_MAX;
  }
  if (place >= capture.kernels.size()) return 0;
  const auto& [moment, kernel] = capture.kernels[place];
  return kernel->symbol == symbol ? moment : 0;
}

}  // namespace igt::mem
