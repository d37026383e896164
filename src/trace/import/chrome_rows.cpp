#include "trace/import/chrome_rows.h"

#include <charconv>

#include "base/strings.h"
#include "format/call_names.h"
#include "format/words.h"
#include "trace/import/foreign.h"

namespace igt {
namespace {

using namespace std::string_view_literals;
using NameKind = ImportedTrace::NameKind;

constexpr size_t kRawNameByteCap = 64 << 20, kBytesPerName = 128;
constexpr size_t kBegunLimit = 1 << 20, kNamedProcessCap = 1 << 16, kLongestLabel = 256;

// "stream 7" is 7, and a text with no number in it gets one from its hash.
uint32_t number_in(const JsonToken& token) {
  std::string_view text = token.raw.substr(token.raw.rfind(' ') + 1);
  if (ends_with(text, ".0")) text.remove_suffix(2);  // as a trip through pandas leaves it
  int64_t number = 0;
  if (text.empty() || std::from_chars(text.begin(), text.end(), number).ptr == text.end()) {
    return static_cast<uint32_t>(number);
  }
  return static_cast<uint32_t>(std::hash<std::string_view>()(token.raw)) | 1U << 30;
}

MemoryKind memory_named(std::string_view text) {
  return contains(text, "Pageable")  ? MemoryKind::kPageable
         : contains(text, "Pinned")  ? MemoryKind::kPinned
         : contains(text, "Managed") ? MemoryKind::kManaged
         : contains(text, "Device")  ? MemoryKind::kDevice
                                     : MemoryKind::kUnknown;
}

// From "Memcpy HtoD (…)" or "MemcpyH2D". A is an array, which is on the device.
Direction direction_named(std::string_view name) {
  name.remove_prefix(std::min(name.size(), "Memcpy"sv.size()));
  name = trim(name);
  const size_t second = name.size() > 1 && name[1] == '2' ? 2 : 3;
  if (name.size() <= second) return Direction::kNone;
  const auto place = [](char c) { return c == 'A' ? 'D' : c; };
  return parse_word<Direction>(std::string{place(name[0]), 't', 'o', place(name[second])})
      .value_or(Direction::kNone);
}

std::optional<int64_t> detail(const JsonToken& details, std::string_view key) {
  const size_t at = details.raw.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = details.raw.substr(at + key.size());
  return JsonToken{rest.substr(0, rest.find_first_not_of("0123456789"))}.integer();
}

std::string track_of(const ChromeEvent& event, bool is_async) {
  const auto part = [](const JsonToken& token) {
    return std::string(token.raw.substr(0, kLongestLabel)) + '\n';
  };
  return part(event.pid) +
         (is_async ? part(event.category) + part(event.id) + part(event.name) : part(event.tid));
}

}  // namespace

ChromeRows::Role ChromeRows::role_of(const ChromeEvent& event) {
  const std::string_view category = event.category.raw;
  if (category == "cpu_op"sv || category == "Operator"sv || category == "user_annotation"sv) {
    has_operators_ = true;
    return Role::kRange;
  }
  if (category == "cuda_runtime"sv || category == "cuda_driver"sv || category == "Runtime"sv) {
    return Role::kCall;
  }
  if (category == "kernel"sv || category == "Kernel"sv || event.details_of == 'k') {
    return Role::kKernel;
  }
  if (category == "gpu_memcpy"sv || category == "Memcpy"sv || event.details_of == 'p') {
    return Role::kCopy;
  }
  if (category == "gpu_memset"sv || category == "Memset"sv || event.details_of == 's') {
    return Role::kMemset;
  }
  // Python's frames would bury the operators. The rest restate other events, or are the profiler's.
  for (const auto ignored : {"python_function"sv, "gpu_user_annotation"sv, "cuda_sync"sv, "Trace"sv,
                             "overhead"sv, "cpu_instant_event"sv, "cuda_profiler_range"sv}) {
    if (category == ignored) return Role::kIgnored;
  }
  if (api_of_function(event.name.raw) != Api::kNone) return Role::kCall;
  const auto process = process_names_.find(number_in(event.pid));
  const bool on_device = process != process_names_.end() && contains(process->second, "/device:");
  const bool bookkeeping = event.name.raw == "[memory]"sv || event.pid.raw == "Traces"sv ||
                           event.name.raw == "Record Window End"sv;
  return on_device || bookkeeping ? Role::kIgnored : Role::kRange;
}

ChromeRows::Named ChromeRows::learn(Role role, const JsonToken& name) {
  if (std::any_of(name.raw.begin(), name.raw.end(), [](unsigned char c) { return c < ' '; })) {
    trace_.warn("has a name with a raw control character, which JSON does not allow. It is kept");
  }
  const std::string text = name.raw.empty() ? "(unnamed)" : name.text();
  if (role == Role::kKernel) return {trace_.name_id(NameKind::kSymbol, text)};
  if (role == Role::kRange) return {trace_.name_id(NameKind::kLabel, operator_name(text))};
  if (role == Role::kMemset) return {transfer(trace_, WorkKind::kMemset, Direction::kNone).name};
  if (role == Role::kCall) {
    const Call call = call_named(trace_, text);
    if (call.api != Api::kNone) api_ = call.api;
    return {call.name, call.api, call.category};
  }
  Named copy;
  copy.direction = direction_named(text);
  copy.name = transfer(trace_, WorkKind::kCopy, copy.direction).name;
  if (const size_t arrow = text.find("->"); arrow != std::string::npos) {
    copy.source = memory_named(text.substr(0, arrow));
    copy.target = memory_named(text.substr(arrow));
  }
  return copy;
}

ChromeRows::Named ChromeRows::named(Role role, const JsonToken& name) {
  auto& known = names_[static_cast<size_t>(role)];
  if (const auto found = known.find(name.raw); found != known.end()) return found->second;
  const Named facts = learn(role, name);
  if (raw_name_bytes_ < kRawNameByteCap) {
    raw_name_bytes_ += kBytesPerName + name.raw.size();
    known.emplace(raw_names_.emplace_back(name.raw), facts);
  }
  return facts;
}

uint32_t ChromeRows::process_of(const ChromeEvent& event) {
  return numbered_process(trace_, number_in(event.pid)).id;
}

Work ChromeRows::work_of(const ChromeEvent& event, Role role) {
  const Named facts = named(role, event.name);
  const int64_t number = number_in(event.device ? event.device : event.pid);
  Device*& device = devices_[number];
  if (device == nullptr) device = &numbered_device(trace_, number);
  Work work;
  work.name = facts.name;
  work.device = device->id;
  work.context = number_in(event.context);
  work.stream = number_in(event.stream ? event.stream : event.tid);
  work.correlation = number_in(event.correlation);
  work.graph = number_in(event.graph);
  if (role != Role::kKernel) {
    work.kind = role == Role::kCopy ? WorkKind::kCopy : WorkKind::kMemset;
    std::tie(work.direction, work.source, work.target) =
        std::tie(facts.direction, facts.source, facts.target);
    const auto size = detail(event.details, "size:");
    set_bytes(work, event.bytes ? event.bytes.integer()
                    : size      ? size
                                : detail(event.details, "num_bytes:"));
    return work;
  }
  work.shape = {event.grid[0],
                event.grid[1],
                event.grid[2],
                event.block[0],
                event.block[1],
                event.block[2],
                0};
  if (const auto registers = event.registers.integer()) {
    work.registers = static_cast<uint16_t>(*registers);
    work.flags |= Work::kHasRegisters;
  }
  return work;
}

ChromeRows::Row ChromeRows::row_of(const ChromeEvent& event, int64_t start_ns) {
  const Role role = role_of(event);
  if (role == Role::kIgnored) return {};
  if (role == Role::kRange) {
    Range range;
    range.start_ns = start_ns;
    range.name = named(role, event.name).name;
    range.process = process_of(event);
    range.thread = number_in(event.tid);
    return range;
  }
  if (role == Role::kCall) {
    const Named facts = named(role, event.name);
    Call call;
    call.start_ns = start_ns;
    std::tie(call.name, call.api, call.category) = std::tie(facts.name, facts.api, facts.category);
    call.process = process_of(event);
    call.thread = number_in(event.tid);
    call.correlation = number_in(event.correlation);
    return call;
  }
  Work work = work_of(event, role);
  work.start_ns = start_ns;
  return work;
}

void ChromeRows::add(Row row, int64_t duration_ns) {
  std::visit(
      [&](auto& each) {
        if constexpr (kHasDuration<std::decay_t<decltype(each)>>) {
          each.duration_ns = duration_ns;
          trace_.add(each);
        }
      },
      row);
}

void ChromeRows::begin(const std::string& track, const Row& row) {
  if (++begun_count_ > kBegunLimit) throw Error("over a million events are begun and not ended");
  begun_[track].push_back(row);
}

void ChromeRows::end(const std::string& track, int64_t time_ns) {
  const auto found = begun_.find(track);
  if (found == begun_.end()) return trace_.recording().count(Counter::kUnmatchedPops);
  const Row row = found->second.back();
  found->second.pop_back();
  if (found->second.empty()) begun_.erase(found);
  --begun_count_;
  std::visit(
      [&](const auto& each) {
        if constexpr (kHasDuration<std::decay_t<decltype(each)>>) {
          add(row, time_between(each.start_ns, time_ns));
        }
      },
      row);
}

void ChromeRows::add_counters(const ChromeEvent& event, int64_t time_ns) {
  event.for_each_argument([&](std::string_view series, const JsonToken& token) {
    const auto value = token.real();
    if (!value) return;
    const std::string name = event.name.text();
    CurvePoint point;
    point.start_ns = time_ns;
    point.value = Real::of(*value);
    point.metric = trace_.name_id(NameKind::kLabel, series == "value" || series == name
                                                        ? name
                                                        : name + "." + JsonToken{series}.text());
    trace_.add(point);
  });
}

void ChromeRows::add_metadata(const ChromeEvent& event) {
  if (event.name.raw != "process_name" || process_names_.size() == kNamedProcessCap) return;
  process_names_[number_in(event.pid)] = event.label.text().substr(0, kLongestLabel);
}

void ChromeRows::add(const ChromeEvent& event) {
  const char phase = event.phase.raw.empty() ? '\0' : event.phase.raw[0];
  if (phase == 'M') return add_metadata(event);
  if ("XBEbeSFiInC"sv.find(phase) == std::string_view::npos) return;
  const int64_t time_ns = event.start.scaled(3).value_or(INT64_MIN);
  switch (phase) {
    case 'X': return add(row_of(event, time_ns), event.duration.scaled(3).value_or(-1));
    case 'B':
    case 'b':
    case 'S': return begin(track_of(event, phase != 'B'), row_of(event, time_ns));
    case 'E':
    case 'e':
    case 'F': return end(track_of(event, phase != 'E'), time_ns);
    case 'C': return add_counters(event, time_ns);
    default: break;
  }
  Row row = row_of(event, time_ns);
  if (auto* mark = std::get_if<Range>(&row)) {
    mark->flags = Range::kMark;
    add(row, 0);
  }
}

void ChromeRows::finish() {
  std::vector<Range> unclosed;
  for (const auto& [track, rows] : begun_) {
    for (const Row& row : rows) {
      const auto* range = std::get_if<Range>(&row);
      range != nullptr ? unclosed.push_back(*range) : add(row, -1);
    }
  }
  add_unclosed(trace_, unclosed);
  for (Process& process : trace_.processes()) process.command = process_names_[process.pid];
}

}  // namespace igt
