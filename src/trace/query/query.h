#pragma once

#include "trace/query/table_store.h"

namespace igt {

// Users' SQL over the tables of traces. It can read those, and do nothing else.
class Queries {
 public:
  class Query {
   public:
    const std::vector<std::string>& columns() const { return columns_; }

    // `visit` returns false to stop. Throws where it fails, or runs for over `patience_ns`.
    void for_each_row(const std::function<bool(const std::vector<Cell>&)>& visit,
                      int64_t patience_ns = 0) const;

   private:
    friend class Queries;
    explicit Query(Statement statement);

    Statement statement_;
    std::vector<std::string> columns_;
  };

  Queries();

  // Throws, with the fix, where it is not one SELECT over the tables.
  Query prepare(const std::string& sql);

  // Fills the tables that the queries so far read. Their column "file" gets the trace's name.
  void load(Trace& trace);

 private:
  TableStore store_{"", true};
  std::set<const RecordTable*> needed_;
};

}  // namespace igt
