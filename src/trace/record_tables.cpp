#include "trace/record_tables.h"

#include <tuple>

#include "base/strings.h"
#include "format/validate.h"

namespace igt {
namespace {

using Type = RecordColumn::Type;

template <class Row, class = void>
constexpr bool kCanLackColumns = false;
template <class Row>
constexpr bool kCanLackColumns<Row, std::void_t<decltype(&Row::lacks)>> = true;

template <class Row>
RecordTable table_of(const char* name, uint8_t variety = 0) {
  RecordTable table{name, Row::kKind, variety, {}};
  const Row row;
  Row::columns([&](ColumnTag tag, auto field, Coding coding) {
    using Member = std::decay_t<decltype(field(row))>;
    const std::string_view path = tag.member;
    RecordColumn& column = table.columns.emplace_back();
    column.name = path.substr(path.find('.') + 1);
    column.offset = reinterpret_cast<uintptr_t>(&field(row)) - reinterpret_cast<uintptr_t>(&row);
    column.size = sizeof(Member);
    column.is_signed = std::is_signed_v<Member>;
    column.coding = coding;
    column.zero_is_absent = tag.zero_is_absent;
    if constexpr (std::is_enum_v<Member>) {
      column.type = Type::kWord;
      column.words = words_of(Member());
    } else if constexpr (std::is_same_v<Member, std::string>) {
      column.type = Type::kText;
    } else if constexpr (std::is_same_v<Member, Real>) {
      column.type = Type::kReal;
    } else if (coding == Coding::kName) {
      column.type = Type::kName;
    }
  });
  if constexpr (kCanLackColumns<Row>) {
    for (RecordColumn& column : table.columns) {
      column.is_absent = [](const void* any, std::string_view own) {
        return static_cast<const Row*>(any)->lacks(own);
      };
    }
  }
  return table;
}

void drop(RecordTable& table, std::string_view names) {
  auto& columns = table.columns;
  for (const std::string& name : split(names, ' ')) {
    columns.erase(columns.begin() + (table.find(name) - columns.data()));
  }
}

void mark_absence(RecordTable& table, std::string_view names,
                  bool (*is_absent)(const void*, std::string_view)) {
  for (const std::string& name : split(names, ' ')) {
    for (RecordColumn& column : table.columns) {
      if (column.name == name) column.is_absent = is_absent;
    }
  }
}

const Work& as_work(const void* row) { return *static_cast<const Work*>(row); }

// It is stored where the static part would be.
void add_summed_shared(RecordTable& table) {
  auto& columns = table.columns;
  RecordColumn sum = *std::find_if(columns.begin(), columns.end(), [](const RecordColumn& each) {
    return each.name == "static_shared_bytes";
  });
  sum.name = "shared_bytes";
  columns.push_back(std::move(sum));
  mark_absence(table, "shared_bytes", [](const void* row, auto) {
    return (as_work(row).flags & Work::kSharedSummed) == 0;
  });
}

RecordTable work_table(const char* name, WorkKind kind) {
  RecordTable table = table_of<Work>(name, static_cast<uint8_t>(kind));
  drop(table, "kind");
  drop(table,
       kind == WorkKind::kKernel
           ? "bytes direction source target"
           : "registers static_shared_bytes local_bytes grid_x grid_y grid_z block_x block_y "
             "block_z dynamic_shared_bytes");
  mark_absence(table, "duration_ns", [](const void* row, auto) { return !as_work(row).timed(); });
  mark_absence(table, "bytes", [](const void* row, auto) { return !as_work(row).sized(); });
  mark_absence(table, "graph graph_node",
               [](const void* row, auto) { return as_work(row).graph == 0; });
  mark_absence(table, "grid_x grid_y grid_z",
               [](const void* row, auto) { return as_work(row).shape.grid_x == 0; });
  mark_absence(table, "block_x block_y block_z",
               [](const void* row, auto) { return as_work(row).shape.block_x == 0; });
  mark_absence(table, "registers", [](const void* row, auto) {
    return (as_work(row).flags & Work::kHasRegisters) == 0;
  });
  mark_absence(table, "static_shared_bytes",
               [](const void* row, auto) { return (as_work(row).flags & Work::kHasShared) == 0; });
  if (kind == WorkKind::kKernel) add_summed_shared(table);
  mark_absence(table, "local_bytes",
               [](const void* row, auto) { return !as_work(row).has_local_bytes(); });
  mark_absence(table, "dynamic_shared_bytes",
               [](const void* row, auto) { return !as_work(row).has_dynamic_shared(); });
  return table;
}

// The name goes first, and what can be worked out from the others last.
void finish(RecordTable& table) {
  auto& columns = table.columns;
  for (RecordColumn& column : columns) {
    if (column.name == "metric" && column.type == Type::kName) column.name = "name";
    if (column.name == "file") column.name = "source_file";  // a query's `file` is the trace
  }
  std::stable_partition(columns.begin(), columns.end(),
                        [](const RecordColumn& column) { return column.name == "name"; });
  if (is_state(table.kind)) return;
  for (const auto& [from, name, type] : {std::tuple("duration_ns", "end_ns", Type::kEnd),
                                         std::tuple("scope", "range", Type::kRange)}) {
    const RecordColumn* source = table.find(from);
    if (source == nullptr || (type == Type::kRange && table.kind == Range::kKind)) continue;
    RecordColumn derived = *source;
    derived.name = name;
    derived.type = type;
    columns.push_back(derived);
  }
}

// Most kinds of row make one table.
template <class Row>
void add_tables(const Row& /*kind*/, std::vector<RecordTable>& tables) {
  if (Row::kTable != nullptr) tables.push_back(table_of<Row>(Row::kTable));
}

void add_tables(const Work& /*kind*/, std::vector<RecordTable>& tables) {
  tables.insert(
      tables.end(),
      {work_table(Work::kTable, WorkKind::kKernel), work_table("copies", WorkKind::kCopy),
       work_table("memsets", WorkKind::kMemset), work_table("migrations", WorkKind::kMigration),
       work_table("maps", WorkKind::kMap)});
}

void add_tables(const Range& /*kind*/, std::vector<RecordTable>& tables) {
  tables.insert(tables.end(),
                {table_of<Range>(Range::kTable), table_of<Range>("marks", Range::kMark)});
}

std::vector<RecordTable> make_tables() {
  std::vector<RecordTable> tables;
  AllRows::for_each([&](const auto& kind) { add_tables(kind, tables); });
  std::for_each(tables.begin(), tables.end(), finish);
  return tables;
}

template <class Item, class Condition>
const Item* first_where(const std::vector<Item>& items, Condition condition) {
  const auto found = std::find_if(items.begin(), items.end(), condition);
  return found != items.end() ? &*found : nullptr;
}

}  // namespace

const RecordColumn* RecordTable::find(std::string_view column) const {
  return first_where(columns, [&](const RecordColumn& each) { return each.name == column; });
}

const std::vector<RecordTable>& record_tables() {
  static const std::vector<RecordTable> tables = make_tables();
  return tables;
}

const RecordTable* find_record_table(std::string_view name) {
  return first_where(record_tables(), [&](const RecordTable& each) { return each.name == name; });
}

const RecordTable* find_record_table(uint16_t kind, uint8_t variety) {
  return first_where(record_tables(), [&](const RecordTable& each) {
    return each.kind == kind && each.variety == variety;
  });
}

}  // namespace igt
