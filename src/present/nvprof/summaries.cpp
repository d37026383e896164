// Time by name: of the whole run, of unified memory, and inside each range.
#include <fmt/core.h>

#include "analysis/summary/summary_tables.h"
#include "base/unicode.h"
#include "present/nvprof/results.h"

namespace igt::nvprof {
namespace {

using ByName = std::unordered_map<uint32_t, Durations>;

struct Times {
  ByName work, calls;
};

struct RangeTimes : Times {
  Durations own;
};

struct Migrations {
  Durations bytes;
  int64_t time_ns = 0;
};

constexpr uint32_t kSeveralThreads = UINT32_MAX;

struct Totals {
  Times all;
  std::map<uint32_t, ByName> work_by_device;
  std::unordered_map<uint32_t, Times> by_scope;
  std::map<std::pair<uint32_t, uint32_t>, std::pair<uint32_t, Durations>>
      ranges;  // by domain and name, with a thread
  std::map<uint32_t, std::map<Direction, Migrations>> migrations;  // by device

  void add(const Part& part, const Work& work) {
    if (!part.has(work) || !work.timed()) return;
    if (work.kind == WorkKind::kMigration) {
      Migrations& each = migrations[work.device][work.direction];
      each.bytes.add(work.bytes);
      return add_to(each.time_ns, work.duration_ns);
    }
    (part.options.per_device ? work_by_device[work.device] : all.work)[work.name].add(
        work.duration_ns);
    if (work.scope != 0) by_scope[work.scope].work[work.name].add(work.duration_ns);
  }

  void add(const Part& part, const Call& call) {
    if (!part.has(call) || call.measured != 0) return;
    all.calls[call.name].add(call.duration_ns);
    if (call.scope != 0) by_scope[call.scope].calls[call.name].add(call.duration_ns);
  }

