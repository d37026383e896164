#include "analysis/kern/review.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/kern/checks.h"
#include "base/demangle.h"

namespace igt {
namespace {

using Verdict = LaunchRow::Verdict;

Verdict verdict_of(const std::vector<Problem>& problems) {
  const bool fails = std::any_of(problems.begin(), problems.end(),
                                 [](const Problem& each) { return each.is_error; });
  return fails ? Verdict::kFails : problems.empty() ? Verdict::kOk : Verdict::kUnsure;
}

class Reviewer {
 public:
  explicit Reviewer(const KernQuery& query) : query_(query) {}

  void add_each(const std::vector<Builds>& chosen) {
    for (const Builds& builds : chosen) {
      for (const Builds& part : split_by_origin(builds)) add_builds(part);
    }
  }

  void add_named(const std::vector<Builds>& chosen, const std::vector<Launch>& launches) {
    const KernelIndex index(chosen);
    std::map<const Builds*, Launched> launched;
    for (const Launch& launch : launches) {
      const auto& devices = query_.devices.empty() ? launch.devices : query_.devices;
      const bool is_planned = launch.outcome == Launch::Outcome::kPlanned;
      const auto found = index.find(launch.kernel, !is_planned);
      if (found.empty()) add_of_other_kernel(launch, devices);
      for (const Builds* builds : found) {
        for (const Builds& part :
             is_planned ? split_by_origin(*builds) : std::vector<Builds>{*builds})
          add_launches(part, devices, launch, launched[builds]);
      }
    }
    for (const auto& [builds, each] : launched) {
      for (const auto& [device, kernel] : each) add_kernel(*kernel, device, {});
    }
  }

  Review finish() {
    std::stable_sort(review_.launches.begin(), review_.launches.end(),
                     [](const LaunchRow& a, const LaunchRow& b) { return a.verdict < b.verdict; });
    for (const uint32_t sm : unknown_) {
      review_.warnings.push_back(
          fmt::format("igt does not know the limits of sm_{}, so it gives no occupancy for it, and "
                      "checks neither registers nor the most shared memory",
                      sm));
    }
    const auto is_ptx = [](const KernelRow& row) { return row.kernel->format == CodeFormat::kPtx; };
    if (!review_.kernels.empty() &&
        std::all_of(review_.kernels.begin(), review_.kernels.end(), is_ptx)) {
      review_.warnings.emplace_back(
          "PTX has no registers, spills or occupancy until it is compiled. Build it for the device "
          "to see those");
    }
    if (unlinked_) {
      review_.warnings.emplace_back(
          "Some code is relocatable, so its figures leave out the functions that it calls, and a "
          "kernel that calls any has no occupancy. Read "
          "the linked program for those");
    }
    return std::move(review_);
  }

 private:
  using Launched = std::set<std::pair<Target, const Kernel*>>;

  void add_builds(const Builds& builds) {
    const Launch none;
    const Launch& launch = query_.launch ? *query_.launch : none;
    for (const Placed& placed : place(builds, query_.devices)) {
      if (placed.code.empty())
        add_no_code(builds, placed.device, query_.launch ? &launch : nullptr);
      for (const Kernel* kernel : placed.code) {
        add_kernel(*kernel, placed.device, launch);
        if (query_.launch) add_launch(*kernel, placed.device, launch);
      }
    }
  }

  void add_launches(const Builds& builds, const std::vector<Target>& devices, const Launch& launch,
                    Launched& launched) {
    for (Placed& placed : place(builds, devices)) {
      if (placed.code.empty()) {
        add_no_code(builds, placed.device, &launch);
      } else if (launch.outcome != Launch::Outcome::kPlanned ||
                 placed.code[0]->launch_shared_bytes) {
        placed.code = {best_suited(placed, launch)};
      }
      for (const Kernel* kernel : placed.code) {
        add_launch(*kernel, placed.device, launch);
        launched.emplace(placed.device, kernel);
      }
    }
  }

