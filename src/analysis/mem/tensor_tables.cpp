#include <fmt/core.h>

#include "analysis/explain/explanation.h"
#include "analysis/mem/tensor_totals.h"
#include "analysis/stacks/stack_report.h"
#include "analysis/summary/summary_tables.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr size_t kTensorHoldersInData = 100, kTensorHoldersNamed = 3, kTensorHoldersCharted = 7;

std::string line_text(const TensorHolder& holder) {
  return holder.line.name.empty() ? "(no Python line)" : holder.line.shown();
}

std::string module_text(const TensorHolder& holder) {
  return holder.module.empty() ? "(no module)" : holder.module;
}

// The largest first.
std::vector<TensorHolder> grouped(const TensorSnapshot& snapshot,
                                  std::string (*name_of)(const TensorHolder&)) {
  std::map<std::string, TensorHolder> groups;
  for (const TensorHolder& each : snapshot.holders) {
    const auto [group, is_new] = groups.try_emplace(name_of(each), each);
    if (is_new) continue;
    add_to(group->second.bytes, each.bytes);
    add_to(group->second.count, each.count);
  }
  std::vector<TensorHolder> sorted;
  for (const auto* each : sorted_by(groups, [](const TensorHolder& own) { return own.bytes; }))
    sorted.push_back(each->second);
  return sorted;
}

Object snapshot_fields(const TensorSnapshot& snapshot) {
  const auto list = [&](std::string (*name_of)(const TensorHolder&)) {
    Array all;
    for (const TensorHolder& each : grouped(snapshot, name_of)) {
      if (all.size() == kTensorHoldersInData) break;
      Object fields = name_of == line_text ? fields_of(each.line) : Object();
      fields.insert(fields.begin(),
                    {{"name", name_of(each)}, {"bytes", each.bytes}, {"tensors", each.count}});
      all.emplace_back(std::move(fields));
    }
    return all;
  };
  return {{"name", snapshot.device},
          {"pid", snapshot.pid},
          {"start_ns", snapshot.time_ns},
          {"bytes", snapshot.bytes},
          {"reserved_bytes", snapshot.reserved_bytes},
          {"lines", list(line_text)},
          {"modules", list(module_text)}};
}

// "model.layers.*.mlp", since one layer of many holds too little to be seen.
std::string layer_text(const TensorHolder& holder) {
  std::vector<std::string> parts = split(module_text(holder), '.');
  for (std::string& part : parts) {
    if (part.find_first_not_of("0123456789") == std::string::npos) part = "*";
  }
  return join(parts, ".");
}

// The holders that reach the most, each with what it held at every moment.
Array series_of(const TensorPeak& peak, std::string (*name_of)(const TensorHolder&)) {
  std::map<std::string, std::vector<int64_t>> by_name;
  std::map<uint32_t, std::vector<int64_t>*> by_site;
  for (const auto& [site, holder] : peak.sites)
    by_site[site] = &by_name.try_emplace(name_of(holder), peak.history.size()).first->second;
  for (size_t i = 0; i < peak.history.size(); ++i) {
    for (const auto& [site, bytes] : peak.history[i].by_site) add_to((*by_site[site])[i], bytes);
  }
  std::vector<std::pair<int64_t, Entry<decltype(by_name)>>> ranked;
  for (const auto& each : by_name)
    ranked.emplace_back(*std::max_element(each.second.begin(), each.second.end()), &each);
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  ranked.resize(std::min(ranked.size(), kTensorHoldersCharted));
  Array series;
  for (const auto& [most, each] : ranked) {
    series.emplace_back(
        Object{{"name", each->first}, {"bytes", Array(each->second.begin(), each->second.end())}});
  }
  return series;
}

// A row is long, and stays on one line.
Table history_table(const std::vector<TensorPeak>& peaks) {
  using Row = const TensorPeak*;
  const auto each_moment = [](int64_t MemoryHistory::Moment::* member) {
    return [member](Row peak) {
      Array values;
      for (const auto& moment : peak->history) values.emplace_back(moment.*member);
      return values;
    };
  };
  const auto in_json = [](const char* key) { return Column{key, "", Style::kText, false, true}; };
  std::vector<Row> rows;
  for (const TensorPeak& each : peaks) {
    if (!each.history.empty()) rows.push_back(&each);
  }
  return make_table<Row>(
      "tensor_history", "",
      {{in_json("name"), [](Row peak) { return peak->device; }},
       {in_json("pid"), [](Row peak) { return peak->pid; }},
       {in_json("start_ns"), each_moment(&MemoryHistory::Moment::time_ns)},
       {in_json("bytes"), each_moment(&MemoryHistory::Moment::bytes)},
       {in_json("lines"), [](Row peak) { return series_of(*peak, line_text); }},
       {in_json("modules"), [](Row peak) { return series_of(*peak, layer_text); }}},
      std::move(rows));
}

Value stack_fields(const TensorHolder& holder) {
  Array frames;
  for (const StackPlace& place : holder.stack) frames.emplace_back(fields_of(place));
  return frames;
}

