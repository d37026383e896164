#include "analysis/summary/failure.h"

#include <set>

#include "base/pattern.h"
#include "base/strings.h"
#include "format/gpu_errors.h"

namespace igt {
namespace {

constexpr size_t kKernelCap = 1 << 16, kMostSuspects = 16;

bool was_launched_before(const Work& a, const Work& b) {
  return std::tie(a.correlation, a.graph_node) < std::tie(b.correlation, b.graph_node);
}

bool is_of_library(const std::string& kernel) {
  return matches_any("*at::* *cub::* *cudnn* *cutlass* *thrust::* nccl* nvjet* sm[0-9]*", kernel);
}

// It can still fault, through a device variable or an address in an integer, but that is rare.
bool takes_only_numbers(const std::string& kernel) {
  const size_t open = kernel.rfind('(');
  if (open == std::string::npos || kernel.back() != ')') return false;
  std::string types = kernel.substr(open + 1, kernel.size() - open - 2);
  std::replace(types.begin(), types.end(), ',', ' ');
  const auto words = split(types, ' ');
  return std::all_of(words.begin(), words.end(), [](const std::string& word) {
    return word.empty() || matches_any("bool char short int long unsigned float double", word);
  });
}

// Such a program may leave a persistent kernel running.
bool ended_as_meant(const Process& process, const Catalog& catalog) {
  return process.ending == Ending::kClean && !catalog.runs().empty() &&
         std::all_of(catalog.runs().begin(), catalog.runs().end(), [](const auto& run) {
           return run.second.ended == Run::kEnded && run.second.exit_status == 0;
         });
}

}  // namespace

void merge(std::optional<Failure>& into, const std::optional<Failure>& other) {
  const auto rank = [](const Failure& each) {
    return std::pair(each.kind == Failure::kHang, each.kernels.empty());
  };
  if (other && (!into || rank(*other) < rank(*into))) into = other;
}

void FailureFinder::add_untimed(const Work& work) {
  if (work.kind != WorkKind::kKernel || work.measured() || first_.size() == kKernelCap) return;
  Work& first =
      first_
          .emplace(std::array<uint32_t, 4>{work.process, work.device, work.stream, work.name}, work)
          .first->second;
  if (was_launched_before(work, first)) first = work;
}

void FailureFinder::add_failed(const Call& call) {
  if (has_feature(call.api, ApiTraits::kStickyErrors) && stops_gpu(call.result) &&
      errors_.size() < kKernelCap)
    errors_.emplace(call.process, call.error);
}

// Of each stream, in the order of their launches.
std::vector<Work> FailureFinder::first_untimed(ProcessId process, bool of_each_name) const {
  std::vector<Work> all, first;
  for (auto each = first_.lower_bound({process, 0, 0, 0});
       each != first_.end() && each->second.process == process; ++each) {
    all.push_back(each->second);
  }
  std::stable_sort(all.begin(), all.end(), was_launched_before);
  std::set<std::pair<uint32_t, uint32_t>> streams;
  for (const Work& work : all) {
    if (streams.emplace(work.device, work.stream).second || of_each_name) first.push_back(work);
  }
  return first;
}

void FailureFinder::name_kernels(const Process& process, Failure& failure) const {
  const auto more = catalog_.fact(fact::kGpuSuspects.of(process.pid));
  // Where the fault took earlier times with it, any may be the one, and the program's own first.
  const bool lost_times = more.empty() && failure.kind == Failure::kFault;
  std::vector<Work> suspects = first_untimed(process.id, lost_times);
  if (lost_times) {
    std::stable_partition(suspects.begin(), suspects.end(), [&](const Work& work) {
      return !is_of_library(catalog_.name(work.name));
    });
  }
  if (failure.kind == Failure::kFault) {
    std::stable_partition(suspects.begin(), suspects.end(), [&](const Work& work) {
      return !takes_only_numbers(catalog_.name(work.name));
    });
  }
  const auto add = [&](const std::string& name) {
    if (!name.empty() && failure.kernels.size() < kMostSuspects &&
        std::count(failure.kernels.begin(), failure.kernels.end(), name) == 0) {
      failure.kernels.push_back(name);
    }
  };
  std::vector<std::string> lines = more;
  lines.resize(std::max<size_t>(lines.size(), 1));
  const bool is_graph = contains(lines[0], "Graph");
  if (is_graph) add("(a kernel in a graph)");
  if (!is_graph && !lines[0].empty() && failure.kind == Failure::kHang) add("(a host function)");
  const bool is_first = failure.kernels.empty();
  for (const Work& work : suspects) add(catalog_.name(work.name));
  std::for_each(lines.begin() + 1, lines.end(), add);
  if (suspects.empty() || !is_first) return;
  const auto name_of = [&](uint32_t id) { return catalog_.name(id); };
  const auto frames = catalog_.stack(suspects[0].stack);
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
    failure.stack.push_back(place_of(**frame, name_of));
  if (const Frame* own = own_frame_in(catalog_, suspects[0].stack))
    failure.own_frame = place_of(*own, name_of);
}

std::optional<Failure> FailureFinder::failure_of(const Process& process) const {
  const auto failed_call = errors_.find(process.id);
  Failure failure;
  failure.pid = process.pid;
  failure.error = failed_call != errors_.end() ? catalog_.name(failed_call->second)
                                               : catalog_.fact(fact::kGpuStopped.of(process.pid));
  if (const StoppingError* error = stopping_error(failure.error)) {
    failure.kind = error->code == kAssertError ? Failure::kAssert : Failure::kFault;
  } else if (const auto stalled = catalog_.fact(fact::kGpuStalledNs.of(process.pid));
             stalled && !ended_as_meant(process, catalog_)) {
    failure.kind = Failure::kHang;
    failure.stalled_ns = stalled;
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
    name_kernels(process, *failure);
    merge(found, failure);
    if (found->kind != Failure::kHang && !found->kernels.empty()) break;
  }
  return found;
}

}  // namespace igt
