// Rules and report sections that users write in SQL. See docs/query.md.
#pragma once

#include "analysis/explain/explanation.h"
#include "trace/query/query.h"

namespace igt {

struct UserRule {
  std::string place;  // "rules.toml:3"
  bool is_section = false;
  std::string name, sql;
  std::string message, fix;  // these may have {column} in them
};

class UserRules {
 public:
  // Throws where its SQL is wrong, or its text names a column that the SQL does not give.
  void add(UserRule rule);
  bool empty() const { return rules_.empty(); }

  void load(Trace& trace);
  UserRules without_traces() const;

  // On all the traces that were loaded. One that fails is named in `warnings`, and the rest go on.
  bool apply(Explanation& explanation, std::vector<std::string>& warnings) const;

 private:
  std::optional<Queries> queries_;
  std::vector<std::pair<UserRule, Queries::Query>> rules_;
};

TableRow row_of(const std::vector<Cell>& cells);

}  // namespace igt
