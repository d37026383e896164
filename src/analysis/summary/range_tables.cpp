// Ranges and marks, and with --nvtx the work under each range.
#include "analysis/analysis.h"
#include "analysis/counters/counter_report.h"

namespace igt {
namespace {

Table range_table(const Summary& summary, size_t top, bool in_text) {
  using Item = Entry<decltype(Activity::ranges)>;
  const auto launched =
      launched_fields<Item>(summary, [](Item item) -> auto& { return item->second.launched; });
  const auto times = time_fields<Item>([](Item item) -> auto& { return item->second.time; },
                                       [](Item item) { return item->second.time.count; });
  const Fields<Item> work{launched("kernels", "Kernels", Style::kNumber, &Launched::kernels),
                          launched("kernel_ns", "", Style::kDuration, &Launched::kernel_ns),
                          launched("copies", "", Style::kNumber, &Launched::copies),
                          launched("copy_ns", "", Style::kDuration, &Launched::copy_ns),
                          launched("gpu_ns", "GPU time", Style::kDuration, &Launched::gpu_ns),
                          {{"unclosed", ""}, [](Item item) { return item->second.unclosed; }},
                          range_metrics_field(summary)};
  return make_table("ranges", in_text ? "Ranges" : "",
                    label_fields<Item>() + with_optional(times, {"min_ns", "max_ns"}) + work,
                    sorted_by_time(summary.ranges), top);
}

Table mark_table(const Summary& summary, size_t top) {
  using Item = Entry<decltype(Activity::marks)>;
  const Fields<Item> calls{{{"calls", "Calls"}, [](Item item) { return item->second; }}};
  return make_table("marks", "Marks", label_fields<Item>() + calls,
                    sorted_by(summary.marks, [](int64_t count) { return count; }), top);
}

// A range, or work directly inside one. With neither, it heads the work outside every range.
struct TreeRow {
  const std::vector<const Label*>& path;  // of the ranges around it
  const Label* range;
  const WorkKey* work;
  const Durations& time;
  int64_t calls;
  int64_t gpu_ns;
};

template <class Visit>
void walk(const RangeNode& node, std::vector<const Label*>& path, size_t top, const Visit& visit) {
  const auto children =
      sorted_by(node.children, [](const auto& child) { return -child.stats.first_ns; });
  auto work = sorted_by_time(node.work);
  if (top > 0 && work.size() > top) work.resize(top);
  const auto visit_work = [&] {
    for (const auto* entry : work) {
      const WorkTotals& totals = entry->second;
      visit(TreeRow{path, nullptr, &entry->first, shown_time(totals), totals.calls(),
                    total_ns_of(totals)});
    }
  };
  if (!path.empty()) visit_work();
  for (const auto* child : children) {
    const RangeStats& stats = child->second.stats;
    visit(
        TreeRow{path, &child->first, nullptr, stats.time, stats.time.count, stats.launched.gpu_ns});
    path.push_back(&child->first);
    walk(child->second, path, top, visit);
    path.pop_back();
  }
  if (!path.empty() || children.empty() || work.empty()) return;
  visit(TreeRow{path, nullptr, nullptr, node.stats.time, 0, node.stats.launched.gpu_ns});
  visit_work();
}

size_t work_past_top(const RangeNode& node, size_t top, bool is_root) {
  // With no ranges there is no tree.
  if (top == 0 || (is_root && node.children.empty())) return 0;
  size_t count = node.work.size() - std::min(node.work.size(), top);
  for (const auto& [label, child] : node.children) count += work_past_top(child, top, false);
  return count;
}

bool is_heading(const TreeRow& row) { return row.range == nullptr && row.work == nullptr; }

std::string indented(const TreeRow& row) {
  if (is_heading(row)) return "Outside every range";
  const std::string indent(2 * row.path.size(), ' ');
  if (row.range != nullptr) return indent + "Range \"" + row.range->shown() + "\"";
  return (indent.empty() ? "  " : indent) + row.work->name;
}

void add_tree_tables(Report& report, const Summary& summary, size_t top) {
  using Row = const TreeRow&;
  const Fields<TreeRow> identity{
      {{"kind", ""},
       [](Row row) { return row.range != nullptr ? "range" : word_for(row.work->kind); }},
      {{"name", ""},
       [](Row row) { return row.range != nullptr ? row.range->name : row.work->name; }},
      {{"domain", ""},
       [](Row row) { return row.range != nullptr ? unless_empty(row.range->domain) : Value(); }},
      {{"path", ""}, [](Row row) {
         Array names;
         for (const Label* label : row.path) names.emplace_back(label->shown());
         return names;
       }}};
  const Fields<TreeRow> gpu_time{{{"gpu_ns", "GPU time", Style::kDuration},
                                  [whole = summary.has_every_kind_of_work()](Row row) {
                                    return launched_amount(whole, row.gpu_ns);
                                  }}};
  const Fields<TreeRow> name{{{"", "Name", Style::kName}, indented}};
  const Fields<TreeRow> total{
      {{"total_ns", "Time", Style::kDuration}, [](Row row) {
         return value_if(row.time.count > 0, row.work != nullptr ? row.gpu_ns : row.time.total_ns);
       }}};
  const auto times = total + statistic_fields<TreeRow>(
                                 [](Row row) -> auto& { return row.time; },
                                 [](Row row) { return value_if(!is_heading(row), row.calls); });
  // Data formats need no heading: there, such work has an empty path.
  const auto rows = [&summary, top](bool with_heading) {
    return [&summary, top, with_heading](const auto& visit) {
      std::vector<const Label*> path;
      walk(summary.range_tree, path, top, [&](Row row) {
        if (with_heading || !is_heading(row)) visit(row);
      });
    };
  };
  report.tables.push_back(
      make_streamed_table("range_tree", "", identity + times + gpu_time, rows(false)));
  report.tables.push_back(make_streamed_table(
      "", "Work by range", with_optional(times, {"min_ns", "max_ns"}) + gpu_time + name,
      rows(true)));
  report.tables.back().rows_left_out = work_past_top(summary.range_tree, top, true);
}

void add_range_tables(Report& report, const ReportInput& input) {
  const Summary& summary = input.summary;
  report.tables.push_back(
      with_place(range_table(summary, input.options.top, !input.options.summary.range_tree),
                 input.main_unless_model()));
  if (input.options.summary.range_tree) add_tree_tables(report, summary, input.options.top);
  report.tables.push_back(with_place(mark_table(summary, input.options.top), Table::kMinor));
}

}  // namespace

extern const Analysis kRangeAnalysis{add_range_tables};

}  // namespace igt
