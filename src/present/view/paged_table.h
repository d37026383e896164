#pragma once

#include <vector>

#include "present/view/question.h"

namespace igt {

// Up to this many rows or names, the page gets them all at once.
constexpr size_t kMostSentWhole = 5000;

// The rows of a long table, compressed, from which the page asks for a few at a time.
class PagedTable {
 public:
  // A JSON object, on one line.
  void add(std::string_view row);
  size_t size() const { return size_; }

  // A JSON array.
  std::string first_page() const;

  // {"matches": N, "rows": [...]}, as viewer/src/data/paged.ts asks for it. Any thread may call it.
  std::string answer(const Question& question) const;

  template <class Self>
  static auto stored_fields(Self& self) {
    return std::tie(self.blocks_, self.last_block_, self.size_);
  }

 private:
  std::string block(size_t number) const;
  std::vector<size_t> sorted_matches(const Question& question) const;
  std::string page(const std::vector<size_t>& rows) const;

  std::vector<std::string> blocks_;
  std::string last_block_;  // not yet compressed
  size_t size_ = 0;
};

}  // namespace igt
