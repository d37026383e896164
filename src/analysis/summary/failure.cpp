#include "analysis/summary/failure.h"

#include "format/gpu_errors.h"

namespace igt {
namespace {

constexpr size_t kEntryCap = 1 << 16, kMostSuspects = 16;

bool was_launched_before(const Work& a, const Work& b) {
  return std::tie(a.correlation, a.graph_node) < std::tie(b.correlation, b.graph_node);
}

}  // namespace

void merge(std::optional<Failure>& into, const std::optional<Failure>& other) {
  const auto rank = [](const Failure& each) {
    return std::pair(each.kind == Failure::kHang, each.kernels.empty());
  };
  if (other && (!into || rank(*other) < rank(*into))) into = other;
}

void FailureFinder::add_untimed(const Work& work) {
  if (work.kind != WorkKind::kKernel || work.measured() || first_.size() == kEntryCap) return;
  Work& first =
      first_.emplace(std::tuple(work.process, work.device, work.stream), work).first->second;
  if (was_launched_before(work, first)) first = work;
}

void FailureFinder::add_failed(const Call& call) {
  if (call.api == Api::kCuda && stops_gpu(call.result) && errors_.size() < kEntryCap)
    errors_.emplace(call.process, call.error);
}

void FailureFinder::name_kernels(uint32_t process, Failure& failure) const {
  std::vector<Work> suspects;
  for (auto each = first_.lower_bound({process, 0, 0});
       each != first_.end() && each->second.process == process; ++each) {
    suspects.push_back(each->second);
  }
  if (suspects.empty()) return;
  std::stable_sort(suspects.begin(), suspects.end(), was_launched_before);
  suspects.resize(std::min(suspects.size(), kMostSuspects));
  for (const Work& work : suspects) {
    const std::string name = catalog_.name(work.name);
    if (std::count(failure.kernels.begin(), failure.kernels.end(), name) == 0)
      failure.kernels.push_back(name);
  }
  const auto name_of = [&](uint32_t id) { return catalog_.name(id); };
  const auto frames = catalog_.stack(suspects[0].stack);
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
    failure.stack.push_back(place_of(**frame, name_of));
  if (const Frame* own = own_frame_in(catalog_, suspects[0].stack))
    failure.own_frame = place_of(*own, name_of);
}

std::optional<Failure> FailureFinder::failure_of(const Process& process) const {
  const std::string pid = std::to_string(process.pid);
  const auto failed_call = errors_.find(process.id);
  Failure failure;
  failure.pid = process.pid;
  failure.error = failed_call != errors_.end() ? catalog_.name(failed_call->second)
                                               : catalog_.fact(kStopFact + pid).value_or("");
  if (const StoppingError* error = stopping_error(failure.error)) {
    failure.kind = error->code == kAssertError ? Failure::kAssert : Failure::kFault;
  } else if (const auto stalled = catalog_.fact(kStallFact + pid)) {
    failure.kind = Failure::kHang;
    failure.stalled_ns = std::max<int64_t>(std::strtoll(stalled->c_str(), nullptr, 10), 0);
  } else {
    return std::nullopt;
  }
  return failure;
}

std::optional<Failure> FailureFinder::result() const {
  std::optional<Failure> found;
  for (const auto& [id, process] : catalog_.processes()) {
    auto failure = failure_of(process);
    if (!failure) continue;
    name_kernels(id, *failure);
    merge(found, failure);
    if (found->kind != Failure::kHang && !found->kernels.empty()) break;
  }
  return found;
}

}  // namespace igt
