#include "analysis/rules/advice.h"

#include <algorithm>

#include "base/cpp_names.h"
#include "base/units.h"

namespace igt {
namespace {

// Prose is wrapped to the terminal, and a command must stay whole, so it has a row of its own.
Table text_table(const std::vector<Advice>& advice) {
  std::vector<std::string> lines;
  const Advice* previous = nullptr;
  for (const Advice& each : advice) {
    if (!each.in_text) continue;
    std::string start;
    if (!each.fix.empty() || each.is_users) {
      start = each.rule +
              (each.saving_ns ? ", saves about " + format_duration(*each.saving_ns) : "") + ": ";
    } else if (previous == nullptr || previous->name != each.name) {
      const std::string plain = plain_name(each.name);
      start = (plain.empty() ? each.name : plain) + ": ";
    }
    lines.push_back(start + each.message + (each.fix.empty() ? "" : " " + each.fix) +
                    (each.max_saving_ns
                         ? " That saves " + format_duration(*each.max_saving_ns) + " at most."
                         : "") +
                    (each.command.empty() ? "" : " To measure it exactly:"));
    if (!each.command.empty()) lines.push_back("  " + each.command);
    previous = &each;
  }
  Table table = make_lines("Advice", std::move(lines));
  table.is_advice = true;
  return table;
}

}  // namespace

void add_advice(Report& report, std::vector<Advice> advice) {
  std::stable_sort(advice.begin(), advice.end(),
                   [](const Advice& a, const Advice& b) { return a.saving_ns > b.saving_ns; });
  using Row = const Advice&;
  report.tables.push_back(text_table(advice));
  report.tables.push_back(
      make_table<Advice>("advice", "",
                         {{{"rule", ""}, [](Row row) { return row.rule; }},
                          {{"name", ""}, [](Row row) { return unless_empty(row.name); }},
                          {{"saving_ns", ""}, [](Row row) { return row.saving_ns; }},
                          {{"max_saving_ns", ""}, [](Row row) { return row.max_saving_ns; }},
                          {{"message", ""}, [](Row row) { return row.message; }},
                          {{"fix", ""}, [](Row row) { return unless_empty(row.fix); }},
                          {{"evidence", ""}, [](Row row) { return row.evidence; }},
                          {{"command", ""}, [](Row row) { return unless_empty(row.command); }}},
                         std::move(advice)));
}

}  // namespace igt
