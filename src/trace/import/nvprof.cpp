// The database that nvprof -o writes.
#include <map>

#include "base/bytes.h"
#include "trace/import/cupti_names.h"
#include "trace/import/cupti_tables.h"
#include "trace/import/importer.h"

namespace igt {
namespace {

using Row = Database::Row;

constexpr size_t kOpenRangeLimit = 1 << 20;

void add_calls(Database& database, CuptiTables& tables, ImportedTrace& trace, bool of_runtime) {
  std::unordered_map<int64_t, Call> named;
  database.for_each(of_runtime ? "CUPTI_ACTIVITY_KIND_RUNTIME" : "CUPTI_ACTIVITY_KIND_DRIVER",
                    [&](const Row& row) {
                      const auto [call, is_new] = named.try_emplace(row["cbid"]);
                      if (is_new)
                        call->second = call_named(trace, function_of(of_runtime, call->first));
                      tables.add(call->second, row, row.id("processId"), row.id("threadId"));
                    });
}

void add_migrations(Database& database, CuptiTables& tables, ImportedTrace& trace) {
  enum Kind : int64_t { kToDevice = 1, kToHost = 2, kBetweenDevices = 8 };
  database.for_each("CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER", [&](const Row& row) {
    const int64_t kind = row["counterKind"];
    if (kind != kToDevice && kind != kToHost && kind != kBetweenDevices) return;
    Work work = transfer(trace, WorkKind::kMigration,
                         kind == kToDevice ? Direction::kHostToDevice
                         : kind == kToHost ? Direction::kDeviceToHost
                                           : Direction::kPeerToPeer);
    set_bytes(work, row.find("value"));
    tables.add(work, row, row[kind == kToHost ? "srcId" : "dstId"]);
  });
}

// A range is two rows with one id, in either order.
void add_markers(Database& database, CuptiTables& tables, ImportedTrace& trace) {
  enum Flag : int64_t { kInstant = 1, kStart = 2 };
  struct Half {
    Range range;
    bool is_start;
  };
  std::map<std::pair<uint32_t, int64_t>, Half> halves;
  database.for_each("CUPTI_ACTIVITY_KIND_MARKER", [&](const Row& row) {
    std::string owner(row.text("objectId"));
    owner.resize(2 * sizeof(uint32_t));
    ByteReader ids(owner);
    Half half{{}, (row["flags"] & kStart) != 0};
    Range& range = half.range;
    range.start_ns = row["timestamp"];
    range.process = numbered_process(trace, ids.read<uint32_t>()).id;
    range.thread = ids.read<uint32_t>();
    const std::string& label = tables.string(row["name"]);
    const bool has_label = (row["flags"] & (kInstant | kStart)) != 0;
    if (has_label)
      range.name = trace.name_id(ImportedTrace::NameKind::kLabel,
                                 label.empty() ? "(unnamed)" : operator_name(label));
    if (row["domain"] != 0)
      range.domain = trace.name_id(ImportedTrace::NameKind::kLabel, tables.string(row["domain"]));
    if ((row["flags"] & kInstant) != 0) {
      range.flags = Range::kMark;
      return trace.add(range);
    }
    const auto [other, is_first] = halves.try_emplace({range.process, row["id"]}, half);
    if (halves.size() > kOpenRangeLimit)
      throw Error("over a million ranges are begun and not ended");
    if (is_first) return;
    Range whole = half.is_start ? range : other->second.range;
    const Range& end = half.is_start ? other->second.range : range;
    whole.duration_ns = time_between(whole.start_ns, end.start_ns);
    whole.end_thread = end.thread;
    // nvprof does not say how a range was opened, but only a started one can change threads.
    if (whole.end_thread != whole.thread) whole.flags = ImportedTrace::kStartedRange;
    trace.add(whole);
    halves.erase(other);
  });
  std::vector<Range> unclosed;
  for (const auto& [id, half] : halves) {
    half.is_start ? unclosed.push_back(half.range)
                  : trace.recording().count(LossStat::kUnmatchedPops);
  }
  add_unclosed(trace, unclosed);
}

std::optional<Trace> import_nvprof(Database& database, ImportedTrace& trace) {
  if (!database.has("StringTable")) return std::nullopt;
  std::map<int64_t, Device*> used;
  CuptiTables tables(database, trace, {"StringTable", "_id_", "name", 1},
                     [&](uint32_t /*pid*/, int64_t number) -> Device& {
                       return *(used[number] = &numbered_device(trace, number));
                     });
  tables.add_work();
  add_migrations(database, tables, trace);
  add_calls(database, tables, trace, true);
  add_calls(database, tables, trace, false);
  add_markers(database, tables, trace);
  database.for_each("CUPTI_ACTIVITY_KIND_DEVICE", [&](const Row& row) {
    const auto entry = used.extract(row["id"]);
    if (!entry) return;
    Device* device = entry.mapped();
    device->name = tables.string(row["name"]) + " (" + device->name + ")";
    device->limits = {row.id("numMultiprocessors"), row.id("maxWarpsPerMultiprocessor"),
                      row.id("maxBlocksPerMultiprocessor"), row.id("maxRegistersPerMultiprocessor"),
                      row.id("maxSharedMemoryPerMultiprocessor")};
    device->capability = row.id("computeCapabilityMajor") * 10 + row.id("computeCapabilityMinor");
  });
  return tables.finish("nvprof", ImportedTrace::Links::kByFile);
}

}  // namespace

extern const Importer kNvprofImporter{nullptr, nullptr, import_nvprof};

}  // namespace igt
