// igt's own exports, other than Chrome's JSON.
#include <fmt/core.h>

#include <protozero/pbf_reader.hpp>

#include "base/strings.h"
#include "trace/export/perfetto_fields.h"
#include "trace/import/importer.h"
#include "trace/import/record_loader.h"

namespace igt {
namespace {

constexpr size_t kRecordByteLimit = 16 << 20, kCellLimit = 1024;

class ByteStream {
 public:
  static constexpr int kEnd = -1;

  explicit ByteStream(Source& source) : source_(source) {}

  int peek() {
    if (at_ == filled_) {
      offset_ += std::exchange(at_, 0);
      filled_ = source_.read(bytes_.data(), bytes_.size());
    }
    return at_ < filled_ ? static_cast<unsigned char>(bytes_[at_]) : kEnd;
  }

  int get() {
    const int byte = peek();
    at_ += byte != kEnd ? 1 : 0;
    return byte;
  }

  uint64_t offset() const { return offset_ + at_; }

 private:
  Source& source_;
  std::string bytes_ = std::string(1 << 16, '\0');
  size_t at_ = 0, filled_ = 0;
  uint64_t offset_ = 0;
};

Error too_long(uint64_t offset) {
  return Error(fmt::format("the record at byte {} takes over 16 MiB", offset), "Export it again.");
}

// False where the file ends before the line does.
bool read_line(ByteStream& bytes, std::vector<std::string>& cells) {
  cells.assign(1, {});
  const uint64_t start = bytes.offset();
  bool quoted = false;
  for (int byte = 0; (byte = bytes.get()) != ByteStream::kEnd;) {
    if (bytes.offset() - start > kRecordByteLimit || cells.size() > kCellLimit)
      throw too_long(start);
    if (byte == '"' && (!quoted || bytes.peek() != '"')) {
      quoted = !quoted;
    } else if (quoted) {
      cells.back() += static_cast<char>(byte == '"' ? bytes.get() : byte);
    } else if (byte == '\n') {
      return true;
    } else if (byte == ',') {
      cells.emplace_back();
    } else if (byte != '\r') {
      cells.back() += static_cast<char>(byte);
    }
  }
  return false;
}

std::optional<uint64_t> read_varint(ByteStream& bytes) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const int byte = bytes.get();
    if (byte == ByteStream::kEnd) break;
    number |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

bool read_packet(ByteStream& bytes, std::string& packet) {
  const auto size = bytes.get() == perfetto::kPacketStart ? read_varint(bytes) : std::nullopt;
  if (!size) return false;
  if (*size > kRecordByteLimit) throw too_long(bytes.offset());
  packet.clear();
  while (packet.size() < *size && bytes.peek() != ByteStream::kEnd) {
    packet += static_cast<char>(bytes.get());
  }
  return packet.size() == *size;
}

bool next_bytes(protozero::pbf_reader& message, uint32_t field) {
  return message.next(field, protozero::pbf_wire_type::length_delimited);
}

void load_annotation(protozero::pbf_reader annotation, RecordLoader& loader) {
  using protozero::pbf_wire_type;
  using protozero::tag_and_type;
  std::string name, text;
  while (annotation.next()) {
    switch (annotation.tag_and_type()) {
      case tag_and_type(perfetto::kAnnotationName, pbf_wire_type::length_delimited):
        name = annotation.get_string();
        break;
      case tag_and_type(perfetto::kAnnotationText, pbf_wire_type::length_delimited):
        text = annotation.get_string();
        break;
      case tag_and_type(perfetto::kAnnotationInteger, pbf_wire_type::varint):
        text = std::to_string(annotation.get_int64());
        break;
      case tag_and_type(perfetto::kAnnotationReal, pbf_wire_type::fixed64):
        text = fmt::format("{}", annotation.get_double());
        break;
      default: annotation.skip();
    }
  }
  loader.set(name, std::move(text));
}

void load_packet(protozero::pbf_reader packet, RecordLoader& loader) {
  if (!next_bytes(packet, perfetto::kPacketEvent)) return;
  const protozero::pbf_reader event = packet.get_message();
  if (auto fields = event; next_bytes(fields, perfetto::kEventName)) {
    loader.set("name", fields.get_string());
  }
  for (auto fields = event; next_bytes(fields, perfetto::kEventAnnotation);) {
    load_annotation(fields.get_message(), loader);
  }
  loader.end_record();
}

Trace finish(ImportedTrace& trace, const std::string& damage) {
  if (!damage.empty()) trace.report_loss("file_cut", 1, "is cut short or damaged: " + damage);
  return trace.finish(ImportedTrace::Links::kGiven);
}

std::string damage_of(bool whole, uint64_t offset, const Source& source,
                      const RecordLoader& loader) {
  if (!whole) return fmt::format("its last whole record ends at byte {}", offset);
  return source.damage().empty() ? loader.missing_records() : source.damage();
}

std::optional<Trace> import_exported_database(Database& database, ImportedTrace& trace) {
  if (!database.has("kernels") || !database.has("scopes") || !database.has("tallies")) {
    return std::nullopt;
  }
  RecordLoader loader(trace);
  for (const RecordTable& table : record_tables()) {
    database.for_each(table.name, [&](const Database::Row& row) {
      loader.set("table", table.name);
      row.for_each(
          [&](std::string_view column, const std::string& text) { loader.set(column, text); });
      loader.end_record();
    });
  }
  return finish(trace, database.damage());
}

bool is_exported_csv(std::string_view start) {
  start = start_of_text(start);
  return starts_with(start, "table,name,") || starts_with(start, R"("table","name",)");
}

Trace import_exported_csv(Source& source, ImportedTrace& trace) {
  ByteStream bytes(source);
  RecordLoader loader(trace);
  std::vector<std::string> names, cells;
  bool whole = read_line(bytes, names);
  names[0] = "table";  // it may have a byte-order mark
  for (const char* needed : {"start_ns", "duration_ns", "process", "device", "flags"}) {
    if (whole && std::find(names.begin(), names.end(), needed) == names.end()) {
      throw Error(fmt::format("it is a CSV export without the column {}", needed),
                  "Export it again, and leave its columns as they are.");
    }
  }
  uint64_t offset = bytes.offset();
  while (whole && bytes.peek() != ByteStream::kEnd) {
    // An editor may have dropped the last line break.
    whole = read_line(bytes, cells) || (cells[0] == kExportEnd && cells.size() == names.size());
    if (!whole) break;
    for (size_t i = 0; i < std::min(names.size(), cells.size()); ++i) {
      // Text that a spreadsheet would run, or that starts so itself, was given a quote.
      if (!cells[i].empty()) loader.set(names[i], cells[i].substr(cells[i][0] == '\'' ? 1 : 0));
    }
    loader.end_record();
    offset = bytes.offset();
  }
  return finish(trace, damage_of(whole, offset, source, loader));
}

bool is_exported_perfetto(std::string_view start) {
  return !start.empty() && start[0] == perfetto::kPacketStart &&
         contains(start.substr(0, 32), kExportMark);
}

Trace import_exported_perfetto(Source& source, ImportedTrace& trace) {
  ByteStream bytes(source);
  RecordLoader loader(trace);
  bool whole = true;
  uint64_t offset = 0;
  for (std::string packet; whole && bytes.peek() != ByteStream::kEnd;) {
    offset = bytes.offset();
    try {
      whole = read_packet(bytes, packet);
      if (whole) load_packet(protozero::pbf_reader(packet), loader);
    } catch (const protozero::exception&) {
      whole = false;
    }
  }
  return finish(trace, damage_of(whole, offset, source, loader));
}

}  // namespace

extern const Importer kExportedPerfettoImporter{is_exported_perfetto, import_exported_perfetto};
extern const Importer kExportedCsvImporter{is_exported_csv, import_exported_csv};
extern const Importer kExportedDatabaseImporter{nullptr, nullptr, import_exported_database};

}  // namespace igt
