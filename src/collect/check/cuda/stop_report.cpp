#include "collect/check/cuda/stop_report.h"

#include "base/cpp_names.h"
#include "base/demangle.h"
#include "base/strings.h"
#include "collect/check/blame.h"
#include "collect/check/cuda/assertions.h"
#include "format/gpu_errors.h"

namespace igt::mem {
namespace {

constexpr size_t kMostSuspects = 16, kLongestSuspect = 1000;

struct Suspect {
  const Launch* launch;
  KernelRun run;  // with no kernel, a whole graph

  std::string symbol() const { return run.kernel ? run.kernel->symbol : kWholeGraph; }
};

// A stream runs its launches in order, so only the first that did not finish can have begun.
std::vector<Suspect> suspects_in(const std::vector<Progress::Pending>& unfinished) {
  std::vector<Suspect> suspects;
  std::set<std::tuple<CUcontext, CUstream, pthread_t>> streams;
  for (const Progress::Pending& each : unfinished) {
    if (!streams.emplace(each.context, each.stream.first, each.stream.second).second) continue;
    if (each.launch.runs.empty()) suspects.push_back({&each.launch, {each.launch.kernel, nullptr}});
    for (const KernelRun& run : each.launch.runs) suspects.push_back({&each.launch, run});
  }
  return suspects;
}

// Unless it fits none of them.
template <class Fits>
void keep_those(std::vector<Suspect>& suspects, Fits fits) {
  const auto others = std::stable_partition(suspects.begin(), suspects.end(), fits);
  if (others != suspects.begin()) suspects.erase(others, suspects.end());
}

// The driver prints it when it is next waited for.
std::string failed_assertion(const std::vector<Progress::Pending>& unfinished) {
  if (first_failed_assertion().empty()) {
    const OwnCalls own(unfinished.empty() ? nullptr : unfinished[0].context);
    if (stops_gpu(driver().query_stream(nullptr))) driver().wait_for_context();
  }
  return first_failed_assertion();
}

}  // namespace

bool is_of_memory(CUresult error) {
  return error == CUDA_ERROR_ILLEGAL_ADDRESS || error == CUDA_ERROR_MISALIGNED_ADDRESS ||
         error == CUDA_ERROR_INVALID_ADDRESS_SPACE;
}

void report_stop(CUresult error, const std::vector<Progress::Pending>& unfinished,
                 KernelCheck& check, Checker& checker) {
  MemoryError fault;
  fault.found_by = FoundBy::kHardware;
  fault.kind = error == CUDA_ERROR_MISALIGNED_ADDRESS ? FaultKind::kMisaligned
               : is_of_memory(error)                  ? FaultKind::kAccess
               : error == CUDA_ERROR_ASSERT           ? FaultKind::kAssert
                                                      : FaultKind::kTrap;
  std::vector<Suspect> suspects = suspects_in(unfinished);
  const std::string assertion = error == CUDA_ERROR_ASSERT ? failed_assertion(unfinished) : "";
  keep_those(suspects, [&](const Suspect& each) {
    if (fault.kind == FaultKind::kTrap) return check.stack_of_traps(each.run) != 0;
    const std::string name = plain_name(readable_name(each.symbol()));
    return !name.empty() && contains(assertion, name);
  });
  std::vector<std::string> names;
  for (const Suspect& each : suspects) {
    const std::string name =
        each.symbol().substr(0, names.empty() ? kTextLimit / 2 : kLongestSuspect);
    if (names.size() < kMostSuspects && std::count(names.begin(), names.end(), name) == 0)
      names.push_back(name);
  }
  names.resize(std::max<size_t>(names.size(), 1));
  if (!suspects.empty()) suspects[0].launch->site.describe(fault);
  if (!suspects.empty() && names.size() == 1) {
    const Launch& launch = *suspects[0].launch;
    if (fault.kind == FaultKind::kTrap) fault.device_stack = check.stack_of_traps(suspects[0].run);
    if (is_of_memory(error))
      fault.allocation = allocation_meant(*checker.registry(), launch.arguments, launch.tick);
    if (fault.kind == FaultKind::kAccess && fault.allocation.freed != 0)
      fault.kind = FaultKind::kUseAfterFree;
  }
  std::vector<std::string> details{driver().name_of(error), assertion};
  details.insert(details.end(), names.begin() + 1, names.end());
  checker.report(fault, names[0], join(details, "\n"));
}

}  // namespace igt::mem