void add_refusal(Report& report, const Summary& summary, const TensorRefusal& refusal,
                 int64_t count) {
  const TensorSnapshot& held = refusal.held;
  const int64_t cached_bytes = std::max<int64_t>(held.reserved_bytes - held.bytes, 0);
  Object fields = snapshot_fields(held);
  fields.insert(fields.end(), {{"requested_bytes", refusal.asker.bytes},
                               {"cached_bytes", cached_bytes},
                               {"count", count},
                               {"stack", stack_fields(refusal.asker)}});
  report.fields.emplace_back("out_of_memory", std::move(fields));
  // A program may catch it and go on, as cuDNN's search for an algorithm does.
  const bool ended_it =
      !refusal.was_survived && !summary.failure && summary.exit_status().value_or(0) != 0;
  if (ended_it) {
    report.fields.insert(report.fields.begin(),
                         {"failure", Object{{"kind", "out_of_memory"},
                                            {"pid", held.pid},
                                            {"launched_from", fields_of(refusal.asker.line)},
                                            {"stack", stack_fields(refusal.asker)}}});
  }
  std::vector<std::string> lines{fmt::format(
      "Tensors held {}. The allocator had {} more, free but in pieces too small for it.",
      format_bytes(held.bytes), format_bytes(cached_bytes))};
  for (const TensorHolder& each : grouped(held, line_text)) {
    if (lines.size() <= kTensorHoldersNamed)
      lines.push_back(fmt::format("{} at {}", format_bytes(each.bytes), line_text(each)));
  }
  Table table = make_lines(fmt::format("Out of memory: {} asked for {}", line_text(refusal.asker),
                                       format_bytes(refusal.asker.bytes)),
                           std::move(lines));
  report.tables.insert(ended_it ? report.tables.begin() : report.tables.end(),
                       with_place(std::move(table), ended_it ? Table::kLead : Table::kMinor));
}

void add_growth(Report& report, const ReportInput& input, const TensorStats& stats) {
  const Explanation* explanation = input.explanation;
  // A line may run several times in an iteration, or in only some of them.
  const double iterations = explanation != nullptr && explanation->iterations.size() == 1
                                ? static_cast<double>(explanation->iterations[0].count)
                                : 0;
  const auto bytes_of = [=](const TensorGrowth& growth) {
    const double runs = iterations > 0 ? static_cast<double>(growth.holder.count) / iterations : 1;
    return saturating_round(static_cast<double>(growth.bytes_per_allocation) *
                            (runs >= 0.75 ? std::round(runs) : runs));
  };
  using Row = const TensorGrowth&;
  report.tables.push_back(make_table(
      "memory_growth", "Memory that grows",
      place_fields<TensorGrowth>([](Row row) -> auto& { return row.holder.line; }) +
          Fields<TensorGrowth>{
              {{"bytes_per_iteration", "A step", Style::kBytes}, bytes_of},
              {{"bytes", "In the end", Style::kBytes}, [](Row row) { return row.holder.bytes; }},
              {{"module", "Module", Style::kText, true},
               [](Row row) { return unless_empty(row.holder.module); }},
              {{"stack", "", Style::kText, false, true},
               [](Row row) { return stack_fields(row.holder); }},
              {{"", "Line", Style::kName}, [](Row row) { return line_text(row.holder); }}},
      stats.growth));
}

void add_peak_text(Report& report, const TensorSnapshot& peak, size_t top) {
  using Row = const TensorHolder&;
  const auto add = [&](const std::string& title, const char* heading, std::string (*name_of)(Row),
                       Table::Place place) {
    report.tables.push_back(
        with_place(make_table<TensorHolder>(
                       "", title,
                       {{{"", "Share", Style::kPercent},
                         [all = peak.bytes](Row row) { return percent_of(row.bytes, all); }},
                        {{"", "Size", Style::kBytes}, [](Row row) { return row.bytes; }},
                        {{"", "Tensors"}, [](Row row) { return row.count; }},
                        {{"", heading, Style::kName}, name_of}},
                       grouped(peak, name_of), top),
                   place));
  };
  add(fmt::format("Tensors at their peak of {}, with {} reserved", format_bytes(peak.bytes),
                  format_bytes(peak.reserved_bytes)),
      "Line", line_text, Table::kMain);
  add("The same by module", "Module", module_text, Table::kMinor);
}

void add_tensor_tables(Report& report, const ReportInput& input) {
  const auto* stats = input.summary.results.find<TensorStats>();
  if (stats == nullptr || !input.summary.why_memory_is_unknown().empty()) return;
  if (stats->refusal) add_refusal(report, input.summary, *stats->refusal, stats->refusals);
  add_growth(report, input, *stats);
  Array peaks;
  for (const TensorSnapshot& each : stats->peaks) peaks.emplace_back(snapshot_fields(each));
  report.fields.emplace_back("tensor_peaks", std::move(peaks));
  report.tables.push_back(history_table(stats->peaks));
  const auto highest =
      std::max_element(stats->peaks.begin(), stats->peaks.end(),
                       [](const auto& a, const auto& b) { return a.bytes < b.bytes; });
  if (highest != stats->peaks.end()) add_peak_text(report, *highest, input.options.top);
}

}  // namespace

extern const Analysis kTensorAnalysis{add_tensor_tables, make_totals<TensorTotals>};

}  // namespace igt
