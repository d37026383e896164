#include "fuzz/read_everything.h"

#include <rapidjson/reader.h>

#include <cstdio>
#include <cstdlib>

#include "analysis/counters/curve_list.h"
#include "analysis/event_list.h"
#include "analysis/explain/explanation.h"
#include "base/error.h"
#include "base/unicode.h"
#include "present/view/trace_view.h"
#include "unit/rendered.h"
#include "unit/trace_builder.h"

namespace igt::fuzz {
namespace {

// A few bytes can stand for 65,536 rows. Listing them all finds no more than listing some.
constexpr size_t kRowsListed = 2000;
constexpr size_t kEventsShown = 60;

bool is_json(const std::string& text) {
  rapidjson::StringStream stream(text.c_str());
  rapidjson::BaseReaderHandler<> handler;
  return !rapidjson::Reader()
              .Parse<rapidjson::kParseValidateEncodingFlag>(stream, handler)
              .IsError();
}

bool is_rectangle(std::string_view csv) {
  size_t first_line_commas = 0;
  size_t commas = 0;
  bool quoted = false;
  for (const char c : csv) {
    if (c == '"') quoted = !quoted;
    if (c == ',' && !quoted) ++commas;
    if (c != '\n' || quoted) continue;
    if (first_line_commas == 0) first_line_commas = commas;
    if (std::exchange(commas, 0) != first_line_commas) return false;
  }
  return !quoted;
}

void check_figures(const Summary& summary) {
  for (const auto& [key, stats] : summary.work) {
    const Durations& time = stats.time;
    require(time.count == 0 ||
                (time.min_ns >= 0 && time.min_ns <= time.max_ns && time.max_ns <= time.total_ns),
            "0 <= min <= max <= total");
  }
  for (const auto& [key, stats] : summary.devices) {
    require(stats.busy_ns >= 0 && stats.busy_ns <= stats.span_ns, "0 <= busy <= span");
    require(stats.peak_bytes >= 0, "peak memory is not negative");
  }
}

void check_view(Trace& trace, const Summary& summary) {
  TimelineIndex index = index_timeline(trace, [](double) {}, [&]() -> auto& { return summary; });
  std::vector<Question> questions{{"layout"}, {"interval", {{"from", "0"}, {"to", "1000000"}}}};
  for (size_t lane = 0; lane < std::min(index.lanes.size(), kEventsShown); ++lane) {
    const Datum& top = index.lanes[lane].entries.all().top;
    const std::string start = std::to_string(top.start_ns);
    questions.push_back({"event", {{"lane", std::to_string(lane)}, {"start", start}}});
    questions.push_back(
        {"items", {{"rows", "0"}, {"from", start}, {"to", start}, {"grain", "9"}, {"text", "a"}}});
    if (index.lanes[lane].key.kind == LaneKind::kKernel)
      questions.push_back({"kernel", {{"name", std::to_string(top.name)}}});
  }
  const TraceView view(trace, std::move(index));
  for (const Question& question : questions)
    require(is_json(view.answer(question).value_or("")), "the viewer's answers parse");
}

}  // namespace

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

void check_formats(const Report& report, size_t width) {
  require(is_json(rendered(report, Format::kJson, 0)), "JSON parses and is valid UTF-8");
  require(is_rectangle(rendered(report, Format::kCsv, 0)), "every CSV line has as many cells");
  std::string text = rendered(report, Format::kText, width);
  std::replace(text.begin(), text.end(), '\n', ' ');
  require(printable(text) == text, "text cannot drive a terminal");
}

Summary read_everything(Trace& trace, unsigned variant) {
  static const Pattern pattern("blur|^.$");
  ReportOptions options;
  options.summary.range_tree = variant % 2 == 0;
  if (variant % 7 == 1) options.summary.kernels = pattern;
  options.pages = variant % 4 == 1;
  options.explain = variant % 3 == 1;
  options.top = variant % 5 == 1 ? 2 : 0;
  const size_t width = variant % 3 == 0 ? 0 : variant % 160;

  Summary summary = summarize(trace, options.summary);
  const Explanation explanation = explain(trace, summary, false);
  if (variant % 11 == 1) summary.merge(Summary(summary));
  check_figures(summary);

  size_t rows = 0;
  trace.read([&](const Rows& batch, uint16_t) {
    rows += std::visit([](const auto& table) { return table.size(); }, batch);
  });
  if (rows > kRowsListed) options.top = kEventsShown;
  check_formats(make_summary_report(summary, options, &explanation), width);
  options.top = kEventsShown;
  if (rows > kRowsListed) return summary;
  check_formats(make_event_report(trace, summary, options), width);
  check_formats(make_curve_report(trace, summary, options), width);
  if (variant % 2 == 1) check_view(trace, summary);
  return summary;
}

std::optional<Summary> read_everything(std::string_view file, unsigned variant) {
  std::optional<Trace> trace;
  try {
    trace.emplace(trace_of(file));
  } catch (const Error&) {
    return std::nullopt;
  }
  return read_everything(*trace, variant);
}

bool has_events(const std::optional<Summary>& summary) {
  return summary && !(summary->work.empty() && summary->calls.empty() && summary->ranges.empty());
}

}  // namespace igt::fuzz
