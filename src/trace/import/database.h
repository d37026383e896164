#pragma once

#include <functional>
#include <optional>
#include <set>
#include <unordered_map>

#include "trace/import/source.h"
#include "trace/sqlite.h"

namespace igt {

// Someone else's SQLite file. It is never written or locked, and none of its views, triggers or
// virtual tables is run.
class Database {
 public:
  // A column that the table lacks reads as null.
  class Row {
   public:
    explicit Row(Statement statement);

    bool next() { return step(statement_); }

    std::optional<int64_t> find(std::string_view column) const;
    int64_t operator[](std::string_view column) const { return find(column).value_or(0); }
    uint32_t id(std::string_view column) const { return static_cast<uint32_t>((*this)[column]); }
    std::string_view text(std::string_view column) const;

    // `visit(name, text)` for each column that is not null. A real number keeps all its digits.
    void for_each(const std::function<void(std::string_view, const std::string&)>& visit) const;

   private:
    Statement statement_;
    std::vector<std::string> names_;
    std::unordered_map<std::string_view, int> places_;
  };

  Database(const std::string& path, uint64_t size, OnProgress on_progress);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  bool has(const std::string& table) const { return tables_.count(table) != 0; }

  // A table that is absent has no rows. One that is damaged ends early.
  void for_each(const std::string& table, const std::function<void(const Row&)>& visit);

  // A table of texts by number.
  std::unordered_map<int64_t, std::string> strings(const std::string& table, const char* key);

  // Empty where every table was whole.
  const std::string& damage() const { return damage_; }

 private:
  Connection connection_;
  uint64_t size_, rows_ = 0;
  int64_t steps_left_;
  OnProgress on_progress_;
  std::set<std::string> tables_;
  std::string damage_;
};

}  // namespace igt
