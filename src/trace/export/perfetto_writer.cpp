// Perfetto's track events. What is not drawn goes in instants on a track of its own.
#include <protozero/pbf_writer.hpp>

#include "base/unicode.h"
#include "trace/export/export.h"
#include "trace/export/lanes.h"
#include "trace/export/perfetto_fields.h"

namespace igt {
namespace {

using Message = protozero::pbf_writer;

constexpr uint64_t kRecordTrack = uint64_t{1} << 33;

uint64_t group_track(const Lanes::Lane& lane) { return uint64_t{1} << 32 | lane.group; }

void annotate(Message& event, const std::string& name, const Cell& cell) {
  Message annotation(event, perfetto::kEventAnnotation);
  annotation.add_string(perfetto::kAnnotationName, name);
  if (const auto* text = std::get_if<std::string_view>(&cell)) {
    annotation.add_string(perfetto::kAnnotationText, valid_utf8(*text));
  } else if (const auto* real = std::get_if<double>(&cell)) {
    annotation.add_double(perfetto::kAnnotationReal, *real);
  } else {
    annotation.add_int64(perfetto::kAnnotationInteger, std::get<int64_t>(cell));
  }
}

void describe(Message& event, const Record& record) {
  if (!record.name().empty()) event.add_string(perfetto::kEventName, valid_utf8(record.name()));
  annotate(event, "table", std::string_view(record.table->name));
  for (size_t i = record.name().empty() ? 0 : 1; i < record.cells.size(); ++i) {
    const RecordColumn& column = record.table->columns[i];
    if (record.cells[i].index() != 0 && column.type != RecordColumn::Type::kEnd) {
      annotate(event, column.name, record.cells[i]);
    }
  }
}

class PerfettoWriter {
 public:
  PerfettoWriter(const Catalog& catalog, const Sink& sink)
      : catalog_(catalog), lanes_(catalog), sink_(sink) {
    track(kRecordTrack, 0, std::string(kExportMark));
    event(kRecordTrack, 0, perfetto::kInstant,
          [](Message& fields) { annotate(fields, "table", kExportBegin); });
  }

  void finish() {
    event(kRecordTrack, 0, perfetto::kInstant, [&](Message& fields) {
      annotate(fields, "table", kExportEnd);
      annotate(fields, "count", records_);
    });
  }

  void add(const Record& record) {
    ++records_;
    if (record.point != nullptr) add_point(*record.point, record.start_ns);
    const auto slice = lanes_.place(record);
    if (!slice) {
      return event(kRecordTrack, record.start_ns, perfetto::kInstant,
                   [&](Message& fields) { describe(fields, record); });
    }
    const Lanes::Lane& lane = *slice->lane;
    add_tracks(lane, nullptr);
    event(lane.id, record.start_ns, slice->duration_ns ? perfetto::kBegin : perfetto::kInstant,
          [&](Message& fields) {
            fields.add_string(perfetto::kEventCategory, slice->category);
            if (slice->flow != 0) fields.add_fixed64(perfetto::kEventFlow, slice->flow);
            describe(fields, record);
          });
    if (slice->duration_ns) {
      event(lane.id, record.start_ns + *slice->duration_ns, perfetto::kEnd, [](Message&) {});
    }
  }

 private:
  template <class Write>
  void packet(Write write) {
    bytes_.clear();
    {
      Message trace(bytes_);
      Message fields(trace, perfetto::kTracePacket);
      write(fields);
    }
    sink_(bytes_);
  }

  template <class Write>
  void event(uint64_t track_id, int64_t time_ns, int32_t type, Write write) {
    packet([&](Message& fields) {
      fields.add_uint64(perfetto::kPacketTime,
                        static_cast<uint64_t>(std::max<int64_t>(0, time_ns)));
      fields.add_uint32(perfetto::kPacketSequence, 1);
      Message event(fields, perfetto::kPacketEvent);
      event.add_enum(perfetto::kEventType, type);
      event.add_uint64(perfetto::kEventTrack, track_id);
      write(event);
    });
  }

  void track(uint64_t id, uint64_t parent, const std::string& name,
             const std::string* unit = nullptr) {
    packet([&](Message& fields) {
      Message track(fields, perfetto::kPacketTrack);
      track.add_string(perfetto::kTrackName, valid_utf8(name));
      track.add_uint64(perfetto::kTrackId, id);
      if (parent != 0) track.add_uint64(perfetto::kTrackParent, parent);
      if (unit == nullptr) return;
      Message(track, perfetto::kTrackCounter).add_string(perfetto::kCounterUnit, valid_utf8(*unit));
    });
  }

  void add_tracks(const Lanes::Lane& lane, const std::string* unit) {
    if (lane.is_new_group) track(group_track(lane), 0, lane.group_name);
    if (lane.is_new) track(lane.id, group_track(lane), lane.name, unit);
  }

  void add_point(const CurvePoint& point, int64_t time_ns) {
    const Lanes::Lane& lane = lanes_.of_curve(point);
    const std::string unit = catalog_.name(point.unit);
    add_tracks(lane, &unit);
    event(lane.id, time_ns, perfetto::kCounter,
          [&](Message& fields) { fields.add_double(perfetto::kEventValue, point.value.value()); });
  }

  const Catalog& catalog_;
  Lanes lanes_;
  const Sink& sink_;
  std::string bytes_;
  int64_t records_ = 0;
};

}  // namespace

void export_perfetto(Trace& trace, const Sink& sink) {
  PerfettoWriter writer(trace.catalog(), sink);
  for_each_record_in_time_order(trace, [&](const Record& record) { writer.add(record); });
  writer.finish();
}

}  // namespace igt
