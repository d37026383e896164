#include "present/view/page_report.h"

#include <fmt/core.h>
#include <rapidjson/writer.h>

#include "analysis/saved_json.h"
#include "base/strings.h"
#include "present/html.h"

namespace igt {
namespace {

// The page needs every row of the other tables for its graphs, or shows none of them.
bool can_be_paged(std::string_view schema, std::string_view key) {
  return (schema == "igt.report/1" || schema == "igt.diff/1") &&
         contains(
             " step_work kernels transfers api ranges marks kernel_energy range_energy repeats "
             "throttled_kernels regressions improvements added removed launch_changes metrics ",
             fmt::format(" {} ", key));
}

std::string one_line(const saved::Json& value) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  value.Accept(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace

void PageReport::add_first_pages() {
  Object sizes;
  json_.resize(json_.rfind('}'));
  for (const auto& [key, table] : tables_) {
    json_ += fmt::format(R"(,"{}":{})", key, table.first_page());
    sizes.emplace_back(key, table.size());
  }
  json_ += sizes.empty() ? "}" : fmt::format(R"(,"paged":{}}})", to_json(sizes));
}

PageReport PageReport::paged(Report report) {
  PageReport made;
  for (Table& table : report.tables) {
    if (table.only_in_csv || !can_be_paged(report.schema, table.key)) continue;
    PagedTable rows;
    table.for_each_row([&](const TableRow& row) { rows.add(to_json(table, row)); });
    if (rows.size() > kMostSentWhole) made.tables_[std::exchange(table.key, {})] = std::move(rows);
  }
  made.json_ = json_for_page(report);
  made.add_first_pages();
  return made;
}

PageReport PageReport::paged(const std::string& path, std::string_view saved_json) {
  PageReport made;
  rapidjson::Document report = saved::parse(path, saved_json, "igt.").value();
  const std::string schema = saved::text_in(saved::member(report, "schema"));
  for (auto each = report.MemberBegin(); each != report.MemberEnd();) {
    const std::string key = saved::text_in(each->name);
    if (!can_be_paged(schema, key) || !each->value.IsArray() ||
        each->value.Size() <= kMostSentWhole) {
      ++each;
      continue;
    }
    saved::for_each_in(each->value, [&](const saved::Json& row) {
      if (row.IsObject()) made.tables_[key].add(one_line(row));
    });
    each = report.EraseMember(each);
  }
  made.json_ = made.tables_.empty() ? saved_json : one_line(report);
  made.add_first_pages();
  return made;
}

std::string PageReport::rows(const Question& question) const {
  const auto table = tables_.find(question.text("table"));
  if (table == tables_.end()) throw Error("the request's 'table' does not exist");
  return table->second.answer(question);
}

}  // namespace igt
