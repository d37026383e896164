#include <fmt/core.h>

#include "analysis/analysis.h"
#include "analysis/explain/explanation.h"
#include "analysis/summary/summary_tables.h"
#include "base/unicode.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr size_t kLinksInText = 10, kLinksInData = 100;

Table split_table(const Explanation& explanation, bool knows_idle) {
  using Item = Entry<decltype(explanation.devices)>;
  const auto time = [](const char* key, const char* heading, auto get) {
    return Field<Item>{{key, heading, Style::kDuration},
                       [=](Item item) { return get(item->second.split); }};
  };
  using Split = const TimeSplit&;
  const bool communicates = std::any_of(
      explanation.devices.begin(), explanation.devices.end(),
      [](const auto& each) { return each.second.split.time_ns(Use::kCommunication) > 0; });
  return make_table<Item>(
      "device_time", "Where the time went",
      {{{"name", explanation.devices.size() > 1 ? "Name" : "Device", Style::kName},
        [](Item item) { return item->first.name; }},
       {{"id", ""}, [](Item item) { return item->first.id; }},
       {{"", explanation.devices.size() > 1 ? "Device" : "", Style::kText},
        [](Item item) { return item->first.label; }},
       time("span_ns", "", [](Split split) { return split.span_ns(); }),
       time("compute_ns", "Compute", [](Split split) { return split.time_ns(Use::kCompute); }),
       time("communication_ns", communicates ? "Communication" : "",
            [](Split split) { return split.time_ns(Use::kCommunication); }),
       time("copy_ns", "Copies", [](Split split) { return split.time_ns(Use::kCopy); }),
       time("overlap_ns", "Overlap", [](Split split) { return split.overlap_ns(); }),
       time("hidden_communication_ns", "",
            [](Split split) { return split.both_ns(Use::kCompute, Use::kCommunication); }),
       time("hidden_copy_ns", "",
            [](Split split) { return split.both_ns(Use::kCompute, Use::kCopy); }),
       time("idle_ns", "Idle", [=](Split split) { return value_if(knows_idle, split.idle_ns()); })},
      sorted_by(explanation.devices, [](const DeviceTime&) { return 0; }));
}

Table idle_table(const Explanation& explanation) {
  struct Item {
    const DeviceKey* device;
    IdleCause cause;
    CountedTime time;
    int64_t idle_ns;
  };
  std::vector<Item> items;
  for (const auto& [device, time] : explanation.devices) {
    const auto first = static_cast<ptrdiff_t>(items.size());
    for (size_t cause = 0; cause < kIdleCauseCount; ++cause) {
      if (time.idle[cause].count == 0) continue;
      items.push_back(
          {&device, static_cast<IdleCause>(cause), time.idle[cause], time.split.idle_ns()});
    }
    std::stable_sort(items.begin() + first, items.end(), [](const Item& a, const Item& b) {
      return a.time.total_ns > b.time.total_ns;
    });
  }
  using Row = const Item&;
  return make_table<Item>(
      "idle_causes", "Why the device was idle",
      {{{"name", ""}, [](Row row) { return row.device->name; }},
       {{"id", ""}, [](Row row) { return row.device->id; }},
       {{"", explanation.devices.size() > 1 ? "Device" : "", Style::kText},
        [](Row row) { return row.device->label; }},
       {{"cause", ""}, [](Row row) { return name_of(row.cause); }},
       {{"idle_pct", "Idle(%)", Style::kPercent},
        [](Row row) { return percent_of(row.time.total_ns, row.idle_ns); }},
       {{"total_ns", "Time", Style::kDuration}, [](Row row) { return row.time.total_ns; }},
       {{"gaps", "Gaps"}, [](Row row) { return row.time.count; }},
       {{"max_ns", "Longest", Style::kDuration}, [](Row row) { return row.time.max_ns; }},
       {{"", "Cause", Style::kProse}, [](Row row) { return phrase_for(row.cause); }}},
      std::move(items));
}

