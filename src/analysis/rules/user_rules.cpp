#include "analysis/rules/user_rules.h"

#include <cmath>

#include "base/clock.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr size_t kRowsOfRule = 20, kRowsOfSection = 1000, kLongestCell = 64 << 10;
constexpr int64_t kPatienceNs = 60 * kSecond;

std::optional<double> number_in(const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return static_cast<double>(*integer);
  const auto* real = std::get_if<double>(&cell);
  return real != nullptr && std::abs(*real) < 9e18 ? std::optional(*real) : std::nullopt;
}

std::string shown(const std::string& column, const Cell& cell) {
  const auto number = number_in(cell);
  if (number && ends_with(column, "_ns")) return format_duration(*number);
  if (number && ends_with(column, "bytes")) return format_bytes(*number);
  return text_of(cell).substr(0, kLongestCell);
}

std::string filled(std::string_view text, const std::vector<std::string>& columns,
                   const std::vector<Cell>& cells) {
  std::string result;
  for (size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{')) {
    const size_t close = text.find('}', open);
    if (close == std::string_view::npos) break;
    const std::string name(text.substr(open + 1, close - open - 1));
    const auto column = std::find(columns.begin(), columns.end(), name);
    if (column == columns.end())
      throw Error("the SQL gives no column for {" + name + "}", "It gives: " + join(columns, ", "));
    result.append(text.substr(0, open)).append(shown(name, cells[column - columns.begin()]));
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

TableRow short_row_of(std::vector<Cell> cells) {
  for (Cell& cell : cells) {
    if (auto* text = std::get_if<std::string_view>(&cell)) *text = text->substr(0, kLongestCell);
  }
  return row_of(cells);
}

Advice advice_from(const UserRule& rule, const std::vector<std::string>& columns,
                   const std::vector<Cell>& cells) {
  Advice advice{rule.name, "", filled(rule.message, columns, cells),
                {},        "", filled(rule.fix, columns, cells)};
  const TableRow row = short_row_of(cells);
  for (size_t i = 0; i < columns.size(); ++i) {
    advice.evidence.emplace_back(columns[i], row[i]);
    if (columns[i] == "name") advice.name = shown("", cells[i]);
    const auto number = number_in(cells[i]);
    if (columns[i] == "saving_ns" && number && *number >= 0 && *number < 9e18)
      advice.saving_ns = std::llround(*number);
  }
  advice.is_users = true;
  return advice;
}

}  // namespace

TableRow row_of(const std::vector<Cell>& cells) {
  TableRow row(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    if (const auto* integer = std::get_if<int64_t>(&cells[i])) row[i] = *integer;
    if (const auto* real = std::get_if<double>(&cells[i])) row[i] = *real;
    if (const auto* text = std::get_if<std::string_view>(&cells[i])) row[i] = std::string(*text);
  }
  return row;
}

void UserRules::add(UserRule rule) {
  try {
    if (!queries_) queries_.emplace();
    Queries::Query query = queries_->prepare(rule.sql);
    advice_from(rule, query.columns(), std::vector<Cell>(query.columns().size()));
    rules_.emplace_back(std::move(rule), std::move(query));
  } catch (const Error& error) {
    throw Error(rule.place + ": " + error.what(), error.fix());
  }
}

void UserRules::load(Trace& trace) {
  if (queries_) queries_->load(trace);
}

UserRules UserRules::without_traces() const {
  UserRules same;
  for (const auto& entry : rules_) same.add(entry.first);
  return same;
}

bool UserRules::apply(Explanation& explanation, std::vector<std::string>& warnings) const {
  bool all_ran = true;
  for (const auto& entry : rules_) {
    const UserRule& rule = entry.first;
    const std::vector<std::string>& columns = entry.second.columns();
    Section section{rule.name, columns, {}};
    size_t rows = 0;
    try {
      entry.second.for_each_row(
          [&](const std::vector<Cell>& cells) {
            section.is_cut = ++rows > (rule.is_section ? kRowsOfSection : kRowsOfRule);
            if (section.is_cut) return false;
            rule.is_section ? section.rows.push_back(short_row_of(cells))
                            : explanation.users_advice.push_back(advice_from(rule, columns, cells));
            return true;
          },
          kPatienceNs);
    } catch (const Error& error) {
      warnings.push_back(rule.place + ": " + error.what());
      all_ran = false;
      continue;
    }
    if (!rule.is_section && section.is_cut)
      warnings.push_back("The rule '" + rule.name + "' has more rows than the 20 shown");
    if (rule.is_section) explanation.sections.push_back(std::move(section));
  }
  return all_ran;
}

}  // namespace igt
