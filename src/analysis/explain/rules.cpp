// When a finding is worth saying, and in what words. docs/explain.md lists the same.
#include "analysis/explain/rules.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/cpp_names.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr int64_t kLeastSavingNs = kMillisecond;

struct Rule {
  const char* name;
  Finding (*find)(const Slice&);
  int least_saving_pct;  // of the run, unless the habit is plain
  const char* figure;    // what its own figure is, where it has one
  const char* message;
  const char* fix;
  const char* opencl_fix;  // null where it is the same
};

constexpr std::array<Rule, 11> kRules{{
    {"alloc-in-loop", find_alloc_in_loop, 2, nullptr,
     "Memory is freed and allocated again between launches, {rounds} times{where}: {count} calls, "
     "which took {time}.",
     "Allocate once before the loop and reuse the buffers, or use cudaMallocAsync.",
     "Create the buffers once before the loop, and reuse them."},
    {"tiny-copies", find_tiny_copies, 2, nullptr,
     "{count} copies of {mean_bytes} on average follow each other{where}, and each pays for a "
     "call.",
     "Gather the pieces, and copy them at once.", nullptr},
    {"pageable-copy", find_pageable_copies, 5, "pinned_bytes_per_second",
     "{count} copies{where} move {bytes} through pageable memory at {rate}; pinned memory should "
     "reach {figure_rate}.",
     "Allocate the host's buffers with cudaMallocHost; in PyTorch, use pin_memory.", nullptr},
    {"set-device-in-loop", find_set_device_in_loop, 2, nullptr,
     "{name} is called {count} times between launches{where}, and the process uses one device.",
     "Call it once in each thread.", nullptr},
    {"needless-sync", find_needless_sync, 5, nullptr,
     "The host waits for the device after {rounds} launches, mostly in {name}{where}, and copies "
     "nothing back before it launches again.",
     "Work on one stream runs in order, so wait only before the host uses a result.",
     "An in-order queue needs no clFinish between kernels: wait only before the host uses a "
     "result."},
    {"needless-sync", find_read_backs, 5, nullptr,
     "The host stops {rounds} times{where} to read a few bytes, and launches nothing meanwhile.",
     "Keep such values on the device, and read them once or every so many steps. In PyTorch, look "
     "for .item(), print and 'if' on a tensor.",
     "Keep such values on the device, and read them once or every so many steps."},
    {"launch-bound", find_launch_bound, 10, "mean_gap_ns",
     "{count} kernels take {mean_time} on average, and the device waits {figure_time} for each.",
     "Capture the launches in a CUDA graph, fuse the kernels, or give each more work.",
     "Fuse the kernels, or give each more work."},
    {"no-overlap", find_no_overlap, 10, nullptr,
     "Copies and kernels take turns {rounds} times, and the {time} of copying hides no compute.",
     "If the batches are independent, copy the next one on another stream, from pinned memory, "
     "while this one is computed.",
     "If the batches are independent, copy the next one on another queue while this one is "
     "computed."},
    {"small-grid", find_small_grids, 10, "used_multiprocessors_pct",
     "{count} launches, mostly of {name}, run alone for {time} with too few blocks: the longest "
     "reaches {figure}% of the multiprocessors.",
     "Spread the work over more blocks, or run several such kernels at once on other streams.",
     "Spread the work over more work-groups."},
    {"unified-memory-thrash", find_thrashing, 5, nullptr,
     "Managed memory goes back and forth {rounds} times between host and device: {bytes} in "
     "{count} "
     "migrations.",
     "Keep the host off those pages inside the loop, or do its part in a kernel.", nullptr},
    {"compile-in-loop", find_compile_in_loop, 2, nullptr,
     "{name} runs {rounds} times{where} before kernels that had run already, and takes {time}.",
     "Load each module once and keep it; pass what changes as an argument.",
     "Build each program once and keep its kernels; pass what changes as an argument."},
}};

// Empty where none has that share of the time.
std::string main_one(const std::map<std::string, int64_t>& times, int64_t at_least_ns) {
  const auto most = std::max_element(
      times.begin(), times.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return most != times.end() && most->second >= at_least_ns ? most->first : "";
}

Advice advice_on(const Rule& rule, const Finding& found) {
  const std::string name = main_one(found.names, 0),
                    range = main_one(found.ranges, found.time_ns / 2);
  const auto count = static_cast<double>(found.count), bytes = static_cast<double>(found.bytes),
             time_ns = static_cast<double>(found.time_ns),
             figure = static_cast<double>(found.figure);
  const std::string plain = plain_name(name);
  const std::string message =
      fmt::format(fmt::runtime(rule.message), fmt::arg("count", found.count),
                  fmt::arg("rounds", found.rounds), fmt::arg("name", plain.empty() ? name : plain),
                  fmt::arg("where", range.empty() ? "" : " in '" + range + "'"),
                  fmt::arg("time", format_duration(time_ns)),
                  fmt::arg("mean_time", format_duration(time_ns / count)),
                  fmt::arg("bytes", format_bytes(bytes)),
                  fmt::arg("mean_bytes", format_bytes(std::round(bytes / count))),
                  fmt::arg("rate", format_rate(bytes * 1e9 / std::max(time_ns, 1.0))),
                  fmt::arg("figure", found.figure), fmt::arg("figure_rate", format_rate(figure)),
                  fmt::arg("figure_time", format_duration(figure)));
  Object evidence{
      {"count", found.count},         {"rounds", value_if(found.rounds > 0, found.rounds)},
      {"time_ns", found.time_ns},     {"bytes", value_if(found.bytes > 0, found.bytes)},
      {"range", unless_empty(range)}, {"from_ns", found.first_ns},
      {"to_ns", found.last_ns}};
  if (rule.figure != nullptr) evidence.emplace_back(rule.figure, found.figure);
  return {rule.name,
          name,
          message,
          std::move(evidence),
          "",
          found.api == Api::kOpenCl && rule.opencl_fix != nullptr ? rule.opencl_fix : rule.fix,
          found.saving_ns};
}

}  // namespace

void apply_rules(const Slice& slice, Findings& findings) {
  findings.resize(kRules.size());
  for (size_t i = 0; i < kRules.size(); ++i) findings[i].merge(kRules[i].find(slice));
}

std::vector<Advice> advice_for(const Findings& findings, int64_t span_ns) {
  std::vector<Advice> advice;
  for (size_t i = 0; i < findings.size(); ++i) {
    const Finding& found = findings[i];
    const int64_t least_ns = std::max(kLeastSavingNs, span_ns / 100 * kRules[i].least_saving_pct);
    if (found.count > 0 && (found.is_plain || found.saving_ns >= least_ns)) {
      advice.push_back(advice_on(kRules[i], found));
    }
  }
  return advice;
}

}  // namespace igt
