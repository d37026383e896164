// One rectangle for the whole report: a `section` column, then the columns of every table.
#include <algorithm>

#include "base/csv.h"
#include "base/strings.h"
#include "present/render.h"

namespace igt {
namespace {

std::string cell_of(const Value& value) {
  if (value.empty()) return {};
  const auto* given = std::get_if<std::string>(&value.data);
  return given != nullptr ? csv_text(*given) : csv_quoted(to_json(value));
}

class Sheet {
 public:
  Sheet(const Report& report, const Sink& sink) : sink_(sink) {
    for (const Table& table : report.tables) {
      for (const Column& column : table.columns) {
        if (!table.key.empty() && !column.key.empty() && !column.only_in_json &&
            column.key != "value" && place_of(column.key) == keys_.size()) {
          keys_.push_back(column.key);
        }
      }
    }
    keys_.emplace_back("value");
    sink_(join(keys_, ",") + "\n");
  }

  void add_table(const Table& table) {
    std::vector<size_t> places;
    for (const Column& column : table.columns) {
      places.push_back(column.only_in_json ? keys_.size() : place_of(column.key));
    }
    table.for_each_row([&](const TableRow& row) {
      std::vector<std::string> cells = row_in(table.key);
      for (size_t i = 0; i < row.size(); ++i) {
        if (places[i] < cells.size()) cells[places[i]] = cell_of(row[i]);
      }
      sink_(join(cells, ",") + "\n");
    });
  }

  // Nested fields get dotted names, such as versions.igt in the section run.
  void add_field(const std::string& section, const std::string& name, const Value& value) {
    if (const auto* object = std::get_if<Object>(&value.data)) {
      const std::string prefix = name.empty() ? "" : name + ".";
      for (const auto& [key, member] : *object) add_field(section, prefix + key, member);
      return;
    }
    const auto* array = std::get_if<Array>(&value.data);
    if (value.empty() || (array != nullptr && array->empty())) return;
    std::vector<std::string> cells = row_in(section);
    cells[1] = cell_of(name);
    cells.back() = cell_of(value);
    sink_(join(cells, ",") + "\n");
  }

 private:
  size_t place_of(const std::string& key) const {
    return static_cast<size_t>(std::find(keys_.begin(), keys_.end(), key) - keys_.begin());
  }

  std::vector<std::string> row_in(const std::string& section) const {
    std::vector<std::string> cells(keys_.size());
    cells[0] = section;
    return cells;
  }

  const Sink& sink_;
  std::vector<std::string> keys_{"section", "name"};
};

}  // namespace

std::string csv_line(const TableRow& row) {
  std::string line;
  for (size_t i = 0; i < row.size(); ++i) line.append(i > 0 ? "," : "").append(cell_of(row[i]));
  return line + "\n";
}

void render_csv(const Report& report, const Sink& sink) {
  if (report.is_one_table) {
    const Table& table = report.tables.back();
    TableRow keys;
    for (const Column& column : table.columns) keys.emplace_back(column.key);
    sink(csv_line(keys));
    return table.for_each_row([&](const TableRow& row) { sink(csv_line(row)); });
  }
  Sheet sheet(report, sink);
  for (const Table& table : report.tables) {
    if (!table.key.empty()) sheet.add_table(table);
  }
  sheet.add_field("schema", "", report.schema);
  for (const auto& [key, value] : report.fields) sheet.add_field(key, "", value);
  for (const auto& warning : report.warnings) sheet.add_field("warnings", "", warning);
}

}  // namespace igt
