#include "trace/import/chrome_rows.h"

#include "base/numbers.h"
#include "base/strings.h"
#include "format/operator_inputs.h"
#include "format/words.h"
#include "trace/import/chrome_inputs.h"
#include "trace/import/foreign.h"
#include "trace/import/imported_operations.h"

namespace igt {
namespace {

using namespace std::string_view_literals;
using NameKind = ImportedTrace::NameKind;

constexpr size_t kRawNameByteCap = 64 << 20, kBytesPerName = 128;
constexpr size_t kBegunLimit = 1 << 20, kTagCap = 1 << 18, kLongestTag = 256;

MemoryKind memory_named(std::string_view given) {
  const std::string text = lower_case(std::string(given));
  return contains(text, "pageable")  ? MemoryKind::kPageable
         : contains(text, "pinned")  ? MemoryKind::kPinned
         : contains(text, "managed") ? MemoryKind::kManaged
         : contains(text, "device")  ? MemoryKind::kDevice
                                     : MemoryKind::kUnknown;
}

// From XLA's "kind_src:pinned kind_dst:device".
MemoryKind memory_after(std::string_view details, std::string_view key) {
  const std::string_view rest = details.substr(std::min(details.find(key), details.size()));
  return memory_named(rest.substr(0, rest.find(' ')));
}

// From "Memcpy HtoD (…)", "MEMCPYHtoD", "MemcpyH2D" or "MemcpyHostToDevice". A is an array, which
// is on the device, and M is Intel's letter for the host's own memory.
Direction direction_named(std::string_view name) {
  name = trim(name.substr(std::min(name.size(), "Memcpy"sv.size())));
  const size_t word = name.substr(0, name.find(' ')).find("To");
  const size_t second = word != std::string_view::npos      ? word + 2
                        : name.size() > 1 && name[1] == '2' ? 2
                                                            : 3;
  if (name.size() <= second) return Direction::kNone;
  const auto place = [](char c) { return c == 'A' ? 'D' : c == 'M' ? 'H' : c; };
  return parse_word<Direction>(std::string{place(name[0]), 't', 'o', place(name[second])})
      .value_or(Direction::kNone);
}

uint64_t hash_of_texts(std::initializer_list<std::string_view> texts) {
  uint64_t hash = 0;
  for (const std::string_view text : texts) hash = mix(hash, std::hash<std::string_view>()(text));
  return hash;
}

std::string track_of(const ChromeEvent& event, bool is_async) {
  const auto part = [](const JsonToken& token) {
    return std::string(token.raw.substr(0, kLongestTag)) + '\n';
  };
  return part(event.pid) +
         (is_async ? part(event.category) + part(event.id) + part(event.name) : part(event.tid));
}

}  // namespace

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

void ChromeRows::describe_operation(const ChromeEvent& event, Range& range) {
  if (range.flags == ImportedOperations::kModuleRange) {
    range.name = operations_.text_id(event.name.text().substr(ChromeLayout::kModulePrefix.size()));
    return;
  }
  NameId inputs = 0;
  if (event.collective) {
    Range collective = range;
    collective.name = operations_.text_id(std::string(kCollectivePrefix) + event.collective.text());
    collective.id =
        ImportedOperations::details(operations_.text_id(collective_inputs_of(event)), {});
    collective.flags |= ImportedOperations::kModuleRange;
    if (event.phase.raw == "X"sv) add(collective, event.duration.scaled(3).value_or(-1));
  } else if (!event.input_dims.empty()) {
    if (inputs_.size() == kTagCap) inputs_.clear();
    const std::string_view numbers =
        numbers_wanted(event.name.raw).empty() ? "" : event.concrete_inputs;
    const auto [known, is_new] =
        inputs_.try_emplace(hash_of_texts({event.input_dims, event.input_types, numbers}));
    if (is_new) known->second = operations_.text_id(inputs_of(event));
    inputs = known->second;
  }
  range.id =
      ImportedOperations::details(inputs, event.sequence ? event.sequence.integer() : std::nullopt);
}

// Returns its correlation, or 0 where no range has that tag.
uint32_t ChromeRows::launch_in_range(std::string_view tag) {
  const auto range = tagged_.find(std::hash<std::string_view>()(tag));
  if (range == tagged_.end()) return 0;
  Call launch;
  std::tie(launch.start_ns, launch.process, launch.thread) =
      std::tie(range->second.start_ns, range->second.process, range->second.thread);
  launch.correlation = ++implied_launches_;
  launch.flags = ImportedTrace::kImpliedCall;
  trace_.add(launch);
  return launch.correlation;
}

Work ChromeRows::work_of(const ChromeEvent& event, const ChromeLayout::Place& place) {
  const Role role = place.role;
  const std::string_view details = event.details.raw;
  const Named facts = named(role, event.name);
  const int64_t number = place.device ? int64_t{*place.device} : -1;
  Device*& device = devices_[number];
  if (device == nullptr) device = &numbered_device(trace_, number);
  Work work;
  work.name = facts.name;
  work.device = device->id;
  work.context = number_in(event.context);
  work.stream = place.stream;
  work.correlation = place.tag.empty() ? number_in(event.correlation) : launch_in_range(place.tag);
  work.graph = number_in(event.graph);
  if (layout_.is_from_xla() && contains(event.label.raw, "jit(")) {
    if (jax_names_.size() == kTagCap) jax_names_.clear();
    const auto [known, is_new] =
        jax_names_.try_emplace(hash_of_texts({event.label.raw, event.name.raw}));
    if (is_new) known->second = operations_.of_jax_name(event.label.text(), event.name.text());
    work.operation = known->second;
  }
  if (role != Role::kKernel) {
    work.kind = role == Role::kCopy ? WorkKind::kCopy : WorkKind::kMemset;
    std::tie(work.direction, work.source, work.target) =
        std::tie(facts.direction, facts.source, facts.target);
    if (!details.empty()) {
      work.source = memory_after(details, "kind_src:");
      work.target = memory_after(details, role == Role::kCopy ? "kind_dst:" : "kind:");
    }
    const auto size = number_after(details, "size:");
    set_bytes(work, event.bytes ? event.bytes.integer()
                    : size      ? size
                                : number_after(details, "num_bytes:"));
    return work;
  }
  work.shape = {event.grid[0],
                event.grid[1],
                event.grid[2],
                event.block[0],
                event.block[1],
                event.block[2],
                0};
  if (const auto shared = number_after(details, "dynamic_shared:"))
    work.shape.dynamic_shared_bytes = static_cast<uint32_t>(*shared);
  if (const auto shared =
          event.shared ? event.shared.integer() : number_after(details, "static_shared:")) {
    work.static_shared_bytes = static_cast<uint32_t>(*shared);
    work.flags |= event.shared ? Work::kSharedSummed : Work::kHasShared;
  }
  if (const auto registers =
          event.registers ? event.registers.integer() : number_after(details, "regs:")) {
    work.registers = static_cast<uint16_t>(*registers);
    work.flags |= Work::kHasRegisters;
  }
  return work;
}

ChromeRows::Row ChromeRows::row_of(const ChromeEvent& event, int64_t start_ns) {
  const ChromeLayout::Place place = layout_.place_of(event);
  const Role role = place.role;
  if (role == Role::kIgnored) return {};
  if (role == Role::kRange) {
    Range range;
    range.start_ns = start_ns;
    range.name = named(role, event.name).name;
    range.process = process_of(event);
    range.thread = number_in(event.tid);
    range.flags = place.range_flags;
    if (range.flags != 0) describe_operation(event, range);
    if (tagged_.size() == kTagCap) tagged_.clear();
    if (!place.tag.empty()) tagged_[std::hash<std::string_view>()(place.tag)] = range;
    return range;
  }
  if (role == Role::kCall) {
    const Named facts =
        named(role, place.function != nullptr ? JsonToken{place.function} : event.name);
    Call call;
    call.start_ns = start_ns;
    std::tie(call.name, call.api, call.category) = std::tie(facts.name, facts.api, facts.category);
    call.process = process_of(event);
    call.thread = number_in(event.tid);
    call.correlation = number_in(event.correlation);
    return call;
  }
  Work work = work_of(event, place);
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
  if (found == begun_.end()) return trace_.recording().count(LossStat::kUnmatchedPops);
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

void ChromeRows::add(const ChromeEvent& event) {
  const char phase = event.phase.raw.empty() ? '\0' : event.phase.raw[0];
  if (phase == 'M') return layout_.add_metadata(event);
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
    if (mark->flags == ImportedOperations::kModuleRange) return;
    mark->flags = Range::kMark;
    add(row, 0);
  }
}

void ChromeRows::finish() {
  layout_.finish();
  std::vector<Range> unclosed;
  for (const auto& [track, rows] : begun_) {
    for (const Row& row : rows) {
      const auto* range = std::get_if<Range>(&row);
      range != nullptr ? unclosed.push_back(*range) : add(row, -1);
    }
  }
  add_unclosed(trace_, unclosed);
  for (Process& process : trace_.processes()) process.command = layout_.process_name(process.pid);
}

}  // namespace igt
