#include "analysis/kern/comparison.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"

namespace igt {
namespace {

using Variants = std::vector<const KernelRow*>;

// Nothing where one of them lacks it.
std::optional<double> worst_of(const Variants& rows, const Measure& measure) {
  std::optional<double> worst;
  for (const KernelRow* row : rows) {
    const auto value = measure.of(*row);
    if (!value) return std::nullopt;
    if (!worst || (*value > *worst) == measure.more_is_worse) worst = value;
  }
  return worst;
}

struct Pair {
  Variants before, after;
};

// Returns whether a gate could be applied.
bool compare(const Pair& pair, const std::string& arch, const std::set<std::string>& gates,
             Comparison& result) {
  const auto& name = pair.after[0]->kernel->name;
  bool is_gated = false, spills_unknown = false;
  for (const Measure& measure : measures()) {
    const std::string_view which = measure.name;
    const auto before = worst_of(pair.before, measure), after = worst_of(pair.after, measure);
    spills_unknown |= which == "spills" && (!before || !after);
    if (!before || !after) continue;
    // Before CUDA 12.6 a cubin shows its spills only as stack.
    const bool is_gate = gates.count(measure.name) > 0 ||
                         (which == "stack" && spills_unknown && gates.count("spills") > 0);
    is_gated |= is_gate;
    if (*before == *after) continue;
    const bool is_worse = (*after > *before) == measure.more_is_worse;
    result.changes.push_back({name, arch, is_worse ? Change::Kind::kWorse : Change::Kind::kBetter,
                              &measure, *before, *after});
    if (!is_worse || !is_gate) continue;
    result.regressions.push_back(
        {name,
         arch,
         std::string("worse-") + measure.name,
         true,
         fmt::format("Its {} went from {} to {}. {}, or take this build as the baseline.", which,
                     measure.text(*before), measure.text(*after), measure.fix),
         {}});
  }
  return is_gated;
}

}  // namespace

Comparison compare_builds(const std::vector<KernelRow>& before, const std::vector<KernelRow>& after,
                          const std::set<std::string>& gates) {
  // Not by symbol: that of a kernel in an unnamed namespace changes with each build.
  std::map<std::tuple<std::string_view, Target, bool>, Pair> pairs;
  const auto pair_of = [&](const KernelRow& row) -> Pair& {
    return pairs[{row.kernel->name->text,
                  {row.device.sm, 0, row.device.gfx},
                  row.kernel->format == CodeFormat::kPtx}];
  };
  for (const KernelRow& row : before) pair_of(row).before.push_back(&row);
  for (const KernelRow& row : after) pair_of(row).after.push_back(&row);

  Comparison result;
  size_t gated = 0;
  for (const auto& [key, pair] : pairs) {
    const KernelRow& row = *(pair.after.empty() ? pair.before : pair.after)[0];
    const std::string arch = row.device.name() + (std::get<bool>(key) ? " PTX" : "");
    if (pair.before.empty() || pair.after.empty()) {
      result.changes.push_back(
          {row.kernel->name, arch,
           pair.before.empty() ? Change::Kind::kAdded : Change::Kind::kRemoved});
    } else {
      ++result.compared;
      gated += compare(pair, arch, gates, result) ? 1 : 0;
    }
  }
  if (!gates.empty() && gated == 0) {
    throw Error(result.compared == 0
                    ? "the baseline has no kernel of the same name and architecture"
                    : "the kernels in both builds have none of the measures of --fail-on, since "
                      "PTX has no registers yet",
                "Compare two builds of the same machine code, or pass --fail-on none to list the "
                "differences.");
  }
  std::stable_sort(result.changes.begin(), result.changes.end(),
                   [](const Change& a, const Change& b) { return a.kind < b.kind; });
  return result;
}

}  // namespace igt
