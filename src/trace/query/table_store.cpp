#include "trace/query/table_store.h"

#include "base/strings.h"

namespace igt {
namespace {

void bind_cell(sqlite3_stmt* statement, int place, const Cell& cell) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) {
    sqlite3_bind_text64(statement, place, text->data(), text->size(), nullptr, SQLITE_UTF8);
  } else if (const auto* real = std::get_if<double>(&cell)) {
    sqlite3_bind_double(statement, place, *real);
  } else if (const auto* integer = std::get_if<int64_t>(&cell)) {
    sqlite3_bind_int64(statement, place, *integer);
  } else {
    sqlite3_bind_null(statement, place);
  }
}

}  // namespace

TableStore::TableStore(const std::string& path, bool names_files)
    : connection_(open_database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)),
      names_files_(names_files) {
  execute(get(), "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536");
  for (const RecordTable& table : record_tables()) {
    std::vector<std::string> columns;
    for (const RecordColumn& column : table.columns) {
      const bool is_real = column.type == RecordColumn::Type::kReal;
      columns.push_back('"' + column.name +
                        (column.is_text() ? "\" TEXT"
                         : is_real        ? "\" REAL"
                                          : "\" INTEGER"));
    }
    if (names_files) columns.emplace_back("file TEXT");
    execute(get(), "CREATE TABLE " + table.name + " (" + join(columns, ", ") + ")");
  }
}

void TableStore::load(Trace& trace, const std::set<const RecordTable*>& tables,
                      const std::string& file) try {
  std::map<const RecordTable*, Statement> inserts;
  for (const RecordTable* table : tables) {
    const std::vector<std::string> marks(table->columns.size() + (names_files_ ? 1 : 0), "?");
    inserts.emplace(
        table, prepare(get(), "INSERT INTO " + table->name + " VALUES (" + join(marks, ",") + ")"));
  }
  execute(get(), "BEGIN");
  for_each_record(trace, tables, [&](const Record& record) {
    const Statement& insert = inserts.at(record.table);
    int place = 0;
    for (const Cell& cell : record.cells) bind_cell(insert.get(), ++place, cell);
    if (names_files_) bind_cell(insert.get(), ++place, std::string_view(file));
    step(insert);
    sqlite3_reset(insert.get());
  });
  execute(get(), "COMMIT");
} catch (const Error& error) {
  throw Error(std::string("cannot fill the tables: ") + error.what(),
              "Set TMPDIR to a folder with room, or keep less with --from and --to.");
}

}  // namespace igt
