#pragma once

#include <map>

#include "analysis/table.h"
#include "present/view/paged_table.h"

namespace igt {

// A report as the page gets it. Where it is paged, each long list of names has only its first
// rows, and "paged" has their number by its key.
class PageReport {
 public:
  PageReport() = default;
  explicit PageReport(std::string json) : json_(std::move(json)) {}

  static PageReport paged(Report report);
  static PageReport paged(const std::string& path, std::string_view saved_json);

  const std::string& json() const { return json_; }
  std::string rows(const Question& question) const;

  template <class Self>
  static auto stored_fields(Self& self) {
    return std::tie(self.json_, self.tables_);
  }

 private:
  void add_first_pages();

  std::string json_;
  std::map<std::string, PagedTable> tables_;
};

}  // namespace igt
