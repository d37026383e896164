// API calls, and those that failed.
#include "analysis/analysis.h"
#include "analysis/summary/summary_tables.h"

namespace igt {
namespace {

Table api_table(const Summary& summary, size_t top) {
  using Item = Entry<decltype(Activity::calls)>;
  const Fields<Item> name{{{"name", ""}, [](Item item) { return item->first; }}};
  const Fields<Item> rest{
      {{"failures", ""},
       [](Item item) {
         int64_t failures = 0;
         for (const auto& [error, count] : item->second.errors) failures += count;
         return failures;
       }},
      {{"measured_calls", ""},
       [](Item item) { return value_if(item->second.measured > 0, item->second.measured); }},
      {{"category", ""}, [](Item item) { return word_for(item->second.category); }},
      {{"", "Name", Style::kName}, [](Item item) { return item->first; }}};
  const auto times = distribution_fields<Item>(total_time_ns(summary.calls), [](Item item) {
    return item->second.time.count + item->second.measured;
  });
  return make_table("api", "API calls", name + times + rest, sorted_by_time(summary.calls), top);
}

Table failed_call_table(const Summary& summary) {
  using Failures = std::map<std::pair<std::string, std::string>, int64_t>;
  Failures failures;
  for (const auto& [name, stats] : summary.calls) {
    for (const auto& [error, count] : stats.errors) failures[{name, error}] = count;
  }
  using Row = std::pair<Failures::key_type, int64_t>;
  std::vector<Row> rows;
  for (const auto* entry : sorted_by(failures, [](int64_t count) { return count; })) {
    rows.emplace_back(*entry);
  }
  return make_table<Row>(
      "failed_calls", "Failed calls",
      {{{"calls", "Calls"}, [](const Row& row) { return row.second; }},
       {{"error", "Error", Style::kText}, [](const Row& row) { return row.first.second; }},
       {{"name", "Name", Style::kName}, [](const Row& row) { return row.first.first; }}},
      std::move(rows));
}

Table failed_launch_table(const Summary& summary) {
  using Item = Entry<decltype(Activity::failed_launches)>;
  const auto if_known = [](Item item, Value value) {
    return value_if(!item->first.call.empty(), std::move(value));
  };
  const auto asked = [](Item item) {
    return asked_by_failed_launch(item->first.api, item->first.shape);
  };
  return make_table<Item>(
      "failed_launches", "Failed launches",
      {{{"calls", "Calls"}, [](Item item) { return item->second; }},
       {{"global_size", "Global size"}, [=](Item item) { return asked(item).global_size; }},
       {{"grid", "Grid"}, [=](Item item) { return if_known(item, asked(item).grid); }},
       {{"block", "Block"},
        [=](Item item) {
          // A block of 0 is a mistake, unless the API lets the driver choose.
          const FailureKey& key = item->first;
          const bool given =
              !has_feature(key.api, ApiTraits::kGlobalSize) || key.shape.block_x != 0;
          return if_known(item, value_if(given, block_of(key.shape)));
        }},
       {{"dynamic_shared_bytes", "Shared", Style::kBytes},
        [](Item item) { return dynamic_shared_of(item->first.api, item->first.shape); }},
       {{"error", "Error", Style::kText},
        [](Item item) { return unless_empty(item->first.error); }},
       {{"api", ""}, [](Item item) { return unless_empty(item->first.call); }},
       {{"name", "Kernel", Style::kName}, [](Item item) { return item->first.kernel; }}},
      sorted_by(summary.failed_launches, [](int64_t count) { return count; }));
}

}  // namespace

// --top never hides a failure.

namespace {

void add_call_tables(Report& report, const ReportInput& input) {
  const Summary& summary = input.summary;
  report.tables.push_back(
      with_place(api_table(summary, input.options.top), input.main_unless_model()));
  report.tables.push_back(failed_call_table(summary));
  report.tables.push_back(failed_launch_table(summary));
}

}  // namespace

extern const Analysis kCallAnalysis{add_call_tables};

}  // namespace igt
