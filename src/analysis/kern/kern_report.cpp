#include "analysis/kern/kern_report.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "analysis/kern/kern_fields.h"
#include "base/process.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

// Of the first `top` items that `keeps`, with no copy of them.
template <class Item, class Keeps>
Table table_over(std::string key, std::string title, Fields<Item> fields,
                 const std::vector<Item>& items, size_t top, Keeps keeps) {
  const size_t count = top == 0 ? items.size() : std::min(top, items.size());
  Table table = make_streamed_table(std::move(key), std::move(title), std::move(fields),
                                    [&items, count, keeps](const auto& visit) {
                                      for (size_t i = 0; i < count; ++i) {
                                        if (keeps(items[i])) visit(items[i]);
                                      }
                                    });
  table.rows_left_out = items.size() - count;
  return table;
}

using ProblemKey = std::pair<const KernelName*, std::array<std::string_view, 4>>;

ProblemKey key_of(const Problem& problem, std::string_view arch) {
  return {problem.kernel.get(), {arch, problem.origin, problem.place, problem.message}};
}

// Errors first, and each once.
std::vector<const Problem*> problems_of(const Review& review,
                                        const std::optional<Comparison>& comparison) {
  std::vector<const Problem*> all;
  std::set<ProblemKey> seen;
  const auto add = [&](const std::vector<Problem>& problems) {
    for (const Problem& each : problems) {
      if (seen.insert(key_of(each, each.arch)).second) all.push_back(&each);
    }
  };
  add(review.problems);
  if (comparison) add(comparison->regressions);
  std::stable_partition(all.begin(), all.end(), [](const Problem* each) { return each->is_error; });
  return all;
}

Table problem_table(std::vector<const Problem*> problems) {
  using P = const Problem*;
  return make_table<P>("problems", "",
                       {{{"kernel", ""}, [](P p) { return p->kernel->text; }},
                        {{"mangled", ""}, [](P p) { return p->kernel->symbol; }},
                        {{"arch", ""}, [](P p) { return unless_empty(p->arch); }},
                        {{"rule", ""}, [](P p) { return p->rule; }},
                        {{"severity", ""}, [](P p) { return p->is_error ? "error" : "warning"; }},
                        {{"message", ""}, [](P p) { return p->message; }},
                        {{"origin", ""}, [](P p) { return unless_empty(p->origin); }},
                        {{"place", ""}, [](P p) { return unless_empty(p->place); }}},
                       std::move(problems));
}

struct ProblemBlock {
  const Problem* first;
  std::string where;
};

// One for each problem, with the architectures on which it is the same.
std::vector<ProblemBlock> blocks_of(const std::vector<const Problem*>& problems) {
  std::vector<ProblemBlock> blocks;
  std::map<ProblemKey, size_t> places;
  for (const Problem* each : problems) {
    const auto [found, is_new] = places.try_emplace(key_of(*each, {}), blocks.size());
    if (is_new) blocks.push_back({each, {}});
    blocks[found->second].where += (is_new ? "" : ", ") + each->arch;
  }
  for (ProblemBlock& block : blocks) {
    if (!block.first->place.empty()) block.where += " at " + block.first->place;
  }
  return blocks;
}

// For people. A problem that many kernels share is told once.
void add_problem_text(const std::vector<const Problem*>& problems, std::vector<Table>& tables) {
  constexpr size_t kMostRepeats = 20;
  const auto blocks = blocks_of(problems);
  std::map<std::pair<std::string_view, std::string_view>, size_t> counts;
  for (const auto& [each, where] : blocks) ++counts[{where, each->message}];
  for (const auto& [each, where] : blocks) {
    size_t& count = counts[{where, each->message}];
    if (count == 0) continue;
    std::string title =
        fmt::format("{} [{}] {}{}: {}", each->is_error ? "error" : "warning", each->rule, where,
                    each->origin.empty() ? "" : " in " + each->origin, each->kernel->text);
    std::string text = each->message;
    if (count > kMostRepeats)
      text += fmt::format(" The same holds for {} more kernels, which JSON and CSV list.",
                          std::exchange(count, 0) - 1);
    tables.push_back(make_lines(std::move(title), {text}));
  }
}

void add_listing_text(const KernelRow& row, std::vector<Table>& tables) {
  const std::string title = arch_text(row.kernel, row.device) + ": " + row.kernel->name->text;
  using Count = std::pair<std::string, uint32_t>;
  std::vector<Count> mix(row.listing->mix.begin(), row.listing->mix.end());
  std::stable_sort(mix.begin(), mix.end(),
                   [](const Count& a, const Count& b) { return a.second > b.second; });
  double total = 0;
  for (const Count& each : mix) total += each.second;
  tables.push_back(make_table<Count>(
      "", "Instruction mix, " + title,
      {{{"", "Share", Style::kPercent}, [total](const Count& c) { return 100 * c.second / total; }},
       {{"", "Count"}, [](const Count& c) { return c.second; }},
       {{"", "Opcode", Style::kText}, [](const Count& c) { return c.first; }}},
      std::move(mix)));
  tables.push_back(make_lines("Listing, " + title, row.listing->lines, Style::kText));
}

