#include "tools/prof/debug/answers.h"

#include <fmt/core.h>

#include "base/cpp_names.h"
#include "base/strings.h"
#include "base/units.h"
#include "stacks/installed_code.h"
#include "stacks/tidying.h"

namespace igt::debug {
namespace {

std::string frame_text(const SourceFrame& frame) {
  const std::string function = frame.function.empty() ? "?"
                               : frame.is_python      ? frame.function
                                                      : short_function_name(frame.function);
  if (frame.line != 0) return fmt::format("{} at {}:{}", function, frame.file, frame.line);
  return fmt::format("{} in {}+{:#x}", function, file_name(frame.library), frame.offset);
}

Object frame_object(const SourceFrame& frame) {
  return {{"function", unless_empty(frame.function)},
          {"file", unless_empty(frame.file)},
          {"line", value_if(frame.line != 0, frame.line)},
          {"library", unless_empty(frame.library)},
          {"python", value_if(frame.is_python, true)}};
}

// The user's own code is likeliest in Python, and else where there are lines.
const SourceFrame* caller_in(const Frames& frames) {
  const auto ownership = [](const SourceFrame& frame) {
    const bool is_own = frame.line != 0 && !is_installed(frame.file);
    return (is_own ? 2 : 0) + (frame.is_python ? 1 : 0);
  };
  const auto found = std::max_element(
      frames.begin(), frames.end(), [&](auto& a, auto& b) { return ownership(a) < ownership(b); });
  return found != frames.end() ? &*found : nullptr;
}

Value caller_value(const Frames& frames) {
  const SourceFrame* caller = caller_in(frames);
  return caller != nullptr ? Value(frame_object(*caller)) : Value();
}

Value caller_text(const Frames& frames) {
  const SourceFrame* caller = caller_in(frames);
  return caller != nullptr ? Value(frame_text(*caller)) : Value();
}

std::string call_text(const StoppedCall& call) {
  return call.function + (call.kernel.empty() ? "" : " of " + call.kernel);
}

std::string outcome_text(const StoppedCall& call) {
  std::vector<std::string> parts;
  for (const std::string& part : {call.returned_value, call.result}) {
    if (!part.empty()) parts.push_back(part);
  }
  return call_text(call) + (call.failed ? " failed" : " returned") + (parts.empty() ? "" : ": ") +
         join(parts, ", ");
}

Object call_fields(const StoppedCall& call) {
  return {{"function", call.function},
          {"kernel", unless_empty(call.kernel)},
          {"result", unless_empty(call.result)},
          {"returned", unless_empty(call.returned_value)},
          {"failed", value_if(call.returned, call.failed)},
          {"build_log", unless_empty(call.build_log)}};
}

void add_build_log(const StoppedCall& call, Answer& answer) {
  for (const auto& line : split(call.build_log, '\n')) answer.lines.push_back("  | " + line);
}

Table arguments_table(const char* key, std::string title, std::vector<CallArgument> arguments) {
  using Row = const CallArgument&;
  Table table = make_table<CallArgument>(
      key, std::move(title),
      {{{"name", "Name", Style::kText}, [](Row row) { return row.name; }},
       {{"type", "Type", Style::kText}, [](Row row) { return unless_empty(row.type); }},
       {{"value", ""}, [](Row row) { return unless_empty(row.value); }},
       {{"absent_because", ""}, [](Row row) { return unless_empty(row.absent_because); }},
       {{"", "Value", Style::kProse},
        [](Row row) { return row.value.empty() ? "(" + row.absent_because + ")" : row.value; }}},
      std::move(arguments));
  table.has_headings = false;
  return table;
}

Fields<Breakpoint> breakpoint_fields() {
  using Row = const Breakpoint&;
  return {{{"number", "Number"}, [](Row row) { return row.number; }},
          {{"hits", "Hits"}, [](Row row) { return row.hits; }},
          {{"to_ignore", "To ignore"},
           [](Row row) { return value_if(row.to_ignore > 0, row.to_ignore); }},
          {{"state", "State", Style::kText},
           [](Row row) { return !row.is_enabled    ? "off"
                                : row.is_temporary ? "once"
                                                   : "on"; }},
          {{"stops", "Stops", Style::kProse}, [](Row row) { return describe(row.trigger); }}};
}

}  // namespace

Answer remark(const std::string& text) { return {"", {}, split(text, '\n')}; }

Answer stop_answer(const Stop& stop, size_t others_stopped) {
  const StoppedCall& call = stop.call;
  Array numbers;
  std::vector<std::string> texts;
  for (const Breakpoint& hit : stop.hits) {
    numbers.emplace_back(hit.number);
    texts.push_back(std::to_string(hit.number));
  }
  Answer answer{"stop", call_fields(call), {}};
  answer.fields.insert(answer.fields.end(), {{"reason", stop.reason},
                                             {"breakpoints", numbers},
                                             {"when", call.returned ? "after" : "before"},
                                             {"thread", stop.thread_number},
                                             {"pid", stop.pid},
                                             {"tid", call.thread},
                                             {"caller", caller_value(stop.frames)}});
  answer.lines.push_back(fmt::format(
      "{}, thread {} (process {}): {}",
      texts.empty() ? "Stopped" : "Breakpoint " + join(texts, " and "), stop.thread_number,
      stop.pid, call.returned ? outcome_text(call) : "before " + call_text(call)));
  if (const SourceFrame* caller = caller_in(stop.frames))
    answer.lines.push_back("  from " + frame_text(*caller));
  add_build_log(call, answer);
  if (others_stopped > 0) {
    answer.lines.push_back(
        "  " +
        count_of(static_cast<int64_t>(others_stopped), "other thread has", "other threads have") +
        " stopped too; see 'info threads'");
  }
  return answer;
}

Answer arguments_answer(const StoppedCall& call) {
  const std::string& why = call.arguments_absent_because;
  const std::string& kernel_why = call.kernel_arguments_absent_because;
  Answer answer{"arguments",
                {{"function", call.function},
                 {"kernel", unless_empty(call.kernel)},
                 {"arguments_absent_because", unless_empty(why)},
                 {"kernel_arguments_absent_because", unless_empty(kernel_why)}},
                {}};
  if (!why.empty()) {
    answer.lines.push_back("The arguments of " + call.function + " are not decoded: " + why + ".");
  } else {
    if (call.arguments.empty()) answer.lines.push_back(call.function + " takes no arguments.");
    answer.tables.push_back(arguments_table("arguments", call.function, call.arguments));
  }
  if (!kernel_why.empty()) {
    answer.lines.push_back("The kernel's arguments are not decoded: " + kernel_why + ".");
  } else if (!call.kernel.empty()) {
    answer.tables.push_back(
        arguments_table("kernel_arguments", call.kernel, call.kernel_arguments));
  }
  return answer;
}

Answer result_answer(const StoppedCall& call) {
  Answer answer{"result", call_fields(call), {outcome_text(call)}};
  add_build_log(call, answer);
  return answer;
}

Answer stack_answer(const Frames& frames, size_t most) {
  Answer answer{"stack", {}, {}};
  Array objects;
  for (size_t i = 0; i < std::min(frames.size(), most); ++i) {
    objects.emplace_back(frame_object(frames[i]));
    answer.lines.push_back(fmt::format("#{:<2} {}", i, frame_text(frames[i])));
  }
  if (frames.size() > most)
    answer.lines.push_back(fmt::format("… and {} more", frames.size() - most));
  if (frames.empty()) answer.lines.emplace_back("The stack could not be unwound.");
  answer.fields.emplace_back("frames", std::move(objects));
  return answer;
}

Answer threads_answer(const std::vector<const Stop*>& stops, const Stop* current) {
  using Row = const Stop*;
  Table table = make_table<Row>(
      "threads", "Stopped threads",
      {{{"", " ", Style::kText}, [current](Row row) { return row == current ? "*" : ""; }},
       {{"current", ""}, [current](Row row) { return row == current; }},
       {{"thread", "Thread"}, [](Row row) { return row->thread_number; }},
       {{"pid", "Process"}, [](Row row) { return row->pid; }},
       {{"tid", "Id"}, [](Row row) { return row->call.thread; }},
       {{"when", "When", Style::kText},
        [](Row row) { return row->call.returned ? "after" : "before"; }},
       {{"function", "Call", Style::kText}, [](Row row) { return row->call.function; }},
       {{"kernel", "Kernel", Style::kName},
        [](Row row) { return unless_empty(row->call.kernel); }}},
      stops);
  return {"threads", {}, split(stops.empty() ? "No thread is stopped." : "", '\n'), {table}};
}

std::string describe(const Trigger& trigger) {
  const bool any = trigger.pattern == "*";
  switch (trigger.kind) {
    case Trigger::kCall: return any ? "before any call" : "before a call of " + trigger.pattern;
    case Trigger::kKernel:
      return any ? "before any kernel" : "before the kernel " + trigger.pattern;
    case Trigger::kError: return any ? "after any error" : "after an error of " + trigger.pattern;
    default: return "before " + trigger.pattern;
  }
}

Answer breakpoint_answer(const Breakpoint& added) {
  return {"breakpoint",
          {{"number", added.number}, {"stops", describe(added.trigger)}},
          {fmt::format("Breakpoint {} stops {}{}", added.number, added.is_temporary ? "once " : "",
                       describe(added.trigger))}};
}

Answer breakpoints_answer(std::vector<Breakpoint> breakpoints) {
  Answer answer{"breakpoints", {}, {}};
  if (breakpoints.empty()) answer.lines.emplace_back("There are no breakpoints.");
  answer.tables.push_back(
      make_table("list", "Breakpoints", breakpoint_fields(), std::move(breakpoints)));
  return answer;
}

Answer objects_answer(Topic topic, std::vector<ListedObject> objects,
                      const std::function<Frames(uint32_t)>& frames_of) {
  const auto [kind, noun] = topic == Topic::kAllocations
                                ? std::pair(ObjectKind::kAllocation, "allocation")
                            : topic == Topic::kStreams ? std::pair(ObjectKind::kStream, "stream")
                                                       : std::pair(ObjectKind::kModule, "module");
  struct Item : ListedObject {
    Value caller, caller_text;
  };
  std::vector<Item> items;
  std::map<uint32_t, Frames> stacks;
  uint64_t bytes = 0;
  for (ListedObject& each : objects) {
    if (each.kind != kind) continue;
    if (each.what != "sub-buffer") bytes += each.bytes;
    const auto [stack, is_new] = stacks.try_emplace(each.stack);
    if (is_new) stack->second = frames_of(each.stack);
    items.push_back({std::move(each), caller_value(stack->second), caller_text(stack->second)});
  }
  const std::string title =
      count_of(static_cast<int64_t>(items.size()), std::string("live ") + noun) +
      (bytes > 0 ? ", " + format_bytes(static_cast<double>(bytes)) : "");
  Answer answer{std::string(noun) + "s", {}, {}};
  if (items.empty()) answer.lines.push_back(title);
  using Row = const Item&;
  answer.tables.push_back(
      make_table<Item>("objects", title,
                       {{{"number", "#"}, [](Row row) { return row.number; }},
                        {{"bytes", "Size", Style::kBytes},
                         [](Row row) { return value_if(row.bytes > 0, row.bytes); }},
                        {{"handle", "Handle", Style::kText},
                         [](Row row) { return fmt::format("{:#x}", row.handle); }},
                        {{"kind", "Kind", Style::kText}, [](Row row) { return row.what; }},
                        {{"call", "Call", Style::kText, true}, [](Row row) { return row.call; }},
                        {{"detail", "Detail", Style::kText, kind == ObjectKind::kAllocation},
                         [](Row row) { return unless_empty(row.detail); }},
                        {{"caller", ""}, [](Row row) { return row.caller; }},
                        {{"", "From", Style::kProse}, [](Row row) { return row.caller_text; }}},
                       std::move(items)));
  return answer;
}

}  // namespace igt::debug
