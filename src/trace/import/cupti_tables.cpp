#include "trace/import/cupti_tables.h"

namespace igt {

using Row = Database::Row;

CuptiTables::CuptiTables(Database& database, ImportedTrace& trace, const Dialect& dialect,
                         DeviceOf device_of)
    : database_(database),
      trace_(trace),
      dialect_(dialect),
      device_of_(std::move(device_of)),
      strings_(database.strings(dialect.string_table, dialect.string_key)) {}

void CuptiTables::add(Work work, const Row& row, int64_t device) {
  Device& known = device_of_(pid_in(row["globalPid"]), device);
  known.api = Api::kCuda;
  work.device = known.id;
  work.start_ns = row["start"];
  work.duration_ns = row["end"] != 0 ? time_between(work.start_ns, row["end"]) : -1;
  work.context = row.id("contextId");
  work.stream = row.id("streamId");
  work.correlation = row.id("correlationId");
  work.graph_node = row.id("graphNodeId");  // the upper half is the graph's id
  work.graph = static_cast<uint32_t>(row.find("graphId").value_or(row["graphNodeId"] >> 32));
  if (const auto global = row.find("globalPid")) {
    work.process = numbered_process(trace_, pid_in(*global)).id;
  }
  trace_.add(work);
}

void CuptiTables::add(Call call, const Row& row, uint32_t pid, uint32_t thread) {
  call.start_ns = row["start"];
  call.duration_ns = time_between(call.start_ns, row["end"]);
  call.process = numbered_process(trace_, pid).id;
  call.thread = thread;
  call.correlation = row.id("correlationId");
  set_result(trace_, call, row["returnValue"]);
  trace_.add(call);
}

void CuptiTables::add_kernel(const Row& row) {
  const int64_t name = row[dialect_.kernel_name];
  uint32_t& id = kernel_names_[name];
  if (id == 0) {
    id = trace_.name_id(ImportedTrace::NameKind::kSymbol,
                        string(name).empty() ? "(unnamed)" : string(name));
  }
  Work work;
  work.name = id;
  work.shape = {row.id("gridX"),
                row.id("gridY"),
                row.id("gridZ"),
                row.id("blockX"),
                row.id("blockY"),
                row.id("blockZ"),
                row.id("dynamicSharedMemory")};
  work.static_shared_bytes = row.id("staticSharedMemory");
  work.local_bytes = row.id("localMemoryPerThread");
  work.registers = static_cast<uint16_t>(row["registersPerThread"]);
  if (row.find("registersPerThread")) work.flags = Work::kHasRegisters | Work::kHasShared;
  add(work, row, row["deviceId"]);
}

void CuptiTables::add_copy(const Row& row) {
  const auto memory = [&](const char* column) {
    const auto kind = row.find(column);
    return kind ? memory_of_kind(*kind % 100 + 1 - dialect_.first_memory_kind)
                : MemoryKind::kUnknown;
  };
  Work work = transfer_of_kind(trace_, row["copyKind"]);
  work.source = memory("srcKind");
  work.target = memory("dstKind");
  set_bytes(work, row.find("bytes"));
  add(work, row, row["deviceId"]);
}

void CuptiTables::add_work() {
  const std::string prefix = "CUPTI_ACTIVITY_KIND_";
  for (const char* table : {"KERNEL", "CONCURRENT_KERNEL", "CDP_KERNEL"}) {
    database_.for_each(prefix + table, [&](const Row& row) { add_kernel(row); });
  }
  for (const char* table : {"MEMCPY", "MEMCPY2"}) {
    database_.for_each(prefix + table, [&](const Row& row) { add_copy(row); });
  }
  database_.for_each(prefix + "MEMSET", [&](const Row& row) {
    Work work = transfer(trace_, WorkKind::kMemset, Direction::kNone);
    for (const char* column : {"memoryKind", "memKind"}) {
      if (const auto kind = row.find(column))
        work.target = memory_of_kind(*kind % 100 + 1 - dialect_.first_memory_kind);
    }
    set_bytes(work, row.find("bytes"));
    add(work, row, row["deviceId"]);
  });
}

Trace CuptiTables::finish(const char* source, ImportedTrace::Links links) {
  if (!database_.damage().empty()) {
    trace_.report_loss("damaged_tables", 1,
                       "is damaged (" + database_.damage() + "). What could be read is shown");
  }
  trace_.recording().state(fact::kSource, source);
  return trace_.finish(links);
}

}  // namespace igt
