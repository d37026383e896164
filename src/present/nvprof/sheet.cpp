#include "present/nvprof/sheet.h"

#include <fmt/core.h>

#include <cmath>

#include "base/csv.h"
#include "base/strings.h"
#include "base/unicode.h"

namespace igt::nvprof {
namespace {

constexpr int kWidth = 8;

struct Unit {
  std::string name;
  double size = 1;
};

const std::vector<Unit>& units_of(Heading::Kind kind) {
  static const std::vector<Unit> times{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}},
      sizes{{"B", 1}, {"KB", 0x1p10}, {"MB", 0x1p20}, {"GB", 0x1p30}},
      rates{{"B/s", 1}, {"KB/s", 0x1p10}, {"MB/s", 0x1p20}, {"GB/s", 0x1p30}};
  return kind == Heading::kTime ? times : kind == Heading::kBytes ? sizes : rates;
}

bool has_unit(Heading::Kind kind) {
  return kind == Heading::kTime || kind == Heading::kBytes || kind == Heading::kRate;
}

const Unit& unit_for(Heading::Kind kind, double value) {
  const auto& units = units_of(kind);
  return *std::find_if(units.rbegin(), units.rend() - 1,
                       [&](const Unit& each) { return value >= each.size; });
}

double number_in(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value.data)) return static_cast<double>(*whole);
  const auto* real = std::get_if<double>(&value.data);
  return real != nullptr ? *real : 0;
}

// With as many decimals as fill the width.
std::string filled(double value, int width) {
  for (int decimals = width - 2; decimals > 0; --decimals) {
    std::string text = fmt::format("{:.{}f}", value, decimals);
    if (text.size() <= static_cast<size_t>(width)) return text;
  }
  return fmt::format("{:.0f}", value);
}

std::string with_own_unit(Heading::Kind kind, double value) {
  const Unit& unit = unit_for(kind, value);
  return (unit.size == 1 ? fmt::format("{:.0f}", value)
                         : filled(value / unit.size, unit.name == "s" ? 7 : 6)) +
         unit.name;
}

std::string quoted(const std::string& text) {
  const std::string field = csv_text(text);
  return starts_with(field, "\"") ? field : '"' + field + '"';
}

class Sheet {
 public:
  Sheet(const std::vector<Heading>& headings, const Layout& layout, const Sink& sink)
      : headings_(headings), layout_(layout), sink_(sink), units_(headings.size()) {}

  void choose_units(const std::function<void(const RowVisitor&)>& rows) {
    std::vector<double> largest(headings_.size(), -1);
    rows([&](const TableRow& row) {
      for (size_t i = 0; i < row.size(); ++i) {
        if (!row[i].empty()) largest[i] = std::max(largest[i], number_in(row[i]));
      }
    });
    for (size_t i = 0; i < headings_.size(); ++i) {
      const Heading::Kind kind = headings_[i].kind;
      if (kind == Heading::kPercent) units_[i].name = "%";
      if (!has_unit(kind) || (kind != Heading::kTime && !layout_.csv)) continue;
      units_[i] = largest[i] < 0 && kind != Heading::kTime
                      ? units_of(kind)[kind == Heading::kBytes ? 2 : 3]
                      : unit_for(kind, largest[i]);
      for (const Unit& each : units_of(kind)) {
        if (each.name == layout_.time_unit) units_[i] = each;
      }
    }
  }

  void print_headings() {
    line([&](size_t i) { return layout_.csv ? quoted(headings_[i].title) : headings_[i].title; });
    if (std::any_of(units_.begin(), units_.end(),
                    [](const Unit& each) { return !each.name.empty(); }))
      line([&](size_t i) { return units_[i].name; });
  }

  void print(const TableRow& row) {
    line([&](size_t i) { return text_of(row[i], headings_[i].kind, units_[i]); });
  }

 private:
  std::string text_of(const Value& value, Heading::Kind kind, const Unit& unit) const {
    if (value.empty()) return layout_.csv ? "" : "-";
    if (const auto* text = std::get_if<std::string>(&value.data))
      return layout_.csv && kind != Heading::kBare ? quoted(printable(*text)) : printable(*text);
    const double number = number_in(value) / unit.size;
    if (kind == Heading::kPercent && (!layout_.csv || unit.name.empty()))
      return fmt::format("{:.2f}{}", number, unit.name.empty() ? "%" : "");
    if (kind != Heading::kPercent && !has_unit(kind)) return fmt::format("{:.0f}", number);
    if (unit.name.empty()) return with_own_unit(kind, number);
    if (unit.name == "B" || unit.name == "ns") return fmt::format("{:.0f}", number);
    return layout_.csv                                        ? fmt::format("{:f}", number)
           : number < 1000 && (number >= 0.01 || number == 0) ? filled(number, kWidth)
                                                              : fmt::format("{:.2e}", number);
  }

  template <class Cell>
  void line(Cell cell) {
    std::string text;
    for (size_t i = 0; i < headings_.size(); ++i) {
      if (i > 0) text += layout_.csv ? "," : "  ";
      text += layout_.csv || headings_[i].kind == Heading::kName
                  ? cell(i)
                  : fmt::format("{:>{}}", cell(i), headings_[i].width);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    sink_(text + "\n");
  }

  const std::vector<Heading>& headings_;
  const Layout& layout_;
  const Sink& sink_;
  std::vector<Unit> units_;  // with no name where each value has its own
};

}  // namespace

std::string bytes_text(double bytes) { return with_own_unit(Heading::kBytes, bytes); }

void print_sheet(const std::vector<Heading>& headings,
                 const std::function<void(const RowVisitor&)>& rows, const Layout& layout,
                 const Sink& sink) {
  Sheet sheet(headings, layout, sink);
  if (layout.time_unit != "auto") sheet.choose_units(rows);
  sheet.print_headings();
  rows([&](const TableRow& row) { sheet.print(row); });
}

void print_sheet(const std::vector<Heading>& headings, const std::vector<TableRow>& rows,
                 const std::vector<TableRow>& deciding, const Layout& layout, const Sink& sink) {
  Sheet sheet(headings, layout, sink);
  if (layout.time_unit != "auto") {
    sheet.choose_units(
        [&](const RowVisitor& visit) { std::for_each(deciding.begin(), deciding.end(), visit); });
  }
  sheet.print_headings();
  for (const TableRow& row : rows) sheet.print(row);
}

}  // namespace igt::nvprof
