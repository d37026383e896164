#include "trace/records.h"

#include <fmt/core.h>

#include "format/validate.h"

namespace igt {
namespace {

using Type = RecordColumn::Type;

int64_t integer_at(const char* member, const RecordColumn& column) {
  uint64_t bits = 0;
  std::memcpy(&bits, member, column.size);
  const bool narrow = column.is_signed && column.size == sizeof(int32_t);
  return narrow ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}

class RecordMaker {
 public:
  RecordMaker(const Catalog& catalog, const std::set<const RecordTable*>* tables,
              const RecordVisitor& visit)
      : catalog_(catalog), tables_(tables), visit_(visit), origin_ns_(catalog.origin_ns()) {}

  template <class Row>
  void add(Row row, const Event* event = nullptr) {
    record_.table = find_record_table(Row::kKind, variety_of(row));
    if (record_.table == nullptr || (tables_ != nullptr && tables_->count(record_.table) == 0))
      return;
    record_.start_ns = 0;
    record_.event = event;
    record_.point = nullptr;
    if constexpr (std::is_same_v<Row, Work>) {
      row.start_ns = host_time_ns(catalog_, row.device, row.start_ns);
    } else if constexpr (std::is_same_v<Row, CurvePoint>) {
      record_.point = &row;
    } else if constexpr (std::is_same_v<Row, Fact>) {
      std::replace(row.value.begin(), row.value.end(), '\0', kWordSeparator);
    }
    if constexpr (!kIsState<Row> || kHasDuration<Row>) {
      record_.start_ns = row.start_ns -= origin_ns_;
    }
    visit_cells(&row);
  }

  void add_state() {
    for (const auto& [key, row] : catalog_.facts()) add(row);
    for (const Note& row : catalog_.notes()) add(row);
    for (const auto& [key, row] : catalog_.tallies()) add(row);
    if (const auto& cost = catalog_.end(); cost && cost->cpu_ns > 0) add(*cost);
    for (const auto& [key, row] : catalog_.runs()) add(row);
    for (const auto& [key, row] : catalog_.processes()) add(row);
    for (const auto& [key, row] : catalog_.devices()) add(row);
    for (const Scope* row : catalog_.scopes()) add(*row);
    for (const auto& [key, row] : catalog_.absences()) add(row);
    for (const Frame* row : catalog_.frames()) add(*row);
    for (const auto& [key, row] : catalog_.pauses()) add(row);
  }

  // Those of the kinds for which `wanted` holds.
  template <class Wanted>
  void add_batches(Trace& trace, Wanted wanted) {
    for (size_t batch = 0; batch < trace.batch_count(); ++batch) {
      const Rows* rows = wanted(trace.kind_of(batch)) ? trace.load(batch) : nullptr;
      if (rows == nullptr) continue;
      std::visit(
          [&](const auto& table) {
            if constexpr (!kIsState<RowOf<decltype(table)>>) {
              for (const auto& row : table) add(row);
            }
          },
          *rows);
    }
  }

 private:
  Cell name_cell(int64_t id) const {
    const Name* name = catalog_.find_name(static_cast<uint32_t>(id));
    return name != nullptr ? Cell(std::string_view(name->text)) : Cell();
  }

  Cell cell_of(const void* row, const RecordColumn& column) const {
    if (column.is_absent != nullptr && column.is_absent(row, column.name)) return {};
    const char* member = static_cast<const char*>(row) + column.offset;
    if (column.type == Type::kText) {
      const auto& text = *reinterpret_cast<const std::string*>(member);
      return text.empty() ? Cell() : Cell(std::string_view(text));
    }
    const int64_t number = integer_at(member, column);
    switch (column.type) {
      case Type::kReal: return Real(static_cast<uint64_t>(number)).value();
      case Type::kName: return name_cell(number);
      case Type::kEnd: return record_.start_ns + number;
      case Type::kWord: {
        const char* word = word_in(column.words, static_cast<size_t>(number));
        return word != nullptr ? Cell(std::string_view(word)) : Cell();
      }
      case Type::kRange: {
        const Scope* scope = catalog_.find_scope(static_cast<uint32_t>(number));
        return scope != nullptr ? name_cell(scope->name) : Cell();
      }
      default:
        return number == 0 && (column.zero_is_absent || column.coding >= Coding::kScope)
                   ? Cell()
                   : Cell(number);
    }
  }

  void visit_cells(const void* row) {
    record_.cells.clear();
    for (const RecordColumn& column : record_.table->columns) {
      record_.cells.push_back(cell_of(row, column));
    }
    visit_(record_);
  }

  const Catalog& catalog_;
  const std::set<const RecordTable*>* tables_;
  const RecordVisitor& visit_;
  const int64_t origin_ns_;
  Record record_;
};

}  // namespace

std::string text_of(const Cell& cell) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) return std::string(*text);
  if (const auto* real = std::get_if<double>(&cell)) return fmt::format("{}", *real);
  const auto* integer = std::get_if<int64_t>(&cell);
  return integer != nullptr ? std::to_string(*integer) : "";
}

std::string_view Record::name() const {
  const auto* text = std::get_if<std::string_view>(cells.data());
  return text != nullptr && table->columns[0].name == "name" ? *text : "";
}

void for_each_record(Trace& trace, const std::set<const RecordTable*>& tables,
                     const RecordVisitor& visit) {
  RecordMaker maker(trace.catalog(), &tables, visit);
  maker.add_state();
  maker.add_batches(trace, [&](uint16_t kind) {
    return std::any_of(tables.begin(), tables.end(),
                       [&](const RecordTable* table) { return table->kind == kind; });
  });
}

void for_each_record_in_time_order(Trace& trace, const RecordVisitor& visit) {
  RecordMaker maker(trace.catalog(), nullptr, visit);
  maker.add_state();
  for_each_in_time_order(trace, [&](const Event& event) {
    std::visit([&](const auto& row) { maker.add(row, &event); }, event.row);
  });
  maker.add_batches(trace, [](uint16_t kind) { return AllRows::role_of(kind) != RowRole::kEvent; });
}

}  // namespace igt