Table gap_table(const Explanation& explanation, bool in_text, bool names_files) {
  using Row = const Gap&;
  return make_table<Gap>(
      "longest_gaps", in_text ? "Longest gaps" : "",
      {{{"name", ""}, [](Row row) { return row.device; }},
       {{"id", ""}, [](Row row) { return row.device_id; }},
       {{"file", "File", Style::kText}, [=](Row row) { return value_if(names_files, row.file); }},
       {{"start_ns", "Start", Style::kInstant}, [](Row row) { return row.start_ns; }},
       {{"duration_ns", "Length", Style::kDuration}, [](Row row) { return row.duration_ns; }},
       {{"cause", "Cause", Style::kText}, [](Row row) { return name_of(row.cause); }},
       {{"call", ""}, [](Row row) { return unless_empty(row.call); }},
       {{"", "In", Style::kText, true},
        [](Row row) {
          const bool names_range = row.call.empty() && is_in_host_code(row.cause);
          return unless_empty(names_range ? elide(row.range, 40, 15) : row.call);
        }},
       {{"range", ""}, [](Row row) { return unless_empty(row.range); }},
       {{"host", "", Style::kText, false, true},
        [](Row row) { return main_line_fields(row.host); }},
       {{"", "Host at", Style::kText},
        [](Row row) { return unless_empty(main_line_text(row.host)); }},
       {{"next", "Ended by", Style::kName}, [](Row row) { return row.next; }}},
      explanation.longest_gaps);
}

void add_path_tables(Report& report, const Explanation& explanation, const ReportOptions& options) {
  const Words words{"kernel", "communication", "copy", "api_call", "host_code", "launch_latency"};
  std::vector<int64_t> parts(words.size());
  for (const auto& [key, time] : explanation.critical_path)
    add_to(parts[static_cast<size_t>(key.first)], time.total_ns);
  Object totals{{"total_ns", explanation.span_ns}};
  for (size_t i = 0; i < words.size(); ++i)
    totals.emplace_back(std::string(words[i]) + "_ns", parts[i]);
  report.fields.emplace_back("critical_path_totals", std::move(totals));

  using Item = Entry<decltype(explanation.critical_path)>;
  const Fields<Item> fields{
      {{"name", ""}, [](Item item) { return unless_empty(item->first.second); }},
      {{"", "Name", Style::kName},
       [](Item item) {
         const auto& [part, name] = item->first;
         return unless_empty(part == PathPart::kHostCode && name.empty() ? "(in no range)" : name);
       }},
      {{"time_pct", "Time(%)", Style::kPercent},
       [span_ns = explanation.span_ns](Item item) {
         return percent_of(item->second.total_ns, span_ns);
       }},
      {{"total_ns", "Time", Style::kDuration}, [](Item item) { return item->second.total_ns; }},
      {{"calls", "Count"}, [](Item item) { return item->second.count; }},
      {{"kind", "Kind", Style::kText},
       [=](Item item) { return word_at(item->first.first, words); }}};
  const auto items =
      sorted_by(explanation.critical_path, [](const CountedTime& time) { return time.total_ns; });
  report.tables.push_back(
      make_table("critical_path", "", fields, items, options.top > 0 ? options.top : kLinksInData));
  if (!options.explain) return;
  report.tables.push_back(
      make_table("", "Critical path", fields, items,
                 options.top_or_all() > 0 ? options.top_or_all() : kLinksInText));
}

Object fields_of(const Iteration& each) {
  return {{"number", each.number},
          {"start_ns", each.start_ns},
          {"duration_ns", each.duration_ns()},
          {"kernels", each.kernels},
          {"gpu_ns", each.gpu_ns},
          {"longest_gap_ns", value_if(each.longest_gap_ns > 0, each.longest_gap_ns)},
          {"gap_cause", value_if(each.longest_gap_ns > 0, name_of(each.gap_cause))}};
}