Table fault_table(const std::vector<BinaryFault>& faults) {
  using F = const BinaryFault&;
  return make_table<BinaryFault>("errors", "",
                                 {{{"file", ""}, [](F f) { return unless_empty(f.path); }},
                                  {{"object", ""}, [](F f) { return unless_empty(f.object); }},
                                  {{"offset_bytes", ""}, [](F f) { return f.offset; }},
                                  {{"message", ""}, [](F f) { return f.message(); }}},
                                 faults);
}

size_t count_changes(const Comparison& comparison, Change::Kind kind) {
  return static_cast<size_t>(std::count_if(comparison.changes.begin(), comparison.changes.end(),
                                           [&](const Change& each) { return each.kind == kind; }));
}

Table comparison_summary(const Comparison& comparison) {
  const std::string line =
      fmt::format("{} compared. Values: {} worse, {} better. Kernels: {} added, {} removed.",
                  count_of(static_cast<int64_t>(comparison.compared), "kernel"),
                  count_changes(comparison, Change::Kind::kWorse),
                  count_changes(comparison, Change::Kind::kBetter),
                  count_changes(comparison, Change::Kind::kAdded),
                  count_changes(comparison, Change::Kind::kRemoved));
  return make_lines("Against the baseline", {line});
}

}  // namespace

Report make_kern_report(const Review& review, const std::optional<Comparison>& comparison,
                        const KernRun& run) {
  const auto problems = problems_of(review, comparison);
  const auto errors = std::count_if(problems.begin(), problems.end(),
                                    [](const Problem* each) { return each->is_error; });
  std::set<const KernelName*> names;
  std::set<Target> targets;
  for (const KernelRow& row : review.kernels) {
    names.insert(row.kernel->name.get());
    targets.insert(row.kernel->target);
  }
  std::vector<std::string> archs;
  archs.reserve(targets.size());
  for (const Target& target : targets) archs.push_back(target.name());

  Report report;
  report.schema = "igt.kern/1";
  report.banner = {fmt::format("{}: {}{}{}{}", shell_join(run.binaries),
                               count_of(static_cast<int64_t>(names.size()), "kernel"),
                               review.kernels.size() == names.size()
                                   ? ""
                                   : fmt::format(" in {} builds", review.kernels.size()),
                               archs.empty() ? "" : " for ", join(archs, ", "))};
  report.fields = {
      {"complete", run.complete},
      {"run", Object{{"binaries", Array(run.binaries.begin(), run.binaries.end())},
                     {"baselines", value_if(comparison.has_value(),
                                            Array(run.baselines.begin(), run.baselines.end()))},
                     {"kernel_filter", unless_empty(run.kernel_filter)},
                     {"versions", Object{{"igt", run.version}}}}},
      {"totals", Object{{"kernels", review.kernels.size()},
                        {"symbols", names.size()},
                        {"archs", Array(archs.begin(), archs.end())},
                        {"launches", review.launches.size()},
                        {"errors", errors},
                        {"compared", comparison ? Value(comparison->compared) : Value()}}}};
  const auto all = [](const auto&) { return true; };
  auto& tables = report.tables;
  // Apart, since a table works out all of a row's cells, whichever of them are shown.
  tables.push_back(table_over("kernels", "", kernel_fields(), review.kernels, run.top, all));
  if (!comparison)
    tables.push_back(
        table_over("", "Kernels", resource_fields(review.kernels), review.kernels, run.top, all));
  if (review.launches.empty() && !comparison) {
    tables.push_back(
        table_over("", "Occupancy", occupancy_fields(), review.kernels, run.top,
                   [](const KernelRow& row) { return row.fit.occupancy.has_value(); }));
  }
  tables.push_back(
      table_over("launches", "Launches", launch_fields(), review.launches, run.top, all));
  if (comparison) {
    tables.push_back(comparison_summary(*comparison));
    tables.push_back(
        table_over("changes", "Changes", change_fields(), comparison->changes, run.top, all));
  }
  for (const KernelRow& row : review.kernels) {
    if (row.listing) add_listing_text(row, tables);
  }
  // The errors come last, where a terminal shows them.
  add_problem_text({problems.begin() + errors, problems.end()}, tables);
  add_problem_text({problems.begin(), problems.begin() + errors}, tables);
  tables.push_back(problem_table(problems));
  tables.push_back(fault_table(run.faults));
  report.warnings = review.warnings;
  return report;
}

}  // namespace igt
