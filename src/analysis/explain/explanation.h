// Where a trace's time went, and what could be saved. It adds up across files.
#pragma once

#include "analysis/explain/critical_path.h"
#include "analysis/explain/host_activity.h"
#include "analysis/explain/iterations.h"
#include "analysis/explain/steady_state.h"
#include "analysis/rules/rules.h"
#include "analysis/summary/summary_report.h"

namespace igt {

// Past this a trace is explained only when asked, since that takes ten times as long as its
// summary.
constexpr int64_t kLaunchesExplainedUnasked = 500'000;

constexpr size_t kGapsInReport = 10;

struct CountedTime {
  int64_t count = 0, total_ns = 0, max_ns = 0;

  void merge(const CountedTime& other) {
    count += other.count;
    add_to(total_ns, other.total_ns);
    max_ns = std::max(max_ns, other.max_ns);
  }
};

struct DeviceTime {
  TimeSplit split;
  std::array<CountedTime, kIdleCauseCount> idle;
};

struct Gap {
  int64_t start_ns, duration_ns;  // from the start of the first run
  IdleCause cause;
  std::string file, device, call, next, range;
  IdleByLine host;
  DeviceId device_id;
};

// A table that the user's own SQL made.
struct Section {
  std::string title;
  std::vector<std::string> columns;
  std::vector<TableRow> rows;
  bool is_cut = false;
};

struct Explanation {
  std::string absent_because;  // empty where the trace was explained
  int64_t span_ns = 0;         // from the first work to the end of the last
  std::map<DeviceKey, DeviceTime> devices;
  std::vector<Gap> longest_gaps;
  IdleByLine host_in_gaps;
  std::map<std::pair<PathPart, std::string>, CountedTime> critical_path;
  std::vector<Iterations> iterations;  // of each file that has some
  std::optional<SteadyState> steady;
  Findings findings;          // in the steady state, where there is one
  Findings findings_outside;  // before and after the loop of a program that is no model
  int64_t judged_ns = 0;      // the length of what the rules looked at

  std::vector<Advice> users_advice;
  std::vector<Section> sections;

  void merge(const Explanation& other);
};

// `summary` is that trace's. Unless `at_any_size`, a large trace is not explained.
Explanation explain(Trace& trace, const Summary& summary, bool at_any_size,
                    size_t gaps_kept = kGapsInReport);

// With the reason, for a trace that has more launches than that.
Explanation too_large_to_explain();

// Adds iterations `first` to `last` of the trace to the narrowing. Throws where it has no such.
void select_iterations(Trace& trace, int64_t first, int64_t last, Narrowing& narrowing);

// These five are of the host's samples.
const IdleByLine::value_type* main_line_of(const IdleByLine& lines);  // null where there is none
void add_idle_host_tables(Report& report, const Explanation& explanation, size_t top,
                          Table::Place place);
HostSample::State state_of(const IdleAtLine& line);
Value main_line_fields(const IdleByLine& lines);
std::string main_line_text(const IdleByLine& lines);

// For text. Numbers keep their digits, and each column is aligned by the kind of its first value.
Table plain_text_table(std::string title, const std::vector<std::string>& columns,
                       std::function<void(const RowVisitor&)> for_each_row);

}  // namespace igt