Table iteration_text(const Iterations& found, bool names_file, size_t most_outliers) {
  const std::string title =
      fmt::format("{}{}{}, {}", count_of(found.count, "iteration"),
                  found.process ? " of " + owner_of_iterations(*found.process) : "",
                  names_file ? " in " + found.file : "",
                  found.range.empty() ? "each from " + elide(brief_name(found.first_kernel), 50, 15)
                                      : "marked by '" + found.range + "'");
  std::vector<Iteration> items{found.typical};
  items.insert(items.end(), found.outliers.begin(), found.outliers.end());
  using Row = const Iteration&;
  const auto usual_ns = static_cast<double>(std::max<int64_t>(found.typical.duration_ns(), 1));
  const auto gap = [](Row row, Value value) {
    return value_if(row.longest_gap_ns > 0, std::move(value));
  };
  Table table = make_table<Iteration>(
      "", title,
      {{{"", "Number"}, [](Row row) { return row.number; }},
       {{"", "Time", Style::kDuration}, [](Row row) { return row.duration_ns(); }},
       {{"", "Relative", Style::kText},
        [usual_ns, typical = found.typical.number](Row row) {
          return row.number == typical
                     ? "typical"
                     : fmt::format("{:.1f}x", static_cast<double>(row.duration_ns()) / usual_ns);
        }},
       {{"", "Kernels"}, [](Row row) { return row.kernels; }},
       {{"", "GPU time", Style::kDuration}, [](Row row) { return row.gpu_ns; }},
       {{"", "Longest gap", Style::kDuration},
        [=](Row row) { return gap(row, row.longest_gap_ns); }},
       {{"", "Its cause", Style::kText},
        [=](Row row) { return gap(row, name_of(row.gap_cause)); }}},
      std::move(items), 1 + most_outliers);
  table.rows_left_out += static_cast<size_t>(found.outlier_count) - found.outliers.size();
  return table;
}

void add_iteration_tables(Report& report, const Explanation& explanation, bool names_files,
                          bool in_full) {
  using Row = const Iterations&;
  for (Row found : explanation.iterations) {
    report.tables.push_back(with_place(
        iteration_text(found, names_files, in_full ? found.outliers.size() : 3), Table::kMinor));
  }
  const auto outliers_of = [](Row row) {
    Array outliers;
    for (const Iteration& each : row.outliers) outliers.emplace_back(fields_of(each));
    return outliers;
  };
  report.tables.push_back(make_table<Iterations>(
      "iterations", "",
      {{{"name", ""}, [](Row row) { return row.range.empty() ? row.first_kernel : row.range; }},
       {{"file", ""}, [=](Row row) { return value_if(names_files, row.file); }},
       {{"pid", ""}, [](Row row) { return row.process ? Value(row.process->pid) : Value(); }},
       {{"rank", ""},
        [](Row row) {
          return row.process && row.process->ranks != 0 ? Value(row.process->rank) : Value();
        }},
       {{"found_by", ""}, [](Row row) { return row.range.empty() ? "kernels" : "range"; }},
       {{"count", ""}, [](Row row) { return row.count; }},
       {{"measured", ""}, [](Row row) { return row.measured; }},
       {{"min_ns", ""}, [](Row row) { return row.shortest_ns; }},
       {{"max_ns", ""}, [](Row row) { return row.longest_ns; }},
       {{"typical", ""}, [](Row row) { return fields_of(row.typical); }},
       {{"outlier_count", ""}, [](Row row) { return row.outlier_count; }},
       {{"outliers", ""}, outliers_of}},
      explanation.iterations));
}

void add_explanation_tables(Report& report, const ReportInput& input) {
  if (input.explanation == nullptr) return;
  const Summary& summary = input.summary;
  const ReportOptions& options = input.options;
  const Explanation& explanation = *input.explanation;
  const std::string no_idle = summary.why_idle_is_unknown();
  const std::string& reason =
      explanation.absent_because.empty() ? no_idle : explanation.absent_because;
  if (!reason.empty()) report.fields.emplace_back("explanation_absent_because", reason);
  if (!explanation.absent_because.empty() || (options.explain && !reason.empty())) {
    report.banner.push_back("Idle time is not explained: " + reason);
  }
  if (!explanation.absent_because.empty()) return;
  // These are of the whole run.
  const Table::Place place = input.steady() != nullptr ? Table::kOnlyInFull : Table::kMinor;
  report.tables.push_back(with_place(split_table(explanation, no_idle.empty()), place));
  if (!no_idle.empty()) return;
  report.tables.push_back(with_place(idle_table(explanation), place));
  add_idle_host_tables(report, explanation, options.top_or_all(),
                       summary.facts[fact::kCpuIntervalNs] ? Table::kAsked : place);
  report.tables.push_back(gap_table(explanation, options.explain, summary.files > 1));
  add_path_tables(report, explanation, options);
  add_iteration_tables(report, explanation, summary.files > 1, options.explain);
}

}  // namespace

extern const Analysis kExplanationAnalysis{add_explanation_tables};

}  // namespace igt