  void add_kernel(const Kernel& kernel, const Target& device, const Launch& launch) {
    review_.kernels.push_back({&kernel, device, fitter_.fit(kernel, device, launch), {}});
    if (device.sm != 0 && find_architecture(device.sm) == nullptr) unknown_.insert(device.sm);
    unlinked_ |= !kernel.is_linked;
  }

  void add_no_code(const Builds& builds, const Target& device, const Launch* launch) {
    review_.problems.push_back(no_code_problem(builds, device));
    if (launch == nullptr) return;
    review_.problems.back().place = launch->place;
    review_.launches.push_back(
        {launch, builds[0]->name, nullptr, device, {}, Verdict::kFails, origin_of(*builds[0])});
  }

  void add_launch(const Kernel& kernel, const Target& device, const Launch& launch) {
    std::vector<Problem> problems;
    if (!(device == Target{})) problems = check_launch(kernel, device, launch);
    if (launch.outcome == Launch::Outcome::kFailed && verdict_of(problems) != Verdict::kFails) {
      problems.push_back(
          {kernel.name,
           device.name(),
           "failed-in-trace",
           false,
           fmt::format(
               "A launch failed with {}, and its shape does not explain that. Check that this is "
               "the binary that ran, and look for an earlier error with 'igt report'.",
               launch.error),
           {}});
    }
    review_.launches.push_back({&launch, kernel.name, kernel.module ? &kernel : nullptr, device,
                                fitter_.fit(kernel, device, launch), verdict_of(problems),
                                origin_of(kernel)});
    std::move(problems.begin(), problems.end(), std::back_inserter(review_.problems));
  }

  // A name says neither which of Triton's variants is meant, nor which namesake a trace's launch
  // was of.
  static const Kernel* best_suited(const Placed& placed, const Launch& launch) {
    const auto rank = [&](const Kernel* kernel) {
      return std::pair(verdict_of(check_launch(*kernel, placed.device, launch)),
                       kernel->launch_shared_bytes == launch.dynamic_shared_bytes);
    };
    return *std::max_element(placed.code.begin(), placed.code.end(),
                             [&](const Kernel* a, const Kernel* b) { return rank(a) < rank(b); });
  }

  // A failure is worth explaining even without the code: the device's own limits often do.
  void add_of_other_kernel(const Launch& launch, const std::vector<Target>& devices) {
    if (launch.outcome != Launch::Outcome::kFailed || query_.kernels) {
      review_.of_other_kernels.push_back(&launch);
      return;
    }
    Kernel unknown;
    unknown.name =
        std::make_shared<KernelName>(KernelName{launch.kernel, readable_name(launch.kernel)});
    if (devices.empty()) add_launch(unknown, {}, launch);
    for (const Target& device : devices) add_launch(unknown, device, launch);
  }

  const KernQuery& query_;
  Fitter fitter_;
  Review review_;
  std::set<uint32_t> unknown_;
  bool unlinked_ = false;
};

}  // namespace

Review review_kernels(const std::vector<Builds>& chosen, const KernQuery& query) {
  Reviewer reviewer(query);
  query.launches ? reviewer.add_named(chosen, *query.launches) : reviewer.add_each(chosen);
  return reviewer.finish();
}

void add_advice(Review& review, const KernQuery& query, size_t count) {
  const auto add = [&](std::optional<Problem> problem, const std::string& place) {
    if (!problem) return;
    problem->place = place;
    review.problems.push_back(std::move(*problem));
  };
  const auto first = [&](size_t size) { return count == 0 ? size : std::min(size, count); };
  for (size_t i = 0; i < first(review.kernels.size()); ++i) {
    const KernelRow& row = review.kernels[i];
    add(spill_warning(*row.kernel), {});
    if (!query.launches) add(occupancy_warning(*row.kernel, row.device, row.fit), {});
  }
  for (size_t i = 0; query.launches && i < first(review.launches.size()); ++i) {
    const LaunchRow& row = review.launches[i];
    if (row.kernel != nullptr)
      add(occupancy_warning(*row.kernel, row.device, row.fit), row.launch->place);
  }
}

}  // namespace igt
