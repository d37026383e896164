// A trace as plain tables: what igt query sees, and what every export writes and reads back.
// Scripts rely on the names of the tables and their columns. See docs/query.md.
#pragma once

#include "format/words.h"

namespace igt {

// It is the name of the first event of an export, which tells it from other tools' files.
constexpr std::string_view kExportMark = "igt_export";

// CSV and Perfetto's protobuf have no end of their own, so a file that is cut between two records
// would look whole. These two records frame the others, and the last has their `count`.
constexpr std::string_view kExportBegin = "export_begin", kExportEnd = "export_end";

struct RecordColumn {
  enum class Type { kInteger, kReal, kText, kName, kWord, kEnd, kRange };

  std::string name;
  Type type = Type::kInteger;
  size_t offset = 0, size = 0;  // of its member in the row
  bool is_signed = false;
  Coding coding = Coding::kPlain;
  Words words = {};

  // Where it was not measured. Null for a column that always is.
  bool (*is_absent)(const void* row, std::string_view column) = nullptr;
  bool zero_is_absent = false;

  bool is_text() const {
    return type != Type::kInteger && type != Type::kReal && type != Type::kEnd;
  }
  bool is_derived() const { return type == Type::kEnd || type == Type::kRange; }
};

struct RecordTable {
  std::string name;
  uint16_t kind;    // of its rows
  uint8_t variety;  // tells the tables of one kind apart
  std::vector<RecordColumn> columns;

  const RecordColumn* find(std::string_view column) const;
};

// State comes first, and each table after those that it refers to.
const std::vector<RecordTable>& record_tables();

// Null where there is none.
const RecordTable* find_record_table(std::string_view name);
const RecordTable* find_record_table(uint16_t kind, uint8_t variety);

template <class Row>
uint8_t variety_of(const Row& row) {
  if constexpr (std::is_same_v<Row, Work>) return static_cast<uint8_t>(row.kind);
  if constexpr (std::is_same_v<Row, Range>) return row.flags & Range::kMark;
  return 0;
}

// A command's words have this between them, where a trace has a zero byte.
constexpr char kWordSeparator = '\x1f';

}  // namespace igt
