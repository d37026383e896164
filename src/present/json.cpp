#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>

#include "base/unicode.h"
#include "present/render.h"

namespace igt {
namespace {

using rapidjson::StringBuffer;

template <class Writer>
void write_text(Writer& writer, std::string_view text) {
  const std::string valid = valid_utf8(text);
  writer.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
}

template <class Writer>
void write_value(Writer& writer, const Value& value);

// What was not measured is left out.
template <class Writer>
void write_member(Writer& writer, std::string_view key, const Value& value) {
  if (key.empty() || value.empty()) return;
  write_text(writer, key);
  write_value(writer, value);
}

template <class Writer>
void write_value(Writer& writer, const Value& value) {
  const auto& data = value.data;
  if (const auto* flag = std::get_if<bool>(&data)) {
    writer.Bool(*flag);
  } else if (const auto* integer = std::get_if<int64_t>(&data)) {
    writer.Int64(*integer);
  } else if (const auto* real = std::get_if<double>(&data); real && std::isfinite(*real)) {
    writer.Double(*real);
  } else if (const auto* text = std::get_if<std::string>(&data)) {
    write_text(writer, *text);
  } else if (const auto* array = std::get_if<Array>(&data)) {
    writer.StartArray();
    for (const Value& element : *array) write_value(writer, element);
    writer.EndArray();
  } else if (const auto* object = std::get_if<Object>(&data)) {
    writer.StartObject();
    for (const auto& [key, member] : *object) write_member(writer, key, member);
    writer.EndObject();
  } else {
    writer.Null();
  }
}

std::string_view text_in(const StringBuffer& buffer) {
  return {buffer.GetString(), buffer.GetSize()};
}

void write_compact(StringBuffer& line, const Table& table, const TableRow& row) {
  rapidjson::Writer<StringBuffer> writer(line);
  writer.StartObject();
  for (size_t i = 0; i < row.size(); ++i) write_member(writer, table.columns[i].key, row[i]);
  writer.EndObject();
}

// A row stays on one line, for grep and diff.
class ReportWriter : public rapidjson::PrettyWriter<StringBuffer> {
 public:
  explicit ReportWriter(StringBuffer& buffer) : PrettyWriter(buffer) { SetIndent(' ', 2); }

  // `flush` is called after each row.
  void write_table(const Table& table, const std::function<void()>& flush) {
    write_text(*this, table.key);
    StartArray();
    size_t number = 0;
    table.for_each_row([&](const TableRow& row) {
      if (table.inner) {
        StartObject();
        for (size_t i = 0; i < row.size(); ++i) write_member(*this, table.columns[i].key, row[i]);
        write_table(table.inner(number++), flush);
        EndObject();
      } else {
        write_row(table, row);
      }
      flush();
    });
    EndArray();
  }

 private:
  void write_row(const Table& table, const TableRow& row) {
    line_.Clear();
    write_compact(line_, table, row);
    RawValue(line_.GetString(), line_.GetSize(), rapidjson::kObjectType);
  }

  StringBuffer line_;
};

}  // namespace

std::string to_json(const Value& value) {
  StringBuffer buffer;
  rapidjson::Writer<StringBuffer> writer(buffer);
  write_value(writer, value);
  return std::string(text_in(buffer));
}

std::string to_json(const Table& table, const TableRow& row) {
  StringBuffer line;
  write_compact(line, table, row);
  return std::string(text_in(line));
}

void render_json(const Report& report, const Sink& sink) {
  StringBuffer buffer;
  ReportWriter writer(buffer);
  writer.StartObject();
  write_member(writer, "schema", report.schema);
  for (const auto& [key, value] : report.fields) write_member(writer, key, value);
  Object left_out;
  for (const Table& table : report.tables) {
    if (table.key.empty() || table.only_in_csv) continue;
    if (table.rows_left_out > 0) left_out.emplace_back(table.key, table.rows_left_out);
    writer.write_table(table, [&] {
      sink(text_in(buffer));
      buffer.Clear();
    });
  }
  if (!left_out.empty()) write_member(writer, "rows_left_out", left_out);
  write_member(writer, "warnings", Array(report.warnings.begin(), report.warnings.end()));
  writer.EndObject();
  sink(text_in(buffer));
  sink("\n");
}

}  // namespace igt
