// What the host did while the device was idle.
#include <fmt/core.h>

#include "analysis/explain/explanation.h"
#include "analysis/stacks/stack_report.h"
#include "analysis/summary/summary_tables.h"
#include "base/unicode.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr size_t kLinesInText = 5, kLinesInData = 100;

using Line = Entry<IdleByLine>;

std::vector<Line> by_idle_time(const IdleByLine& lines) {
  return sorted_by(lines, [](const IdleAtLine& line) { return line.idle_ns; });
}

}  // namespace

HostSample::State state_of(const IdleAtLine& line) {
  return line.waiting_ns > line.idle_ns / 2 ? HostSample::kWaiting : HostSample::kRunning;
}

const IdleByLine::value_type* main_line_of(const IdleByLine& lines) {
  return lines.empty() ? nullptr : by_idle_time(lines)[0];
}

Value main_line_fields(const IdleByLine& lines) {
  if (lines.empty()) return {};
  const auto& [place, line] = *main_line_of(lines);
  Object fields = fields_of(place);
  fields.insert(fields.end(), {{"name", place.shown()},
                               {"idle_ns", line.idle_ns},
                               {"state", word_for(state_of(line))},
                               {"mostly_in", main_name_in(line.inside)}});
  return fields;
}

std::string main_line_text(const IdleByLine& lines) {
  return lines.empty() ? "" : elide(main_line_of(lines)->first.shown(), 40, 24);
}

void add_idle_host_tables(Report& report, const Explanation& explanation, size_t top,
                          Table::Place place) {
  if (explanation.host_in_gaps.empty()) return;
  int64_t idle_ns = 0;
  for (const auto& [device, time] : explanation.devices) add_to(idle_ns, time.split.idle_ns());
  const Fields<Line> fields =
      place_fields<Line>([](Line item) -> auto& { return item->first; }) +
      Fields<Line>{
          {{"idle_pct", "Idle(%)", Style::kPercent},
           [=](Line item) { return percent_of(item->second.idle_ns, idle_ns); }},
          {{"idle_ns", "Time", Style::kDuration}, [](Line item) { return item->second.idle_ns; }},
          {{"waiting_ns", ""}, [](Line item) { return item->second.waiting_ns; }},
          {{"state", "State", Style::kText},
           [](Line item) { return word_for(state_of(item->second)); }},
          {{"mostly_in", ""}, [](Line item) { return main_name_in(item->second.inside); }},
          {{"", "Mostly in", Style::kText, true},
           [](Line item) { return elide(main_name_in(item->second.inside), 32, 10); }},
          {{"", "Line", Style::kName}, [](Line item) { return item->first.shown(); }}};
  const auto items = by_idle_time(explanation.host_in_gaps);
  report.tables.push_back(
      make_table("host_in_gaps", "", fields, items, top > 0 ? top : kLinesInData));
  report.tables.push_back(make_table("", "What the host did while the device was idle", fields,
                                     items, top > 0 ? top : kLinesInText));
  report.tables.back().place = place;
}

}  // namespace igt
