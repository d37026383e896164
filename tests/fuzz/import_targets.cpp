#include <fmt/core.h>

#include "base/error.h"
#include "base/scratch.h"
#include "base/strings.h"
#include "fuzz/choices.h"
#include "fuzz/read_everything.h"
#include "fuzz/targets.h"
#include "trace/export/export.h"
#include "trace/import/import.h"
#include "trace/narrow.h"
#include "trace/sqlite.h"
#include "unit/trace_builder.h"

namespace igt::fuzz {
namespace {

constexpr std::array kWriters{export_chrome, export_perfetto, export_csv, export_sqlite};

constexpr const char* kPyTorch =
    R"json({"deviceProperties": [{"id": 0, "name": "H100", "numSms": 132,
"computeMajor": 9, "computeMinor": 0}], "distributedInfo": {"rank": 3}, "traceEvents": [
{"ph":"M","name":"process_name","pid":4,"args":{"name":"python"}},
{"ph":"X","cat":"user_annotation","name":"ProfilerStep#1","pid":4,"tid":4,"ts":1,"dur":90.5},
{"ph":"X","cat":"cpu_op","name":"aten::\u5377mm","pid":4,"tid":4,"ts":2.001,"dur":20},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":4,"tid":4,"ts":3,"dur":5,
 "args":{"correlation":7}},
{"ph":"X","cat":"kernel","name":"_Z4blurIfLi3EEvPT_i","pid":0,"tid":7,"ts":9,"dur":70,
 "args":{"device":0,"stream":7,"correlation":7,"grid":[2,1,1],"block":[32,1,1]}},
{"ph":"X","cat":"cuda_runtime","name":"cudaMemcpy","pid":4,"tid":4,"ts":30,"dur":55,
 "args":{"correlation":8}},
{"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoH (Device -> Pageable)","pid":0,"tid":"stream 7",
 "ts":80,"dur":2,"args":{"correlation":8,"bytes":4}},
{"ph":"B","name":"say "hi"","pid":4,"tid":5,"ts":"4e0"}, {"ph":"E","pid":4,"tid":5,"ts":6},
{"ph":"b","name":"io","id":1,"pid":4,"ts":4}, {"ph":"i","name":"mark","pid":4,"tid":4,"ts":5},
{"ph":"C","name":"queue","pid":4,"ts":5,"args":{"depth":1.5}},
]})json";

// The columns that the importers read. nvprof has the first table of names, and nsys the second.
constexpr std::array<std::pair<const char*, const char*>, 13> kTables{{
    {"StringTable", "_id_,value"},
    {"StringIds", "id,value"},
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     "start,end,name,demangledName,deviceId,streamId,correlationId,globalPid,gridX,graphNodeId"},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", "start,end,copyKind,srcKind,bytes,streamId,correlationId"},
    {"CUPTI_ACTIVITY_KIND_MEMSET", "start,end,bytes,deviceId"},
    {"CUPTI_ACTIVITY_KIND_RUNTIME",
     "start,end,cbid,nameId,processId,globalTid,correlationId,returnValue"},
    {"CUPTI_ACTIVITY_KIND_DRIVER", "start,end,cbid,nameId,correlationId"},
    {"CUPTI_ACTIVITY_KIND_MARKER", "timestamp,flags,id,objectId,name,domain"},
    {"CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER", "start,end,counterKind,value,srcId"},
    {"CUPTI_ACTIVITY_KIND_DEVICE", "id,name,numMultiprocessors,computeCapabilityMajor"},
    {"NVTX_EVENTS", "start,end,eventType,text,textId,globalTid,domainId"},
    {"TARGET_INFO_GPU", "id,name,smCount,computeMajor"},
    {"PROCESSES", "pid,name"},
}};

std::string exported(Trace& trace, void (*write)(Trace&, const Sink&)) {
  std::string bytes;
  write(trace, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

std::optional<Trace> opened(const std::string& path) {
  try {
    return open_trace(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Trace> imported(std::string_view bytes) {
  NamedScratchFile file;
  write_scratch(file.get(), bytes);
  return opened(file.path());
}

int64_t work_in(const Summary& summary) {
  int64_t count = 0;
  for (const auto& [key, stats] : summary.work) count += stats.calls();
  return count;
}

bool check(std::optional<Trace> trace, unsigned variant) {
  if (!trace) return false;
  read_everything(*trace, variant);
  const Summary summary = summarize(*trace, {});
  if (variant % 3 == 0) {
    std::optional<Trace> again = imported(exported(*trace, kWriters[variant % kWriters.size()]));
    require(again && work_in(summarize(*again, {})) == work_in(summary), "an export reads back");
  } else if (variant % 3 == 1) {
    Trace part = narrow(*trace, {TimeWindow{0, variant}, std::nullopt, std::nullopt, "part"});
    require(work_in(read_everything(part, 0)) <= work_in(summary), "a part is no larger");
  }
  return has_events(summary);
}

bool run_file(std::string_view input) {
  return check(imported(input), static_cast<unsigned>(input.size()));
}

std::vector<std::string> file_seeds() {
  std::vector<std::string> seeds{kPyTorch};
  Trace trace = trace_of(kFile.seeds().back());
  for (const auto write : kWriters) seeds.push_back(exported(trace, write));
  return seeds;
}

std::string any_cell(Choices& choices, std::string_view column) {
  constexpr std::array kNvtxTypes{"34", "59", "60", "75"};
  const uint8_t choice = choices.byte();
  if (column == "eventType") return kNvtxTypes[choice % kNvtxTypes.size()];
  if (choice >= 250) return "NULL";
  if (choice < 235 && column != "value")
    return std::to_string(static_cast<int64_t>(choices.number()));
  std::string hex = "x'";
  for (const unsigned char c : choices.text()) hex += fmt::format("{:02x}", c);
  return hex + "'";
}

bool run_recipe(std::string_view input) {
  Choices choices(input);
  const unsigned variant = choices.byte();
  std::string sql = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;";
  for (const auto& [table, columns] : kTables)
    sql += fmt::format("CREATE TABLE {}({});", table, columns);
  while (!choices.done()) {
    const auto& [table, columns] = kTables[choices.byte() % kTables.size()];
    std::vector<std::string> cells = split(columns, ',');
    for (std::string& cell : cells) cell = any_cell(choices, cell);
    sql += fmt::format("INSERT INTO {} VALUES ({});", table, join(cells, ","));
  }
  sql += fmt::format("DROP TABLE {}; COMMIT", kTables[variant / 128].first);
  const NamedScratchFile file;
  execute(open_database(file.path(), SQLITE_OPEN_READWRITE).get(), sql);
  return check(opened(file.path()), variant);
}

}  // namespace

const Target kForeign{run_file, file_seeds};
const Target kDatabase{run_recipe, random_recipes};

}  // namespace igt::fuzz
