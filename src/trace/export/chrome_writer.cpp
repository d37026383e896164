// Chrome's trace format, with PyTorch's categories. What is not drawn goes in metadata events.
#include <fmt/core.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "base/unicode.h"
#include "trace/export/export.h"
#include "trace/export/lanes.h"

namespace igt {
namespace {

class ChromeWriter {
 public:
  ChromeWriter(const Catalog& catalog, const Sink& sink) : lanes_(catalog), sink_(sink) {
    sink_("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    describe(kExportMark, 0, 0, "igt");
  }

  void add(const Record& record) {
    if (record.point != nullptr) add_point(record);
    const auto slice = lanes_.place(record);
    if (!slice) {
      begin("M", "igt_record", 0, 0);
      return end_with(record, 0);
    }
    const Lanes::Lane& lane = *slice->lane;
    describe(lane);
    begin(slice->duration_ns ? "X" : "i", record.name(), lane.group, lane.id);
    text("cat", slice->category);
    time("ts", record.start_ns);
    if (slice->duration_ns) time("dur", *slice->duration_ns);
    end_with(record, 1);
    if (slice->flow == 0) return;
    begin(slice->is_work ? "f" : "s", "launch", lane.group, lane.id);
    text("cat", "ac2g");
    text("bp", "e");
    json_.Key("id");
    json_.Uint64(slice->flow);
    time("ts", record.start_ns);
    end();
  }

 private:
  void text(const char* key, std::string_view value) {
    const std::string valid = valid_utf8(value);
    json_.Key(key);
    json_.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  }

  void time(const char* key, int64_t ns) {
    const std::string digits =
        fmt::format("{}{}.{:03}", ns < 0 ? "-" : "", std::abs(ns) / 1000, std::abs(ns) % 1000);
    json_.Key(key);
    json_.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
  }

  void begin(const char* phase, std::string_view name, uint32_t pid, uint32_t tid) {
    buffer_.Clear();
    json_.Reset(buffer_);
    json_.StartObject();
    text("ph", phase);
    text("name", name);
    json_.Key("pid");
    json_.Uint(pid);
    json_.Key("tid");
    json_.Uint(tid);
  }

  template <class Write>
  void end_with_arguments(Write write) {
    json_.Key("args");
    json_.StartObject();
    write();
    json_.EndObject();
    end();
  }

  void end() {
    json_.EndObject();
    sink_(std::exchange(separator_, ",\n"));
    sink_({buffer_.GetString(), buffer_.GetSize()});
  }

  void end_with(const Record& record, size_t first_cell) {
    end_with_arguments([&] {
      text("table", record.table->name);
      for (size_t i = first_cell; i < record.cells.size(); ++i) {
        const Cell& cell = record.cells[i];
        const RecordColumn& column = record.table->columns[i];
        if (cell.index() == 0 || column.type == RecordColumn::Type::kEnd) continue;
        if (const auto* words = std::get_if<std::string_view>(&cell)) {
          text(column.name.c_str(), *words);
          continue;
        }
        const std::string digits = text_of(cell);
        json_.Key(column.name.c_str());
        json_.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
      }
    });
  }

  void describe(std::string_view what, uint32_t pid, uint32_t tid, std::string_view name) {
    begin("M", what, pid, tid);
    end_with_arguments([&] { text("name", name); });
  }

  void describe(const Lanes::Lane& lane) {
    if (lane.is_new_group) describe("process_name", lane.group, 0, lane.group_name);
    if (lane.is_new) describe("thread_name", lane.group, lane.id, lane.name);
  }

  void add_point(const Record& record) {
    const Lanes::Lane& lane = lanes_.of_curve(*record.point);
    describe(lane);
    begin("C", record.name(), lane.group, 0);
    time("ts", record.start_ns);
    end_with_arguments([&] {
      json_.Key("value");
      json_.Double(record.point->value.value());
    });
  }

  Lanes lanes_;
  const Sink& sink_;
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> json_;
  const char* separator_ = "\n";
};

}  // namespace

void export_chrome(Trace& trace, const Sink& sink) {
  ChromeWriter writer(trace.catalog(), sink);
  for_each_record_in_time_order(trace, [&](const Record& record) { writer.add(record); });
  sink("\n]}\n");
}

}  // namespace igt
