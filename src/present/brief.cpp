#include "present/brief.h"

#include <algorithm>

#include "base/strings.h"
#include "gpu/library_kernels.h"
#include "present/shorten.h"

namespace igt {
namespace {

constexpr size_t kLongestNameInPipe = 100;

// How many rows each place may have in each round of sharing out the lines.
constexpr std::pair<Table::Place, size_t> kRounds[] = {
    {Table::kAsked, 3},  {Table::kMain, 3},  {Table::kAsked, 6}, {Table::kMain, 6},
    {Table::kAsked, 10}, {Table::kMain, 10}, {Table::kMinor, 3}, {Table::kAsked, 25},
    {Table::kMain, 15},  {Table::kMinor, 10}};

// The first rows of a table, of which some are shown.
struct Excerpt {
  const Table* table;
  std::vector<TableRow> rows = {};
  size_t count = 0, shown = 0;

  Table as_table() const {
    Table cut{"", table->title, table->columns, {}};
    cut.has_headings = table->has_headings;
    cut.rows_left_out = table->rows_left_out + (table->has_headings ? count - shown : 0);
    cut.for_each_row =
        [first = std::vector(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(shown))](
            const RowVisitor& visit) { std::for_each(first.begin(), first.end(), visit); };
    return cut;
  }
};

class Cutter {
 public:
  Cutter(const Report& report, const TextOptions& options) : whole_(report), options_(options) {
    for (const Table& table : report.tables) {
      if (table.title.empty() || (table.is_advice && !options.banner)) continue;
      Excerpt each{&table};
      table.for_each_row([&](const TableRow& row) {
        if (++each.count <= report.most_lines || table.place == Table::kLead)
          each.rows.push_back(row);
      });
      each.shown = each.rows.size();
      if (each.count > 0) excerpts_.push_back(std::move(each));
    }
  }

  bool fits() const {
    size_t lines = 0;
    render_text(report(), options_, [&](std::string_view text) {
      lines += static_cast<size_t>(std::count(text.begin(), text.end(), '\n'));
    });
    return lines <= whole_.most_lines;
  }

  void cut() {
    for (Excerpt& each : excerpts_) {
      make_names_readable(each);
      each.shown =
          each.table->place == Table::kLead ? std::min(each.count, each.table->lead_rows) : 0;
    }
    for (const auto& [place, most] : kRounds) {
      for (Excerpt& each : excerpts_) {
        // Lines of prose make sense only together.
        const size_t rows = each.table->has_headings ? most : each.count;
        if (each.table->place == place) grow(each, std::min(rows, each.rows.size()));
      }
    }
  }

  Report report() const {
    Report brief{whole_.schema, whole_.banner, {}, {}, whole_.warnings};
    bool is_cut = false;
    for (const Excerpt& each : excerpts_) {
      if (each.shown > 0) brief.tables.push_back(each.as_table());
      is_cut |= each.shown < each.count;
    }
    if (is_cut) brief.footer = "--all prints every table, with all its rows and whole names.";
    return brief;
  }

 private:
  void make_names_readable(Excerpt& excerpt) const {
    for (size_t i = 0; i < excerpt.table->columns.size(); ++i) {
      if (excerpt.table->columns[i].style != Style::kName) continue;
      for (TableRow& row : excerpt.rows) {
        auto* name = std::get_if<std::string>(&row[i].data);
        if (name == nullptr) continue;
        const size_t indent = std::min(name->find_first_not_of(' '), name->size());
        if (whole_.is_kernel(name->substr(indent)))
          *name = name->substr(0, indent) + display_name(name->substr(indent));
        if (options_.width == 0) *name = shorten_name(*name, kLongestNameInPipe);
      }
    }
  }

  void grow(Excerpt& each, size_t rows) const {
    const size_t before = each.shown;
    const size_t fewest = before > 0 && each.table->has_headings ? before + 1 : rows;
    for (each.shown = rows; each.shown >= fewest && each.shown > before; --each.shown) {
      if (fits()) return;
    }
    each.shown = before;
  }

  const Report& whole_;
  const TextOptions& options_;
  std::vector<Excerpt> excerpts_;
};

}  // namespace

std::optional<Report> cut_to_fit(const Report& report, const TextOptions& options) {
  Cutter cutter(report, options);
  if (cutter.fits()) return std::nullopt;
  cutter.cut();
  return cutter.report();
}

}  // namespace igt
