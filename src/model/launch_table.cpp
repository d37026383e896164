#include "model/launch_table.h"

#include <utility>

#include "base/strings.h"
#include "gpu/cuda_functions.h"

namespace igt {
namespace {

constexpr size_t kLaunchesKept = 1 << 20;

}  // namespace

// Correlations count up, so the latest calls have a slot each.
LaunchTable::Launch& LaunchTable::slot_of(uint32_t process, uint32_t correlation) {
  if (launches_.empty()) launches_.resize(kLaunchesKept);
  return launches_[(correlation + (by_process_ ? process * 0x9E3779B1U : 0)) % kLaunchesKept];
}

LaunchTable::Verb LaunchTable::verb_of(uint32_t name) {
  const auto [known, is_new] = verbs_.try_emplace(name, Verb::kOther);
  if (!is_new) return known->second;
  const CudaFunction& function = cuda_function(catalog_.name(name));
  return known->second = function.has(CudaFunction::kRunsGraph)     ? Verb::kGraph
                         : function.has(CudaFunction::kRunsKernel)  ? Verb::kKernel
                         : function.role == CudaRole::kBeginCapture ? Verb::kBeginCapture
                         : function.role == CudaRole::kEndCapture   ? Verb::kEndCapture
                                                                    : Verb::kOther;
}

void LaunchTable::add(const Call& call) {
  Progress& progress = processes_[call.process];
  const Verb verb = call.error == 0 ? verb_of(call.name) : Verb::kOther;
  if (verb == Verb::kBeginCapture) ++progress.open_captures;
  if (verb == Verb::kEndCapture && progress.open_captures > 0) --progress.open_captures;
  if (call.category == Category::kWait && ends_with(catalog_.name(call.name), "Synchronize"))
    progress.last_wait_ns = call.start_ns;
  if (call.correlation == 0) return;

  Launch launch{call.start_ns, call.correlation, call.process, call.scope};
  // What is captured into a graph does not run.
  if (progress.open_captures == 0 && (verb == Verb::kKernel || verb == Verb::kGraph)) {
    launch.awaits = verb == Verb::kGraph ? Launch::kGraph : Launch::kKernel;
    first_launch_ns_ = std::min(first_launch_ns_, call.start_ns);
  }
  Launch& slot = slot_of(call.process, call.correlation);
  // A driver's call inside the runtime's has the same correlation.
  if (slot.correlation != call.correlation || slot.process != call.process) retire(slot);
  slot = launch;
}

const LaunchTable::Launch* LaunchTable::take_for(const Work& work) {
  Launch& launch = slot_of(work.process, work.correlation);
  if (work.correlation == 0 || launch.correlation != work.correlation ||
      (by_process_ && launch.process != work.process)) {
    if (work.kind == WorkKind::kKernel && work.start_ns >= first_launch_ns_) ++unlinked_kernels_;
    return nullptr;
  }
  has_answered_graph_ |= launch.awaits == Launch::kGraph;
  if (std::exchange(launch.awaits, Launch::kNothing) != Launch::kNothing) {
    Progress& progress = processes_[launch.process];
    progress.first_answered_ns = std::min(progress.first_answered_ns, launch.start_ns);
    progress.last_answered_ns = std::max(progress.last_answered_ns, launch.start_ns);
  }
  return &launch;
}

void LaunchTable::retire(const Launch& launch) {
  if (launch.awaits == Launch::kNothing) return;
  const Progress& progress = processes_[launch.process];
  const bool must_have_run =
      launch.start_ns < std::max(progress.last_answered_ns, progress.last_wait_ns);
  if (launch.awaits == Launch::kGraph) {
    if (must_have_run || !has_answered_graph_) ++lost_.graphs;
  } else if (progress.first_answered_ns == INT64_MAX ||
             (must_have_run && launch.start_ns > progress.first_answered_ns)) {
    ++lost_.kernels;
  }
}

LaunchTable::Lost LaunchTable::finish() {
  if (first_launch_ns_ == INT64_MAX) return {};
  for (const Launch& launch : launches_) retire(launch);
  // Their work may be there, and only lack the link.
  if (!has_answered_graph_ && unlinked_kernels_ >= lost_.graphs) lost_.graphs = 0;
  if (unlinked_kernels_ >= lost_.kernels) lost_.kernels = 0;
  return lost_;
}

}  // namespace igt
