// The SQLite export of Nsight Systems.
#include <map>

#include "base/units.h"
#include "trace/import/importer.h"
#include "trace/import/nsys_devices.h"

namespace igt {
namespace {

using Row = Database::Row;

enum NvtxType : int64_t {
  kMark = 34,
  kPushedRange = 59,
  kStartedRange = 60,
  kCreateDomain = 75,
};

// With backtraces on, nsys lists a call twice: as CUPTI saw it, and around that as its own hook
// did.
class Repeats {
 public:
  bool is_one(const Row& row, NameId name) {
    if (last_.size() == kMostThreads) last_.clear();
    const Seen own{name, row["correlationId"], row["end"]};
    const Seen last = std::exchange(last_[row["globalTid"]], own);
    return own.correlation != 0 && own.correlation == last.correlation && name == last.name &&
           row["start"] < last.end_ns;
  }

 private:
  static constexpr size_t kMostThreads = 1 << 16;
  struct Seen {
    NameId name = 0;
    int64_t correlation = 0, end_ns = 0;
  };
  std::unordered_map<int64_t, Seen> last_;  // by thread
};

void add_calls(Database& database, CuptiTables& tables, ImportedTrace& trace) {
  std::unordered_map<int64_t, Call> named;
  Repeats repeats;
  for (const char* table : {"CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_DRIVER"}) {
    database.for_each(table, [&](const Row& row) {
      const auto [call, is_new] = named.try_emplace(row["nameId"]);
      if (is_new) {
        const std::string& name = tables.string(call->first);
        call->second = call_named(trace, name.empty() ? "(unnamed)" : name);
      }
      if (repeats.is_one(row, call->second.name)) return;
      tables.add(call->second, row, pid_in(row["globalTid"]), thread_in(row["globalTid"]));
    });
  }
}

void add_ranges(Database& database, CuptiTables& tables, ImportedTrace& trace) {
  const auto label_of = [&](const Row& row) {
    const auto id = row.find("textId");
    const std::string_view text = id ? tables.string(*id) : row.text("text");
    return trace.name_id(ImportedTrace::NameKind::kLabel,
                         text.empty() ? "(unnamed)" : operator_name(text));
  };
  std::map<std::pair<uint32_t, int64_t>, uint32_t> domains;
  database.for_each("NVTX_EVENTS", [&](const Row& row) {
    if (row["eventType"] != kCreateDomain) return;
    domains[{pid_in(row["globalTid"]), row["domainId"]}] = label_of(row);
  });
  std::vector<Range> unclosed;
  database.for_each("NVTX_EVENTS", [&](const Row& row) {
    const int64_t type = row["eventType"], global = row["globalTid"];
    if (type != kMark && type != kPushedRange && type != kStartedRange) return;
    Range range;
    range.start_ns = row["start"];
    range.name = label_of(row);
    const auto domain = domains.find({pid_in(global), row["domainId"]});
    range.domain = domain != domains.end() ? domain->second : 0;
    range.process = numbered_process(trace, pid_in(global)).id;
    range.thread = thread_in(global);
    range.end_thread = thread_in(row["endGlobalTid"]);
    if (type == kStartedRange) range.flags = ImportedTrace::kStartedRange;
    if (type == kMark) {
      range.flags = Range::kMark;
    } else if (const auto end_ns = row.find("end")) {
      range.duration_ns = time_between(range.start_ns, *end_ns);
    } else {
      return unclosed.push_back(range);
    }
    trace.add(range);
  });
  add_unclosed(trace, unclosed);
}

void refuse_graphics(Database& database) {
  for (const std::string api : {"VULKAN", "OPENGL", "DX12"}) {
    database.for_each(api + "_WORKLOAD", [&](const Row&) {
      throw Error("its GPU work is in " + api + "_WORKLOAD, and igt reads only CUDA's from nsys",
                  "Open it in Nsight Systems.");
    });
  }
}

std::optional<Trace> import_nsys(Database& database, ImportedTrace& trace) {
  if (!database.has("StringIds")) return std::nullopt;
  NsysDevices devices(database, trace);
  CuptiTables tables(
      database, trace, {"StringIds", "id", "demangledName", 0},
      [&](uint32_t pid, int64_t number) -> Device& { return devices.of(pid, number); });
  tables.add_work();
  if (trace.devices().empty()) refuse_graphics(database);
  add_calls(database, tables, trace);
  add_ranges(database, tables, trace);
  devices.finish();
  std::map<uint32_t, Process*> by_pid;
  for (Process& process : trace.processes()) by_pid[process.pid] = &process;
  database.for_each("PROCESSES", [&](const Row& row) {
    const auto known = by_pid.find(row.id("pid"));
    if (known != by_pid.end()) known->second->command = row.text("name");
  });
  int64_t graphs = 0;
  database.for_each("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", [&](const Row&) { ++graphs; });
  if (graphs > 0) {
    trace.report_missing_work("graphs_without_nodes", graphs,
                              "has " + count_of(graphs, "graph launch", "graph launches") +
                                  " without their kernels. Record with nsys profile "
                                  "--cuda-graph-trace=node");
  }
  return tables.finish("nsys", ImportedTrace::Links::kByProcess);
}

}  // namespace

extern const Importer kNsysImporter{nullptr, nullptr, import_nsys};

}  // namespace igt
