// The tables as they are: in SQLite, and as one rectangle of CSV.
#include "base/csv.h"
#include "base/scratch.h"
#include "base/strings.h"
#include "trace/export/export.h"
#include "trace/query/table_store.h"

namespace igt {

void export_sqlite(Trace& trace, const Sink& sink) {
  NamedScratchFile file;
  {
    TableStore store(file.path(), false);
    std::set<const RecordTable*> tables;
    for (const RecordTable& table : record_tables()) tables.insert(&table);
    store.load(trace, tables, {});
  }
  for (uint64_t offset = 0;;) {
    const std::string piece = read_at(file.get(), offset, 1 << 20);
    if (piece.empty()) return;
    sink(piece);
    offset += piece.size();
  }
}

void export_csv(Trace& trace, const Sink& sink) {
  std::vector<std::string> names{"table", "name", "start_ns", "duration_ns"};
  std::map<const RecordTable*, std::vector<size_t>> places;
  const auto& tables = record_tables();
  // The events' columns come first, since people look at those.
  for (const bool of_state : {false, true}) {
    for (const RecordTable& table : tables) {
      if (is_state(table.kind) != of_state) continue;
      for (const RecordColumn& column : table.columns) {
        const auto known = std::find(names.begin(), names.end(), column.name);
        places[&table].push_back(static_cast<size_t>(known - names.begin()));
        if (known == names.end()) names.push_back(column.name);
      }
    }
  }
  sink(join(names, ",") + "\n");
  std::vector<std::string> cells;
  const auto write_frame = [&](std::string_view table, const std::string& count) {
    cells.assign(names.size(), {});
    cells[0] = table;
    cells.at(static_cast<size_t>(std::find(names.begin(), names.end(), "count") - names.begin())) =
        count;
    sink(join(cells, ",") + "\n");
  };
  write_frame(kExportBegin, "");
  int64_t records = 0;
  for_each_record_in_time_order(trace, [&](const Record& record) {
    ++records;
    cells.assign(names.size(), {});
    cells[0] = record.table->name;
    const std::vector<size_t>& place = places[record.table];
    for (size_t i = 0; i < record.cells.size(); ++i) {
      const auto* text = std::get_if<std::string_view>(&record.cells[i]);
      cells[place[i]] = text != nullptr ? csv_text(*text) : text_of(record.cells[i]);
    }
    sink(join(cells, ",") + "\n");
  });
  write_frame(kExportEnd, std::to_string(records));
}

}  // namespace igt
