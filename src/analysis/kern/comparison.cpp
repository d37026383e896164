#include "analysis/kern/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"

namespace igt {
namespace {

using Variants = std::vector<const KernelRow*>;

struct Pair {
  Variants before, after;
};

// A name, a device, and whether the code is PTX.
using Pairs = std::map<std::tuple<std::string, Target, bool>, Pair>;

// Less namespaces like CUB_300001_SM_800_900, which change with the toolkit and the architectures.
std::string lasting_name(std::string name) {
  for (const std::string_view start : {"::CUB_", "::THRUST_"}) {
    std::string kept;
    size_t from = 0;
    for (size_t at = name.find(start); at != std::string::npos; at = name.find(start, from)) {
      kept.append(name, from, at - from);
      from = std::min(name.find_first_not_of("0123456789_MNS", at + start.size()), name.size());
      if (name.compare(from, 2, "::") != 0) kept.append(name, at, from - at);
    }
    name = std::move(kept.append(name, from));
  }
  return name;
}

// A kernel whose parameters changed is still that kernel, unless it has overloads that did too.
void join_changed_signatures(Pairs& pairs) {
  std::map<Pairs::key_type, std::vector<Pairs::iterator>> lone;
  for (auto each = pairs.begin(); each != pairs.end(); ++each) {
    if (!each->second.before.empty() && !each->second.after.empty()) continue;
    const auto& [name, device, is_ptx] = each->first;
    lone[{std::string(before_parameters(name)), device, is_ptx}].push_back(each);
  }
  for (const auto& [key, all] : lone) {
    if (all.size() != 2 || all[0]->second.before.empty() == all[1]->second.before.empty()) continue;
    Pair &kept = all[0]->second, &other = all[1]->second;
    kept.before.empty() ? kept.before = other.before : kept.after = other.after;
    pairs.erase(all[1]);
  }
}

// The worst first. Empty where one of them lacks it.
std::vector<double> values_of(const Variants& rows, const Measure& measure) {
  std::vector<double> values;
  for (const KernelRow* row : rows) {
    const auto value = measure.of(*row);
    if (!value) return {};
    values.push_back(*value);
  }
  std::sort(values.begin(), values.end());
  if (measure.more_is_worse) std::reverse(values.begin(), values.end());
  return values;
}

void add_change(const Change& change, bool is_gate, Comparison& result) {
  result.changes.push_back(change);
  if (change.kind != Change::Kind::kWorse || !is_gate) return;
  const Measure& measure = *change.measure;
  result.regressions.push_back(
      {change.kernel,
       change.arch,
       std::string("worse-") + measure.name,
       true,
       fmt::format("Its {} went from {} to {}. {}, or take this build as the baseline.",
                   measure.name, measure.text(change.before), measure.text(change.after),
                   measure.fix),
       {}});
}

// Returns whether a gate could be applied.
bool compare(const Pair& pair, const std::string& arch, const std::set<std::string>& gates,
             Comparison& result) {
  bool is_gated = false, spills_unknown = false;
  for (const Measure& measure : measures()) {
    const std::string_view which = measure.name;
    const auto before = values_of(pair.before, measure), after = values_of(pair.after, measure);
    spills_unknown |= which == "spills" && (before.empty() || after.empty());
    if (before.empty() || after.empty()) continue;
    // Before CUDA 12.6 a cubin shows its spills only as stack.
    const bool is_gate = gates.count(measure.name) > 0 ||
                         (which == "stack" && spills_unknown && gates.count("spills") > 0);
    is_gated |= is_gate;
    for (size_t i = 0; i < (before.size() == after.size() ? before.size() : 1); ++i) {
      const bool is_repeat = i > 0 && before[i] == before[i - 1] && after[i] == after[i - 1];
      if (before[i] == after[i] || is_repeat) continue;
      const bool is_worse = (after[i] > before[i]) == measure.more_is_worse;
      add_change(
          {pair.after[0]->kernel->name, arch,
           is_worse ? Change::Kind::kWorse : Change::Kind::kBetter, &measure, before[i], after[i]},
          is_gate, result);
    }
  }
  return is_gated;
}

}  // namespace

Comparison compare_builds(const std::vector<KernelRow>& before, const std::vector<KernelRow>& after,
                          const std::set<std::string>& gates) {
  // Not by symbol: that of a kernel in an unnamed namespace changes with each build.
  Pairs pairs;
  const auto pair_of = [&](const KernelRow& row) -> Pair& {
    return pairs[{lasting_name(row.kernel->name->text),
                  {row.device.sm, 0, row.device.gfx},
                  row.kernel->format == CodeFormat::kPtx}];
  };
  for (const KernelRow& row : before) pair_of(row).before.push_back(&row);
  for (const KernelRow& row : after) pair_of(row).after.push_back(&row);
  join_changed_signatures(pairs);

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
