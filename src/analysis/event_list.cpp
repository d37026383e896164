#include "analysis/event_list.h"

#include <fmt/core.h>

#include "analysis/vocabulary.h"
#include "format/device_label.h"

namespace igt {
namespace {

// The fields that rows of different kinds share; 0 where a kind has none.
struct Listed {
  Listed(const Event& listed, const Call* its_launch) : event(&listed), launch(its_launch) {
    std::visit([&](const auto& row) { take(row); }, listed.row);
  }

  const Event* event;
  const Call* launch;
  const Work* work = nullptr;
  Work failed;  // the arguments of a failed launch
  Value kind, duration_ns, bytes, result, address, memory;
  NameId name = 0, domain = 0;
  uint32_t error = 0;
  ScopeId scope = 0;
  ProcessId process = 0;
  uint32_t thread = 0, end_thread = 0;
  DeviceId device = 0;
  uint32_t context = 0, stream = 0, correlation = 0;
  Array flags;
  std::optional<Asked> asked;  // by a failed launch

  void take(const Work& row) {
    work = &row;
    kind = word_for(row.kind);
    duration_ns = value_if(row.timed(), row.duration_ns);
    bytes = value_if(row.bytes > 0, row.bytes);
    std::tie(name, scope, process, device, context, stream, correlation) = std::tie(
        row.name, row.scope, row.process, row.device, row.context, row.stream, row.correlation);
    thread = launch != nullptr ? launch->thread : 0;
    if (!row.timed()) flags.emplace_back("untimed");
    if ((row.flags & Work::kFailed) != 0) flags.emplace_back("failed");
    if ((row.flags & Work::kBeforeLaunch) != 0) flags.emplace_back("before_launch");
    if (row.measured()) flags.emplace_back("measured");
    if ((row.flags & Work::kReplayed) != 0) flags.emplace_back("replayed");
  }

  void take(const Call& row) {
    kind = "api";
    duration_ns = row.duration_ns;
    result = row.result;
    if (row.measured != 0) flags.emplace_back("measured");
    std::tie(name, error, scope, process, thread, stream, correlation) = std::tie(
        row.name, row.error, row.scope, row.process, row.thread, row.stream, row.correlation);
  }

  void take(const FailedLaunch& row) {
    kind = "failed_launch";
    failed.shape = row.shape;
    failed.api = row.api;
    asked = asked_by_failed_launch(row.api, row.shape);
    work = &failed;
    std::tie(name, error, process, thread, correlation) =
        std::tie(row.name, row.error, row.process, row.thread, row.correlation);
  }

  void take(const Range& row) {
    const bool mark = (row.flags & Range::kMark) != 0;
    kind = mark ? "mark" : "range";
    duration_ns = value_if(!mark, row.duration_ns);
    std::tie(name, domain, scope, process, thread) =
        std::tie(row.name, row.domain, row.scope, row.process, row.thread);
    end_thread = row.end_thread != row.thread ? row.end_thread : 0;
    if ((row.flags & Range::kUnclosed) != 0) flags.emplace_back("unclosed");
  }

