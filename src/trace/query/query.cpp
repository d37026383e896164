#include "trace/query/query.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr int kValueByteLimit = 16 << 20;
constexpr int64_t kMemoryByteLimit = int64_t{2} << 30;
constexpr int kStepsBetweenChecks = 10'000;

int authorize(void* /*context*/, int action, const char* /*first*/, const char* second,
              const char* /*database*/, const char* /*trigger*/) {
  if (action == SQLITE_READ) return SQLITE_OK;
  if (action == SQLITE_FUNCTION) {
    const std::string_view name = second != nullptr ? second : "";
    return name == "load_extension" || name == "fts3_tokenizer" ? SQLITE_DENY : SQLITE_OK;
  }
  return action == SQLITE_SELECT || action == SQLITE_RECURSIVE ? SQLITE_OK : SQLITE_DENY;
}

std::string fix_for(std::string_view failure) {
  if (contains(failure, "not authorized")) return "Only SELECT is allowed.";
  if (contains(failure, "no such table")) {
    return "The main tables are kernels, copies, api_calls, ranges and counters. 'igt query "
           "--tables' lists them all.";
  }
  if (contains(failure, "no such column")) {
    return "'igt query --tables' lists the columns. Text goes in single quotes.";
  }
  return "The dialect is SQLite's.";
}

// Unhooks a callback when it goes out of scope.
template <class Undo>
std::unique_ptr<sqlite3, Undo> until_scope_ends(sqlite3* database, Undo undo) {
  return {database, undo};
}

}  // namespace

Queries::Query::Query(Statement statement) : statement_(std::move(statement)) {
  std::set<std::string> taken;
  for (int i = 0; i < sqlite3_column_count(statement_.get()); ++i) {
    const std::string given = sqlite3_column_name(statement_.get(), i);
    std::string name = given.empty() ? "_" : given;
    for (int copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}_{}", given, copy);
    columns_.push_back(name);
  }
}

void Queries::Query::for_each_row(const std::function<bool(const std::vector<Cell>&)>& visit,
                                  int64_t patience_ns) const {
  sqlite3* database = sqlite3_db_handle(statement_.get());
  int64_t deadline_ns = patience_ns > 0 ? now_ns() + patience_ns : INT64_MAX;
  sqlite3_progress_handler(
      database, kStepsBetweenChecks,
      [](void* deadline) { return now_ns() > *static_cast<int64_t*>(deadline) ? 1 : 0; },
      &deadline_ns);
  const auto hook = until_scope_ends(
      database, [](sqlite3* each) { sqlite3_progress_handler(each, 0, nullptr, nullptr); });
  sqlite3_reset(statement_.get());
  const auto next = [&] {
    try {
      return step(statement_);
    } catch (const Error& error) {
      if (now_ns() <= deadline_ns) throw Error(std::string("the SQL failed: ") + error.what());
      throw Error(fmt::format("the SQL ran for over {} s", patience_ns / kSecond));
    }
  };
  std::vector<Cell> cells(columns_.size());
  while (next()) {
    for (int i = 0; i < static_cast<int>(cells.size()); ++i) {
      switch (sqlite3_column_type(statement_.get(), i)) {
        case SQLITE_NULL: cells[i] = {}; break;
        case SQLITE_INTEGER: cells[i] = int64_t{sqlite3_column_int64(statement_.get(), i)}; break;
        case SQLITE_FLOAT: cells[i] = sqlite3_column_double(statement_.get(), i); break;
        default: cells[i] = bytes_at(statement_, i);
      }
    }
    if (!visit(cells)) return;
  }
}

Queries::Queries() {
  sqlite3_hard_heap_limit64(kMemoryByteLimit);
  sqlite3_limit(store_.get(), SQLITE_LIMIT_LENGTH, kValueByteLimit);
  sqlite3_limit(store_.get(), SQLITE_LIMIT_ATTACHED, 0);
  // Or else "duration" would be taken for a text where there is no such column.
  sqlite3_db_config(store_.get(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  sqlite3_drop_modules(store_.get(), nullptr);
}

Queries::Query Queries::prepare(const std::string& sql) {
  sqlite3_set_authorizer(store_.get(), authorize, nullptr);
  const auto hook = until_scope_ends(
      store_.get(), [](sqlite3* each) { sqlite3_set_authorizer(each, nullptr, nullptr); });
  const char* rest = nullptr;
  const auto next = [&](const std::string& text, const char** after) {
    try {
      return igt::prepare(store_.get(), text, after);
    } catch (const Error& error) {
      throw Error(std::string("the SQL is wrong: ") + error.what(), fix_for(error.what()));
    }
  };
  Statement statement = next(sql, &rest);
  if (!statement) throw Error("the SQL is empty", "Write it like: SELECT * FROM kernels LIMIT 5");
  if (sqlite3_stmt_readonly(statement.get()) == 0 || sqlite3_column_count(statement.get()) == 0) {
    throw Error("the SQL is not a question", "Only SELECT is allowed.");
  }
  if (next(rest, nullptr)) throw Error("the SQL has several statements", "Give one SELECT.");
  // The authorizer is not told of a table that only USING or NATURAL reads, so the text decides.
  const std::string text = lower_case(sql);
  for (const RecordTable& table : record_tables()) {
    if (contains(text, table.name)) needed_.insert(&table);
  }
  return Query(std::move(statement));
}

void Queries::load(Trace& trace) { store_.load(trace, needed_, trace.name()); }

}  // namespace igt
