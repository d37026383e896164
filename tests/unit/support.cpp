#include "unit/support.h"

#include "base/error.h"

namespace igt {

std::string error_of(const std::function<void()>& job) {
  try {
    job();
  } catch (const Error& error) {
    return std::string(error.what()) + " | " + error.fix();
  }
  return {};
}

std::string column(const Report& report, const std::string& table, const std::string& key) {
  for (const Table& each : report.tables) {
    for (size_t i = 0; each.key == table && i < each.columns.size(); ++i) {
      if (each.columns[i].key != key) continue;
      std::vector<std::string> cells;
      each.for_each_row([&](const TableRow& row) { cells.push_back(to_json(row[i])); });
      return join(cells, " ");
    }
  }
  return "(no such column)";
}

std::string field(const Report& report, const std::string& key) {
  for (const auto& [name, value] : report.fields) {
    if (name == key) return to_json(value);
  }
  return "(no such field)";
}

int64_t tally(const Summary& summary, const std::string& name) {
  const auto found = summary.tallies.find(name);
  return found != summary.tallies.end() ? found->second.count : 0;
}

const WorkStats& kernel(const Summary& summary, const std::string& name) {
  return summary.work.at({WorkKind::kKernel, Direction::kNone, name});
}

}  // namespace igt