  void take(const MemoryEvent& row) {
    kind = word_for(row.action);
    memory = word_for(row.kind);
    bytes = value_if(row.bytes > 0, row.bytes);
    address = value_if(row.address != 0, fmt::format("{:#x}", row.address));
    std::tie(process, device, correlation) = std::tie(row.process, row.device, row.correlation);
  }
};

// Memory has no name, so text shows its kind and address.
Value shown_name(const Catalog& catalog, const Listed& row) {
  if (!std::holds_alternative<MemoryEvent>(row.event->row)) {
    return unless_empty(catalog.name(row.name));
  }
  const auto* address = std::get_if<std::string>(&row.address.data);
  const auto* kind = std::get_if<std::string>(&row.memory.data);
  const std::string memory = kind != nullptr ? *kind + " memory" : "memory";
  switch (std::get<MemoryEvent>(row.event->row).action) {
    case MemoryAction::kDestroyContext: return "all memory of the context";
    case MemoryAction::kEndProcess: return "all memory of the process";
    default: return address != nullptr ? memory + " at " + *address : memory;
  }
}

Fields<Listed> event_fields(const Catalog& catalog) {
  using Row = const Listed&;
  const int64_t origin_ns = catalog.origin_ns();
  const auto id = [](const char* key, const char* heading, auto member) {
    return Field<Listed>{{key, heading, Style::kNumber, true},
                         [=](Row row) { return value_if(row.*member != 0, row.*member); }};
  };
  const auto text = [&](Column column, auto member) {
    return Field<Listed>{std::move(column), [&catalog, member](Row row) {
                           return unless_empty(catalog.name(row.*member));
                         }};
  };
  const auto of_work = [](const char* key, auto get) {
    return Field<Listed>{{key, ""},
                         [=](Row row) { return row.work != nullptr ? get(*row.work) : Value(); }};
  };
  const Fields<Listed> first{
      {{"start_ns", "Start", Style::kInstant},
       [=](Row row) {
         return value_if(row.work == nullptr || row.work->timed(), row.event->time_ns - origin_ns);
       }},
      {{"duration_ns", "Duration", Style::kDuration}, &Listed::duration_ns},
      {{"kind", "Kind", Style::kText}, &Listed::kind},
      text({"name", ""}, &Listed::name),
      {{"", "Name", Style::kName}, [&catalog](Row row) { return shown_name(catalog, row); }},
      text({"domain", ""}, &Listed::domain),
      {{"run", ""}, [](Row row) { return row.event->run; }},
      {{"pid", ""},
       [&catalog](Row row) {
         const Process* process = catalog.find_process(row.process);
         return process != nullptr ? Value(process->pid) : Value();
       }},
      id("thread", "Thread", &Listed::thread),
      id("end_thread", "", &Listed::end_thread),
      id("correlation", "Link", &Listed::correlation),
      {{"launched_by", ""},
       [&catalog](Row row) {
         return row.launch != nullptr ? Value(catalog.name(row.launch->name)) : Value();
       }},
      id("device", "", &Listed::device),
      id("context", "", &Listed::context),
      id("stream", "Stream", &Listed::stream)};
  const Fields<Listed> last{
      of_work("graph", [](const Work& work) { return value_if(work.graph != 0, work.graph); }),
      of_work("graph_node",
              [](const Work& work) { return value_if(work.graph != 0, work.graph_node); }),
      {{"bytes", "Size", Style::kBytes, true}, &Listed::bytes},
      of_work("direction", [](const Work& work) { return word_for(work.direction); }),
      of_work("source_memory", [](const Work& work) { return word_for(work.source); }),
      of_work("target_memory", [](const Work& work) { return word_for(work.target); }),
      {{"memory", ""}, &Listed::memory},
      {{"address", ""}, &Listed::address},
      {{"result", ""}, &Listed::result},
      text({"error", "Error", Style::kText}, &Listed::error),
      {{"path", ""},
       [&catalog](Row row) {
         Array names;
         for (const Scope* step : catalog.path(row.scope))
           names.emplace_back(catalog.name(step->name));
         return value_if(!names.empty(), names);
       }},
      {{"flags", "Flags", Style::kText, true},
       [](Row row) { return value_if(!row.flags.empty(), row.flags); }}};
  Fields<Listed> launch = launch_fields<Listed>([](Row row) { return row.work; }, true);
  auto& grid = launch.front().get;
  grid = [of_kernel = grid](Row row) { return row.asked ? row.asked->grid : of_kernel(row); };
  launch.push_back({{"global_size", "Global size", Style::kNumber, true},
                    [](Row row) { return row.asked ? row.asked->global_size : Value(); }});
  const Fields<Listed> number{{{"device_number", catalog.devices().size() > 1 ? "GPU" : ""},
                               [&catalog](Row row) { return api_number(catalog, row.device); }}};
  return first + launch + last + number;
}

class KernelFilter {
 public:
  KernelFilter(const Catalog& catalog, const std::optional<Pattern>& pattern)
      : catalog_(catalog), pattern_(pattern) {}

  bool passes(const Event& event) {
    if (!pattern_) return true;
    const auto* work = std::get_if<Work>(&event.row);
    if (work == nullptr || work->kind != WorkKind::kKernel) return false;
    const auto [entry, is_new] = known_.emplace(work->name, false);
    if (is_new) entry->second = pattern_->found_in(catalog_.name(work->name));
    return entry->second;
  }

 private:
  const Catalog& catalog_;
  const std::optional<Pattern>& pattern_;
  std::unordered_map<uint32_t, bool> known_;
};

}  // namespace

std::function<Object(const Event&)> event_describer(const Catalog& catalog) {
  return [fields = event_fields(catalog)](const Event& event) {
    const Listed listed(event, nullptr);
    Object object;
    for (const auto& field : fields) {
      Value value = field.column.key.empty() ? Value() : field.get(listed);
      if (!value.empty()) object.emplace_back(field.column.key, std::move(value));
    }
    return object;
  };
}

Report make_event_report(Trace& trace, const Summary& summary, const ReportOptions& options) {
  Report report = make_report_frame(summary, "igt.events/1");
  const auto for_each = [&trace, &options](const auto& visit) {
    KernelFilter filter(trace.catalog(), options.summary.kernels);
    size_t shown = 0;
    for_each_linked(trace, [&](const Event& event, const Call* launch) {
      if (!filter.passes(event) || (options.top > 0 && ++shown > options.top)) return;
      visit(Listed(event, launch));
    });
  };
  report.tables.push_back(
      make_streamed_table("events", "Events", event_fields(trace.catalog()), for_each));
  if (options.top > 0) {
    KernelFilter filter(trace.catalog(), options.summary.kernels);
    size_t count = 0;
    for_each_in_time_order(trace,
                           [&](const Event& event) { count += filter.passes(event) ? 1 : 0; });
    report.tables.back().rows_left_out = count - std::min(count, options.top);
  }
  return report;
}

}  // namespace igt