  void add(const Part& part, const Range& range) {
    if (!part.has(range) || (range.flags & Range::kMark) != 0) return;
    auto& [thread, times] =
        ranges.try_emplace({range.domain, range.name}, range.thread, Durations()).first->second;
    if (thread != range.thread) thread = kSeveralThreads;
    times.add(range.duration_ns);
  }
};

Totals totals_of(const Part& part) {
  Totals totals;
  part.trace.read([&](const Rows& rows, uint16_t /*run*/) {
    const auto add_all = [&](const auto* batch) {
      for (size_t i = 0; batch != nullptr && i < batch->size(); ++i) totals.add(part, (*batch)[i]);
    };
    add_all(std::get_if<std::vector<Work>>(&rows));
    add_all(std::get_if<std::vector<Call>>(&rows));
    add_all(std::get_if<std::vector<Range>>(&rows));
  });
  return totals;
}

void add_rows(const Part& part, const std::string& type, const ByName& by_id,
              std::vector<TableRow>& rows) {
  std::map<std::string, Durations> named;
  double whole_ns = 0;
  for (const auto& [id, time] : by_id) {
    named[part.name_of(id)].merge(time);
    whole_ns += static_cast<double>(time.total_ns);
  }
  const bool csv = part.options.layout.csv;
  std::string label = csv && type != "Range" ? type : type + ":";
  for (const auto* entry : sorted_by(named, [](const Durations& time) { return time.total_ns; })) {
    const Durations& time = entry->second;
    rows.push_back({label,
                    value_if(whole_ns > 0, 100 * static_cast<double>(time.total_ns) / whole_ns),
                    time.total_ns, time.count, time.total_ns / time.count, time.min_ns, time.max_ns,
                    entry->first});
    if (!csv) label.clear();
  }
}

// `where` ends the line that says that there is nothing.
void print_times(const Part& part, std::vector<TableRow> rows, const ByName* work,
                 const ByName* calls, const std::string& where) {
  static const std::vector<Heading> headings{
      {"Type", Heading::kText, 16}, {"Time(%)", Heading::kPercent, 7}, {"Time", Heading::kTime},
      {"Calls", Heading::kCount},   {"Avg", Heading::kTime},           {"Min", Heading::kTime},
      {"Max", Heading::kTime},      {"Name", Heading::kName}};
  std::vector<TableRow> of_work;
  if (work != nullptr) add_rows(part, "GPU activities", *work, of_work);
  rows.insert(rows.end(), of_work.begin(), of_work.end());
  if (calls != nullptr) add_rows(part, "API calls", *calls, rows);
  if (!rows.empty())
    print_sheet(headings, rows, of_work.empty() ? rows : of_work, part.options.layout, part.sink);
  if (work != nullptr && work->empty()) part.sink("No kernels were profiled" + where + ".\n");
  if (calls != nullptr && calls->empty())
    part.sink("No API activities were profiled" + where + ".\n");
}

void print_migrations(const Part& part, const Totals& totals) {
  static const std::vector<Heading> headings{{"Count", Heading::kCount},
                                             {"Avg Size", Heading::kBytes},
                                             {"Min Size", Heading::kBytes},
                                             {"Max Size", Heading::kBytes},
                                             {"Total Size", Heading::kBytes, 10},
                                             {"Total Time", Heading::kTime, 10},
                                             {"Name", Heading::kName}};
  part.sink("\n");
  part.say("Unified Memory profiling result:");
  for (const auto& [device, ways] : totals.migrations) {
    std::vector<TableRow> rows;
    for (const auto& [way, each] : ways) {
      const char* name = way == Direction::kHostToDevice   ? "Host To Device"
                         : way == Direction::kDeviceToHost ? "Device To Host"
                                                           : "Device To Device";
      rows.push_back({each.bytes.count, each.bytes.mean_ns(), each.bytes.min_ns, each.bytes.max_ns,
                      each.bytes.total_ns, each.time_ns, name});
    }
    part.sink("Device \"" + printable(part.device_text(device)) + "\"\n");
    print_sheet(headings, rows, rows, part.options.layout, part.sink);
  }
}

void print_ranges(const Part& part, const Totals& totals) {
  const Catalog& catalog = part.trace.catalog();
  std::map<std::pair<uint32_t, uint32_t>, Times> inside;
  for (const auto& [scope, times] : totals.by_scope) {
    std::set<std::pair<uint32_t, uint32_t>> around;
    for (const Scope* each : catalog.path(scope)) around.emplace(each->domain, each->name);
    for (const auto& range : around) {
      for (const auto& [name, time] : times.work) inside[range].work[name].merge(time);
      for (const auto& [name, time] : times.calls) inside[range].calls[name].merge(time);
    }
  }
  std::map<std::tuple<uint32_t, std::string, std::string>, std::pair<uint32_t, uint32_t>> ordered;
  for (const auto& [key, range] : totals.ranges)
    ordered[{range.first, catalog.name(key.first), catalog.name(key.second)}] = key;

  part.sink("\n");
  part.say("NVTX result:");
  const std::tuple<uint32_t, std::string, std::string>* last = nullptr;
  for (const auto& [place, key] : ordered) {
    const auto& [thread, domain, name] = place;
    const bool is_new_thread = last == nullptr || std::get<0>(*last) != thread;
    if (is_new_thread) {
      part.say(thread == kSeveralThreads ? "  Thread \"<several>\""
                                         : fmt::format("  Thread \"<unnamed>\" (id = {})", thread));
    }
    if (is_new_thread || std::get<1>(*last) != domain)
      part.say("    Domain \"" + (domain.empty() ? "<unnamed>" : domain) + "\"");
    part.say("      Range \"" + name + "\"");
    std::vector<TableRow> rows;
    add_rows(part, "Range", {{key.second, totals.ranges.at(key).second}}, rows);
    print_times(part, rows, part.options.gpu_summary ? &inside[key].work : nullptr,
                part.options.api_summary ? &inside[key].calls : nullptr, " in this range");
    part.sink("\n");
    last = &place;
  }
}

}  // namespace

void print_summaries(const Part& part) {
  const Choices& options = part.options;
  const Totals totals = totals_of(part);
  for (const auto& [device, work] : totals.work_by_device) {
    part.sink("\n");
    part.say("Device \"" + part.device_text(device) + "\"");
    print_times(part, {}, &work, nullptr, "");
  }
  print_times(part, {},
              options.gpu_summary && totals.work_by_device.empty() ? &totals.all.work : nullptr,
              options.api_summary ? &totals.all.calls : nullptr, "");
  if (options.gpu_summary && options.migrations && !totals.migrations.empty())
    print_migrations(part, totals);
  if (!totals.ranges.empty()) print_ranges(part, totals);
}

}  // namespace igt::nvprof
