#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include "analysis/diff/side.h"
#include "base/error.h"
#include "base/strings.h"

namespace igt {
namespace {

using Json = rapidjson::Value;

constexpr size_t kByteLimit = 256 << 20;
constexpr std::string_view kSchema = "igt.report/1";

// Null where there is none.
const Json& member(const Json& object, const char* key) {
  static const Json none;
  if (!object.IsObject()) return none;
  const auto found = object.FindMember(key);
  return found != object.MemberEnd() ? found->value : none;
}

std::string text_in(const Json& value) {
  return value.IsString() ? std::string(value.GetString(), value.GetStringLength()) : "";
}

// 0 where it is absent or cannot be a count or a time.
double amount(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.IsNumber() && value.GetDouble() > 0 && value.GetDouble() < 1e18 ? value.GetDouble()
                                                                               : 0;
}

template <class Visit>
void for_each_in(const Json& array, Visit visit) {
  if (array.IsArray()) std::for_each(array.Begin(), array.End(), visit);
}

Value launch_value(const Json& value) {
  if (!value.IsArray()) return value.IsInt64() ? Value(value.GetInt64()) : Value();
  Array sizes;
  for_each_in(value, [&](const Json& size) {
    sizes.push_back(size.IsInt64() ? Value(size.GetInt64()) : Value());
  });
  return sizes;
}

void add_row(Side& side, Subject subject, const Json& row, double runs, int64_t warmup) {
  const double calls = amount(row, "calls") - amount(row, "untimed_calls"),
               total_ns = amount(row, "total_ns");
  if (calls < 1 || !member(row, "total_ns").IsNumber()) return;
  const std::string domain = text_in(member(row, "domain"));
  Series& series = side.series[subject_key(
      subject, (domain.empty() ? "" : domain + ":") + text_in(member(row, "name")))];
  const double min_ns = amount(row, "min_ns");
  series.runs.push_back(
      {calls / runs, total_ns / runs, std::nullopt,
       estimate_from_percentiles(calls, min_ns, amount(row, "p50_ns"), amount(row, "p90_ns")),
       estimate_from_sums(calls, total_ns / calls, amount(row, "stddev_ns"), min_ns,
                          amount(row, "max_ns"), warmup > 0)});
  if (subject != Subject::kKernel) return;
  series.launch.clear();
  for (const char* key : kLaunchKeys)
    series.launch.emplace_back(key, launch_value(member(row, key)));
  const Json& metrics = member(row, "metrics");
  if (!metrics.IsObject()) return;
  for (const auto& metric : metrics.GetObject()) {
    const Json& value = member(metric.value, "value");
    if (value.IsNumber())
      series.metrics[text_in(metric.name)] = {value.GetDouble(),
                                              text_in(member(metric.value, "unit"))};
  }
}

}  // namespace

bool add_json_report(Side& side, const std::string& path, std::string_view text, int64_t warmup) {
  const size_t mark_bytes = starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
  text.remove_prefix(mark_bytes);
  if (!starts_with(trim(text), "{") || text.size() > kByteLimit || !contains(text, "igt.report") ||
      contains(text, "\"traceEvents\"")) {
    return false;
  }
  rapidjson::Document report;
  if (report.Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size()).HasParseError()) {
    throw Error(fmt::format("'{}' is a damaged report, at byte {}: {}", path,
                            report.GetErrorOffset() + mark_bytes,
                            rapidjson::GetParseError_En(report.GetParseError())),
                "Write it again with: igt report -o FILE.json TRACE");
  }
  if (text_in(member(report, "schema")) != kSchema) return false;

  const Json& run = member(report, "run");
  note_condition(side, path, !member(report, "complete").IsFalse(),
                 static_cast<int64_t>(amount(run, "exit_status")));
  ++side.runs;
  const double runs = std::max(1.0, amount(run, "runs"));
  for (const auto& [key, subject] :
       {std::pair("kernels", Subject::kKernel), std::pair("transfers", Subject::kTransfer),
        std::pair("ranges", Subject::kRange)}) {
    for_each_in(member(report, key),
                [&, kind = subject](const Json& row) { add_row(side, kind, row, runs, warmup); });
  }
  for_each_in(member(report, "devices"), [&](const Json& device) {
    if (!member(device, "busy_ns").IsNull()) side.devices.insert(text_in(member(device, "name")));
  });
  double listed = 0;
  for_each_in(member(report, "kernels"), [&](const Json& row) { listed += amount(row, "calls"); });
  if (listed < amount(member(report, "totals"), "kernels")) {
    side.lists_all = false;
    side.warnings.push_back(
        "'" + path +
        "' lists only its largest kernels, so the rest are not compared. Write it without --top");
  }
  return true;
}

}  // namespace igt
