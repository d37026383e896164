// SQLite's handles, owned.
#pragma once

#include <sqlite3.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"

namespace igt {

using Connection = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;
using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

// Each throws with SQLite's own words.
inline Connection open_database(const std::string& name, int flags) {
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  Connection connection(handle, sqlite3_close_v2);
  if (result != SQLITE_OK) throw Error(sqlite3_errstr(result));
  return connection;
}

inline void execute(sqlite3* database, const std::string& sql) {
  if (sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw Error(sqlite3_errmsg(database));
  }
}

inline Statement prepare(sqlite3* database, const std::string& sql, const char** rest = nullptr) {
  sqlite3_stmt* handle = nullptr;
  if (sqlite3_prepare_v2(database, sql.c_str(), -1, &handle, rest) != SQLITE_OK) {
    throw Error(sqlite3_errmsg(database));
  }
  return {handle, sqlite3_finalize};
}

// False after the last row.
inline bool step(const Statement& statement) {
  const int result = sqlite3_step(statement.get());
  if (result == SQLITE_ROW || result == SQLITE_DONE) return result == SQLITE_ROW;
  throw Error(sqlite3_errmsg(sqlite3_db_handle(statement.get())));
}

// The bytes of a text or a blob, and a number as text.
inline std::string_view bytes_at(const Statement& statement, int column) {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement.get(), column));
  return {bytes != nullptr ? bytes : "",
          static_cast<size_t>(sqlite3_column_bytes(statement.get(), column))};
}

}  // namespace igt
