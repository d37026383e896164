#include "trace/import/database.h"

#include <fmt/core.h>

namespace igt {
namespace {

constexpr int kValueByteLimit = 16 << 20;
constexpr size_t kStringByteLimit = 1 << 30;
constexpr int kStepsAtOnce = 1000;
constexpr uint64_t kStepsPerByte = 8, kLeastBytesPerRow = 4, kUsualBytesPerRow = 60;

std::string read_only_uri(const std::string& path) {
  std::string uri = "file:";
  for (const unsigned char c : path) {
    uri += std::isalnum(c) != 0 ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri + "?immutable=1";
}

// A column can be computed, and the file chooses how. No profiler's is.
bool has_computed_columns(sqlite3* database, const std::string& table) {
  const Statement columns = prepare(database, "PRAGMA table_xinfo(\"" + table + "\")");
  constexpr int kHidden = 6;
  while (step(columns)) {
    if (sqlite3_column_int(columns.get(), kHidden) != 0) return true;
  }
  return false;
}

}  // namespace

Database::Row::Row(Statement statement) : statement_(std::move(statement)) {
  names_.reserve(sqlite3_column_count(statement_.get()));
  for (int i = 0; i < sqlite3_column_count(statement_.get()); ++i) {
    const char* name = sqlite3_column_name(statement_.get(), i);
    places_[names_.emplace_back(name != nullptr ? name : "")] = i;
  }
}

std::optional<int64_t> Database::Row::find(std::string_view column) const {
  const auto place = places_.find(column);
  if (place == places_.end() ||
      sqlite3_column_type(statement_.get(), place->second) == SQLITE_NULL) {
    return std::nullopt;
  }
  return sqlite3_column_int64(statement_.get(), place->second);
}

std::string_view Database::Row::text(std::string_view column) const {
  const auto place = places_.find(column);
  return place != places_.end() ? bytes_at(statement_, place->second) : "";
}

void Database::Row::for_each(
    const std::function<void(std::string_view, const std::string&)>& visit) const {
  for (int i = 0; i < static_cast<int>(names_.size()); ++i) {
    const int type = sqlite3_column_type(statement_.get(), i);
    if (type == SQLITE_NULL) continue;
    visit(names_[i], type == SQLITE_FLOAT
                         ? fmt::format("{}", sqlite3_column_double(statement_.get(), i))
                         : std::string(bytes_at(statement_, i)));
  }
}

Database::Database(const std::string& path, uint64_t size, OnProgress on_progress)
    : connection_(open_database(read_only_uri(path), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI)),
      size_(size),
      steps_left_(static_cast<int64_t>(1000 + size * kStepsPerByte / kStepsAtOnce)),
      on_progress_(std::move(on_progress)) {
  sqlite3* database = connection_.get();
  sqlite3_drop_modules(database, nullptr);
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, kValueByteLimit);
  for (const int feature : {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                            SQLITE_DBCONFIG_TRUSTED_SCHEMA}) {
    sqlite3_db_config(database, feature, 0, nullptr);
  }
  sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_progress_handler(
      database, kStepsAtOnce, [](void* left) { return --*static_cast<int64_t*>(left) < 0 ? 1 : 0; },
      &steps_left_);
  try {
    execute(database, "PRAGMA cell_size_check = ON; PRAGMA mmap_size = 0");
    const Statement names =
        prepare(database, "SELECT name FROM sqlite_master WHERE type = 'table'");
    while (step(names)) tables_.emplace(bytes_at(names, 0));
  } catch (const Error& error) {
    throw Error(std::string("it is a database that is cut short or damaged: ") + error.what(),
                "Copy or export it again.");
  }
}

void Database::for_each(const std::string& table, const std::function<void(const Row&)>& visit) {
  if (!has(table)) return;
  const auto guarded = [&](auto job) {
    try {
      return job();
    } catch (const Error& error) {
      damage_ = fmt::format("{}: {}", table, error.what());
      return false;
    }
  };
  std::optional<Row> row;
  const auto start = [&] {
    if (has_computed_columns(connection_.get(), table)) throw Error("it has computed columns");
    return row.emplace(prepare(connection_.get(), "SELECT * FROM \"" + table + "\"")).next();
  };
  for (bool more = guarded(start); more && row; more = guarded([&] { return row->next(); })) {
    if (++rows_ > size_ / kLeastBytesPerRow) throw Error("it gives more rows than it can hold");
    if (on_progress_ && rows_ % 4096 == 0) {
      on_progress_(std::min(
          0.99, static_cast<double>(rows_ * kUsualBytesPerRow) / static_cast<double>(size_)));
    }
    visit(*row);
  }
}

std::unordered_map<int64_t, std::string> Database::strings(const std::string& table,
                                                           const char* key) {
  std::unordered_map<int64_t, std::string> strings;
  size_t bytes = 0;
  for_each(table, [&](const Row& row) {
    bytes += (strings[row[key]] = row.text("value")).size() + 64;
    if (bytes > std::min<uint64_t>(kStringByteLimit, 64 * size_)) {
      throw Error("its names take over 1 GiB, or far more than the file");
    }
  });
  return strings;
}

}  // namespace igt
