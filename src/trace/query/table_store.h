#pragma once

#include <map>

#include "trace/records.h"
#include "trace/sqlite.h"

namespace igt {

// A SQLite database with an empty table for each of a trace's, to be filled as they are needed.
class TableStore {
 public:
  // An empty `path` gives a temporary one. Where it `names_files`, each table has the column
  // "file".
  TableStore(const std::string& path, bool names_files);

  void load(Trace& trace, const std::set<const RecordTable*>& tables, const std::string& file);

  sqlite3* get() const { return connection_.get(); }

 private:
  Connection connection_;
  bool names_files_;
};

}  // namespace igt
