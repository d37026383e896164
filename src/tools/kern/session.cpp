#include "tools/kern/session.h"

#include <fmt/core.h>

#include "analysis/kern/kern_report.h"
#include "base/demangle.h"
#include "base/strings.h"
#include "base/units.h"
#include "build_info.h"
#include "cli/exit_status.h"
#include "cli/options/spelling.h"
#include "cli/terminal/console.h"
#include "tools/kern/launch_file.h"
#include "tools/kern/listings.h"

namespace igt {
namespace {

void print_faults(const Binary& binary) {
  for (const BinaryFault& fault : binary.faults) print_error(Error(fault.message(), fault.fix));
  if (binary.faults_left_out > 0)
    print_notice(fmt::format("and {} more such errors", binary.faults_left_out));
}

std::vector<Builds> select_some(const Binary& binary, const KernQuery& query) {
  auto chosen = select_kernels(binary.kernels, query.kernels, query.archs);
  if (!chosen.empty()) return chosen;
  chosen = select_kernels(binary.kernels, query.kernels, {});
  if (chosen.empty() && query.kernels) {
    throw Error(
        "--kernel '" + query.kernels->expression() + "' matches no kernel",
        "It is a regular expression, so write \\( for a bracket. Without it, igt lists them all.");
  }
  std::set<Target> targets;
  for (const Builds& builds : chosen) {
    for (const Kernel* kernel : builds) targets.insert(kernel->target);
  }
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const Target& target : targets) names.push_back(target.name());
  throw Error("--arch matches no code; there is " + join(names, ", "),
              "To see which of that a GPU would run, name the GPU with --device.");
}

// A trace has launches from other libraries too. In a file of launches, it is a slip.
void account_for_other_kernels(Review& review, const Binary& binary, const KernOptions& options) {
  const auto all = select_kernels(binary.kernels, {}, {});
  const KernelIndex index(all);
  std::set<std::string> unknown;
  for (const Launch* launch : review.of_other_kernels) {
    const bool is_planned = launch->outcome == Launch::Outcome::kPlanned;
    if (!index.find(launch->kernel, !is_planned).empty()) continue;  // a filter left it out
    if (is_planned && binary.faults.empty()) {
      const std::string guess = nearest(launch->kernel.substr(0, 200), index.short_names());
      throw Error(launch->place + ": the binary has no kernel '" + launch->kernel + "'",
                  guess.empty() ? "" : "Did you mean " + guess + "?");
    }
    unknown.insert(launch->kernel);
  }
  if (review.launches.empty()) {
    throw Error(
        "none of the launches in '" + join(options.launch_files, "' and '") + "' is of " +
            (options.query.kernels ? "a kernel that --kernel keeps" : "a kernel in the binary"),
        "Name the program or the library that holds their kernels.");
  }
  if (unknown.empty()) return;
  review.warnings.push_back(fmt::format(
      "Not checked: the launches of {} that the binary does not have, such as {}",
      count_of(static_cast<int64_t>(unknown.size()), "kernel"), readable_name(*unknown.begin())));
}

void note_unread_members(const Binary& binary, KernRun& run, std::vector<std::string>& warnings) {
  if (binary.intermediate_members > 0) {
    warnings.push_back(
        fmt::format("Not listed: {} of intermediate code for link-time optimisation, which has no "
                    "registers or sizes yet",
                    count_of(static_cast<int64_t>(binary.intermediate_members), "member")));
  }
  if (binary.unknown_members > 0) {
    warnings.push_back(fmt::format(
        "Not listed: {} of a kind that igt cannot read",
        count_of(static_cast<int64_t>(binary.unknown_members), "fatbin entry", "fatbin entries")));
  }
  run.faults.insert(run.faults.end(), binary.faults.begin(), binary.faults.end());
  run.complete &= binary.faults.empty() && binary.unknown_members == 0;
}

void note_replaced_devices(const KernQuery& query, std::vector<std::string>& warnings) {
  if (!query.launches || query.devices.empty()) return;
  const auto is_replaced = [&](const Launch& launch) {
    return !launch.place.empty() && !launch.devices.empty() && launch.devices != query.devices;
  };
  if (std::any_of(query.launches->begin(), query.launches->end(), is_replaced))
    warnings.emplace_back(
        "--device or --arch takes the place of the devices in the file of launches");
}

std::vector<std::string> inputs_of(const KernOptions& options) {
  std::vector<std::string> inputs = options.binaries;
  inputs.insert(inputs.end(), options.baselines.begin(), options.baselines.end());
  inputs.insert(inputs.end(), options.launch_files.begin(), options.launch_files.end());
  return inputs;
}

int report_on(const Binary& binary, const Binary& baseline, const KernOptions& options,
              std::vector<std::string> warnings, Outputs& outputs) {
  const KernQuery& query = options.query;
  Review review = review_kernels(select_some(binary, query), query);
  if (!review.of_other_kernels.empty()) account_for_other_kernels(review, binary, options);
  if (options.sort != nullptr) sort_kernels(review.kernels, *options.sort);

  std::optional<Comparison> comparison;
  if (options.baselines.empty()) {
    add_advice(review, query, options.top);
  } else {
    const Review before =
        review_kernels(select_kernels(baseline.kernels, query.kernels, query.archs), query);
    comparison = compare_builds(before.kernels, review.kernels, options.gates);
  }
  if (options.disassemble) add_listings(review, options);

  const bool has_all_launches = warnings.empty();
  KernRun run{options.binaries, options.baselines, kVersion, options.top, {}, has_all_launches};
  note_unread_members(binary, run, warnings);
  note_unread_members(baseline, run, warnings);
  note_replaced_devices(query, warnings);
  warnings.insert(warnings.end(), options.warnings.begin(), options.warnings.end());
  review.warnings.insert(review.warnings.end(), warnings.begin(), warnings.end());
  if (query.kernels) run.kernel_filter = query.kernels->expression();
  if (!outputs.write(make_kern_report(review, comparison, run)) || !run.faults.empty())
    return kBadInput;
  const bool fails = std::any_of(review.problems.begin(), review.problems.end(),
                                 [](const Problem& each) { return each.is_error; });
  if (fails || (comparison && !comparison->regressions.empty())) return kCheckFailed;
  return has_all_launches ? 0 : kBadInput;
}

}  // namespace

int run_kern_session(KernOptions options) {
  Outputs outputs(options.output, Outputs::Mode::kAlone, getpid(), inputs_of(options));
  std::vector<std::string> warnings;
  for (const std::string& path : options.launch_files) {
    auto& all = options.query.launches ? *options.query.launches : options.query.launches.emplace();
    for (Launch& launch : read_launches(path, warnings)) all.push_back(std::move(launch));
  }
  const Binary binary = read_binary(options.binaries), baseline = read_binary(options.baselines);
  int status = kBadInput;
  try {
    if (!binary.kernels.empty() && (options.baselines.empty() || !baseline.kernels.empty())) {
      status = report_on(binary, baseline, options, std::move(warnings), outputs);
    }
  } catch (const Error& error) {
    print_error(error);  // what follows may be its cause
    for (const std::string& warning : options.warnings) print_notice(warning);
  }
  print_faults(binary);
  print_faults(baseline);
  return status;
}

}  // namespace igt
