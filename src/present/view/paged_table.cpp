#include "present/view/paged_table.h"

#include <fmt/core.h>
#include <zstd.h>

#include <cstring>
#include <functional>
#include <numeric>

#include "present/view/name_search.h"
#include "trace/import/json_scanner.h"

namespace igt {
namespace {

constexpr size_t kRowsInBlock = 128, kRowsInPage = 200;

// In the order of viewer/src/ui/table.tsx.
struct SortKey {
  size_t row;
  bool is_absent = true;
  double number = 0;
  std::string text = {};

  int compare(const SortKey& other) const {
    if (number != other.number) return number < other.number ? -1 : 1;
    return strverscmp(text.c_str(), other.text.c_str());
  }
};

}  // namespace

void PagedTable::add(std::string_view row) {
  last_block_.append(row) += '\n';
  if (++size_ % kRowsInBlock != 0) return;
  std::string packed(ZSTD_compressBound(last_block_.size()), '\0');
  const size_t bytes =
      ZSTD_compress(packed.data(), packed.size(), last_block_.data(), last_block_.size(), 1);
  if (ZSTD_isError(bytes) != 0) throw Error("out of memory for a table");
  blocks_.push_back(packed.substr(0, bytes));
  last_block_.clear();
}

std::string PagedTable::block(size_t number) const {
  if (number == blocks_.size()) return last_block_;
  const std::string& packed = blocks_[number];
  std::string rows(ZSTD_getFrameContentSize(packed.data(), packed.size()), '\0');
  if (ZSTD_decompress(rows.data(), rows.size(), packed.data(), packed.size()) != rows.size())
    throw Error("out of memory for a table");
  return rows;
}

std::vector<size_t> PagedTable::sorted_matches(const Question& question) const {
  const NameSearch search(question.text("filter"));
  const std::string& order = question.text("order");
  const std::vector<std::string> leading = split(question.text("leading"), ',');
  std::vector<SortKey> keys;
  for (size_t row = 0; row < size_;) {
    const std::string rows = block(row / kRowsInBlock).append(JsonScanner::kPadding, '\0');
    JsonScanner json(rows.data(), &rows[rows.size() - JsonScanner::kPadding], false);
    for (const size_t end = std::min(size_, row + kRowsInBlock); row < end; ++row) {
      SortKey key{row};
      bool matches = search.finds_all();
      json.members([&](std::string_view name) {
        const JsonToken value = json.value();
        matches = matches || (value.is_string && search.finds(value.text()));
        if (name != order || !value) return;
        key.is_absent = false;
        if (!leading.empty()) {
          key.number = static_cast<double>(std::find(leading.begin(), leading.end(), value.raw) -
                                           leading.begin());
        } else if (value.is_string) {
          key.text = lower_case(value.text());
        } else {
          key.number = value.real().value_or(0);
        }
      });
      if (matches) keys.push_back(std::move(key));
    }
  }
  const int sign = question.number("descending") != 0 ? -1 : 1;
  std::stable_sort(keys.begin(), keys.end(), [&](const SortKey& a, const SortKey& b) {
    return a.is_absent != b.is_absent ? b.is_absent : sign * a.compare(b) < 0;
  });
  std::vector<size_t> found(keys.size());
  std::transform(keys.begin(), keys.end(), found.begin(), std::mem_fn(&SortKey::row));
  return found;
}

std::string PagedTable::page(const std::vector<size_t>& rows) const {
  std::vector<std::string> listed, lines;
  size_t read = SIZE_MAX;
  for (const size_t row : rows) {
    if (std::exchange(read, row / kRowsInBlock) != row / kRowsInBlock)
      lines = split(block(read), '\n');
    listed.push_back(lines[row % kRowsInBlock]);
  }
  return "[" + join(listed, ",") + "]";
}

std::string PagedTable::first_page() const {
  std::vector<size_t> rows(std::min(size_, kRowsInPage));
  std::iota(rows.begin(), rows.end(), 0);
  return page(rows);
}

std::string PagedTable::answer(const Question& question) const {
  std::vector<size_t> rows = sorted_matches(question);
  const size_t matches = rows.size();
  const size_t first = std::min(question.choice("skip", SIZE_MAX), matches);
  rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(first));
  rows.resize(std::min(rows.size(), kRowsInPage));
  return fmt::format(R"({{"matches":{},"rows":{}}})", matches, page(rows));
}

}  // namespace igt
