#include "trace/import/record_loader.h"

#include <fmt/core.h>

#include <cmath>

#include "base/saturate.h"
#include "base/strings.h"
#include "trace/import/json_scanner.h"
#include "trace/records.h"

namespace igt {
namespace {

using Type = RecordColumn::Type;
using NameKind = ImportedTrace::NameKind;

constexpr size_t kStateRowCap = 1 << 12;

}  // namespace

bool RecordLoader::fill_cell(char* member, const RecordTable& table, const RecordColumn& column,
                             const std::string& text) {
  if (column.type == Type::kText) {
    *reinterpret_cast<std::string*>(member) = text.substr(0, kStoredTextLimit);
    return true;
  }
  std::optional<uint64_t> bits;
  if (column.type == Type::kName) {
    const bool is_label = table.kind == Range::kKind || table.kind == Scope::kKind;
    const NameKind kind = is_label ? NameKind::kLabel : NameKind::kSymbol;
    bits = trace_.name_id(
        table.kind == Frame::kKind || AllRows::role_of(table.kind) == RowRole::kFinding
            ? NameKind::kPlace
            : kind,
        text);
  } else if (column.type == Type::kWord) {
    bits = place_in(column.words, text).value_or(0);
  } else if (column.type != Type::kReal) {
    bits = JsonToken{text}.integer();
  } else if (const auto real = JsonToken{text}.real()) {
    bits = static_cast<uint64_t>(Real::of(*real));
  }
  if (!bits) return false;
  if (const auto id = static_cast<uint32_t>(*bits); id != 0) {
    if (column.coding == Coding::kProcess) bits = trace_.process(key_base_ + id).id;
    if (column.coding == Coding::kDevice) bits = trace_.device(key_base_ + id).id;
    if (column.coding == Coding::kScope) bits = scopes_.count(id) != 0 ? scopes_[id] : 0;
    if (column.coding == Coding::kFrame) bits = frames_.count(id) != 0 ? frames_[id] : 0;
  }
  std::memcpy(member, &*bits, column.size);
  return true;
}

bool RecordLoader::fill(void* row, const RecordTable& table) {
  return std::all_of(cells_.begin(), cells_.end(), [&](const auto& cell) {
    const RecordColumn* column = table.find(cell.first);
    return column == nullptr || column->is_derived() || cell.second.empty() ||
           fill_cell(static_cast<char*>(row) + column->offset, table, *column, cell.second);
  });
}

template <class Row>
void RecordLoader::load(const RecordTable& table) {
  Row row;
  if (!fill(&row, table)) return trace_.count_bad_event();
  Recording& recording = trace_.recording();
  const Catalog& catalog = recording.catalog();
  if constexpr (std::is_same_v<Row, Work>) row.kind = static_cast<WorkKind>(table.variety);
  if constexpr (std::is_same_v<Row, Fact>) {
    std::replace(row.value.begin(), row.value.end(), kWordSeparator, '\0');
    if (row.key == fact::kHost.key()) host_ = row.value;
    const bool is_its_own = starts_with(row.key, "rank") || starts_with(row.key, "clock.");
    if (label_.empty() || !is_its_own) recording.state(row);
  } else if constexpr (std::is_same_v<Row, Note>) {
    recording.note(row.text);
  } else if constexpr (std::is_same_v<Row, Tally>) {
    const auto known = catalog.tallies().find(row.name);
    if (known != catalog.tallies().end()) add_to(row.count, known->second.count);
    if (is_valid(row) && catalog.tallies().size() < kStateRowCap) recording.add(row);
  } else if constexpr (std::is_same_v<Row, Absence>) {
    if (catalog.absences().size() < kStateRowCap) recording.add(row);
  } else if constexpr (std::is_same_v<Row, End>) {
    if (label_.empty()) trace_.set_cost(row);
  } else if constexpr (std::is_same_v<Row, Run>) {
    if (label_.empty()) trace_.add_run(row);
  } else if constexpr (std::is_same_v<Row, Process>) {
    Process& process = trace_.process(key_base_ + row.id);
    row.id = process.id;
    if (!label_.empty()) row.command = label_ + ": " + row.command;
    if (!label_.empty() && row.host.empty()) row.host = host_;
    if (row.ranks != 0) ranks_.emplace(row.rank, row.ranks);
    process = row;
  } else if constexpr (std::is_same_v<Row, Device>) {
    Device& device = trace_.device(key_base_ + row.id);
    row.id = device.id;
    if (!label_.empty()) row.name += " in " + label_;
    if (row.ranks == 0 && ranks_.size() == 1) std::tie(row.rank, row.ranks) = *ranks_.begin();
    device = row;
  } else if constexpr (std::is_same_v<Row, Scope>) {
    if (row.id < kIdLimit) scopes_[row.id] = recording.scope_id(row.parent, row.name, row.domain);
  } else if constexpr (std::is_same_v<Row, Frame>) {
    if (row.id < kIdLimit) frames_[row.id] = recording.frame_id(row);
  } else if constexpr (std::is_same_v<Row, Pause>) {
    label_.empty() ? trace_.add_pause(row)
                   : recording.state(fact::kWhyWorkIsMissing, "one of the traces has pauses");
  } else if constexpr (!kIsState<Row> && Row::kRole != RowRole::kRestated) {
    add_to(row.start_ns, offset_ns + std::llround(drift * static_cast<double>(row.start_ns)));
    trace_.add(row);
  }
}

std::string_view RecordLoader::cell(std::string_view column) const {
  const auto found = std::find_if(cells_.begin(), cells_.end(),
                                  [&](const auto& each) { return each.first == column; });
  return found != cells_.end() ? std::string_view(found->second) : "";
}

void RecordLoader::end_record() {
  const std::string_view name = trim(cell("table"));
  if (name == kExportBegin) {
    is_framed_ = true;
  } else if (name == kExportEnd) {
    stated_records_ = JsonToken{cell("count")}.integer();
  } else if (!name.empty()) {
    ++records_;
    const RecordTable* table = find_record_table(name);
    AllRows::for_each([&](const auto& kind) {
      if (table != nullptr && table->kind == kind.kKind) load<std::decay_t<decltype(kind)>>(*table);
    });
  }
  cells_.clear();
}

std::string RecordLoader::missing_records() const {
  if (!stated_records_) return is_framed_ || records_ == 0 ? "it lacks its last record" : "";
  if (*stated_records_ == records_) return "";
  return fmt::format("it has {} records, and was written with {}", records_, *stated_records_);
}

Trace combine(const std::vector<std::string>& names, const std::function<Trace(size_t)>& open,
              const Combining& how) {
  std::set<const RecordTable*> tables;
  for (const RecordTable& table : record_tables()) tables.insert(&table);
  ImportedTrace whole(names.size() > 1
                          ? fmt::format("{} and {} more", names.front(), names.size() - 1)
                          : names.front());
  whole.set_origin(0);
  for (size_t i = 0; i < names.size(); ++i) {
    Trace trace = open(i);
    RecordLoader loader(whole, file_name(names[i]));
    if (!how.shifts.empty()) std::tie(loader.offset_ns, loader.drift) = how.shifts[i];
    for_each_record(trace, tables, [&](const Record& record) {
      loader.set("table", record.table->name);
      for (size_t column = 0; column < record.cells.size(); ++column) {
        loader.set(record.table->columns[column].name, text_of(record.cells[column]));
      }
      loader.end_record();
    });
  }
  if (how.shifts.empty()) whole.recording().state(fact::kAlignmentMethod, "none");
  for (const auto& [key, value] : how.facts.texts) whole.recording().state({key, value});
  for (const std::string& note : how.notes) whole.recording().note(note);
  return whole.finish(ImportedTrace::Links::kGiven);
}

}  // namespace igt
