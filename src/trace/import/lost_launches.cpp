#include "trace/import/lost_launches.h"

#include "base/strings.h"

namespace igt {

uint8_t LostLaunches::on_call(const Call& call) {
  Progress& progress = processes_[call.process];
  if (call.category == Category::kWait && ends_with(catalog_.name(call.name), "Synchronize"))
    progress.last_wait_ns = call.start_ns;
  if (call.error != 0) return 0;
  const CudaFunction*& function = functions_[call.name];
  if (function == nullptr) function = &cuda_function(catalog_.name(call.name));
  if (function->role == CudaRole::kBeginCapture) ++progress.open_captures;
  if (function->role == CudaRole::kEndCapture && progress.open_captures > 0)
    --progress.open_captures;
  // What is captured into a graph does not run.
  if (call.correlation == 0 || progress.open_captures > 0 ||
      !function->has(CudaFunction::kRunsKernel | CudaFunction::kRunsGraph))
    return 0;
  first_launch_ns_ = std::min(first_launch_ns_, call.start_ns);
  return Call::kExpectsWork | (function->has(CudaFunction::kRunsGraph) ? Call::kManyWorks : 0);
}

void LostLaunches::on_work(const Work& work, const Linker::Launch* launch) {
  if (launch == nullptr) {
    if (work.kind == WorkKind::kKernel && work.start_ns >= first_launch_ns_) ++unlinked_kernels_;
  } else if (launch->owes_work()) {
    has_answered_graph_ |= (launch->flags & Call::kManyWorks) != 0;
    Progress& progress = processes_[launch->process];
    progress.first_answered_ns = std::min(progress.first_answered_ns, launch->start_ns);
    progress.last_answered_ns = std::max(progress.last_answered_ns, launch->start_ns);
  }
}

void LostLaunches::on_unanswered(const Linker::Launch& launch) {
  const Progress& progress = processes_[launch.process];
  const bool must_have_run =
      launch.start_ns < std::max(progress.last_answered_ns, progress.last_wait_ns);
  if ((launch.flags & Call::kManyWorks) != 0) {
    if (must_have_run || !has_answered_graph_) ++lost_.graphs;
  } else if (progress.first_answered_ns == INT64_MAX ||
             (must_have_run && launch.start_ns > progress.first_answered_ns)) {
    ++lost_.kernels;
  }
}

LostLaunches::Lost LostLaunches::finish() {
  // Their work may be there, and only lack the link.
  if (!has_answered_graph_ && unlinked_kernels_ >= lost_.graphs) lost_.graphs = 0;
  if (unlinked_kernels_ >= lost_.kernels) lost_.kernels = 0;
  return lost_;
}

}  // namespace igt
