// Kernels, transfers and copies by direction.
#include "analysis/counters/counter_report.h"
#include "analysis/summary/run_totals.h"

namespace igt {
namespace {

using Item = Entry<decltype(Activity::work)>;

Value bandwidth_of(const WorkStats& stats) {
  const auto bytes = static_cast<double>(stats.bytes - stats.untimed_bytes);
  return value_if(stats.time.total_ns > 0 && bytes > 0 && stats.unsized == 0,
                  std::round(bytes * 1e9 / static_cast<double>(stats.time.total_ns)));
}

Value unless_zero(int64_t count) { return value_if(count != 0, count); }

Value size_of(const WorkStats& stats) {
  return stats.unsized == 0 ? unless_zero(stats.bytes) : Value();
}

Fields<Item> common_fields(const Summary& summary) {
  return Fields<Item>{{{"name", ""}, [](Item item) { return item->first.name; }}} +
         distribution_fields<Item>(total_time_ns(summary.work),
                                   [](Item item) { return item->second.calls(); }) +
         Fields<Item>{
             {{"untimed_calls", ""}, [](Item item) { return unless_zero(item->second.untimed); }},
             {{"graph_calls", ""}, [](Item item) { return unless_zero(item->second.in_graphs); }},
             {{"", "Name", Style::kName}, [](Item item) { return item->first.name; }}};
}

Fields<Item> transfer_fields() {
  return {{{"kind", ""}, [](Item item) { return word_for(item->first.kind); }},
          {{"direction", ""}, [](Item item) { return word_for(item->first.direction); }},
          {{"bytes", ""}, [](Item item) { return size_of(item->second); }},
          {{"bytes_per_second", ""}, [](Item item) {
             return value_if(item->first.kind != WorkKind::kMap, bandwidth_of(item->second));
           }}};
}

Table direction_table(const Summary& summary, WorkKind kind, const char* key, const char* title) {
  std::map<Direction, WorkStats> directions;
  for (const auto& [work, stats] : summary.work) {
    if (work.kind == kind) directions[work.direction].merge(stats);
  }
  using Row = std::pair<Direction, WorkStats>;
  std::vector<Row> rows;
  for (const auto* entry : sorted_by_time(directions)) rows.emplace_back(*entry);
  return make_table<Row>(
      key, title,
      {{{"direction", "Direction", Style::kText},
        [](const Row& row) {
          return word_for(row.first).empty() ? "unknown" : word_for(row.first);
        }},
       {{"calls", "Calls"}, [](const Row& row) { return row.second.calls(); }},
       {{"bytes", "Size", Style::kBytes}, [](const Row& row) { return size_of(row.second); }},
       {{"total_ns", "Time", Style::kDuration},
        [](const Row& row) {
          return value_if(row.second.time.count > 0, row.second.time.total_ns);
        }},
       {{"bytes_per_second", "Bandwidth", Style::kRate},
        [](const Row& row) { return bandwidth_of(row.second); }}},
      std::move(rows));
}

void add_work_tables(Report& report, const ReportInput& input) {
  const Summary& summary = input.summary;
  const std::vector<Item> all = sorted_by_time(summary.work);
  std::vector<Item> kernels;
  std::vector<Item> transfers;
  for (Item item : all)
    (item->first.kind == WorkKind::kKernel ? kernels : transfers).push_back(item);

  // People read one table, as in nvprof; scripts get kernels and the rest apart.
  const Fields<Item> common = common_fields(summary);
  const auto launch = launch_fields<Item>([](Item item) { return &item->second.slowest; }, false);
  const Fields<Item> measuring{
      {{"measured_calls", ""}, [](Item item) { return unless_zero(item->second.measured.count); }},
      {{"replayed_calls", ""}, [](Item item) { return unless_zero(item->second.replayed); }}};
  const Fields<Item> label{{{"label", "", Style::kText, false, true},
                            [](Item item) { return label_of_kernel(item->first.name); }}};
  auto& tables = report.tables;
  const bool has_step_table = input.is_of_model() && !input.options.summary.kernels;
  tables.push_back(with_place(make_table("", "GPU activities", common, all, input.options.top),
                              has_step_table ? Table::kOnlyInFull : Table::kMain));
  tables.push_back(make_table("kernels", "",
                              common + launch + measuring + kernel_counter_fields(summary) + label,
                              kernels, input.options.top));
  tables.push_back(
      make_table("transfers", "", common + transfer_fields(), transfers, input.options.top));
  tables.push_back(with_place(direction_table(summary, WorkKind::kCopy, "copies", "Copies"),
                              has_step_table ? Table::kOnlyInFull : Table::kMinor));
  tables.push_back(with_place(
      direction_table(summary, WorkKind::kMigration, "migrations", "Migrations"), Table::kMain));
}

}  // namespace

extern const Analysis kWorkAnalysis{add_work_tables, make_totals<RunTotals>};

}  // namespace igt
