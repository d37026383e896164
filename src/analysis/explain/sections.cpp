#include <fmt/core.h>

#include "analysis/analysis.h"
#include "analysis/explain/explanation.h"

namespace igt {

Table plain_text_table(std::string title, const std::vector<std::string>& columns,
                       std::function<void(const RowVisitor&)> for_each_row) {
  Table table{"", std::move(title), {}, {}};
  for (const std::string& name : columns) table.columns.push_back({"", name});
  std::vector<bool> seen(columns.size());
  for_each_row([&](const TableRow& row) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (seen[i] || row[i].empty()) continue;
      seen[i] = true;
      if (std::holds_alternative<std::string>(row[i].data)) table.columns[i].style = Style::kText;
    }
  });
  table.for_each_row = [rows = std::move(for_each_row)](const RowVisitor& visit) {
    rows([&](TableRow row) {
      for (Value& cell : row) {
        if (cell.empty()) cell = "-";
        if (const auto* real = std::get_if<double>(&cell.data))
          cell = fmt::format("{:.10g}", *real);
      }
      visit(row);
    });
  };
  return table;
}

namespace {

void add_sections(Report& report, const ReportInput& input) {
  if (input.explanation == nullptr || input.explanation->sections.empty()) return;
  const std::vector<Section>& sections = input.explanation->sections;
  const auto object_of = [](const Section& section, const TableRow& row) {
    Object cells;
    for (size_t i = 0; i < row.size(); ++i) cells.emplace_back(section.columns[i], row[i]);
    return cells;
  };
  std::vector<const Section*> all;
  for (const Section& section : sections) {
    all.push_back(&section);
    report.tables.push_back(
        plain_text_table(section.title, section.columns, [&](const RowVisitor& visit) {
          for (const TableRow& row : section.rows) visit(row);
        }));
    if (section.is_cut) {
      report.warnings.push_back(
          fmt::format("The section '{}' has more rows than the {} shown. 'igt query' has no limit",
                      section.title, section.rows.size()));
    }
  }
  using Row = const Section*;
  report.tables.push_back(make_table<Row>(
      "sections", "",
      {{{"name", ""}, [](Row row) { return row->title; }},
       {{"columns", ""}, [](Row row) { return Array(row->columns.begin(), row->columns.end()); }},
       {{"rows", ""},
        [=](Row section) {
          Array rows;
          for (const TableRow& row : section->rows) rows.emplace_back(object_of(*section, row));
          return rows;
        }}},
      std::move(all)));
}

}  // namespace

extern const Analysis kSectionAnalysis{add_sections};

}  // namespace igt
