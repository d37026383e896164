#include "analysis/mem/mem_report.h"

#include <fmt/core.h>

#include "analysis/mem/mem_totals.h"
#include "analysis/mem/mem_words.h"
#include "base/process.h"
#include "base/strings.h"
#include "base/units.h"
#include "format/collect_settings.h"
#include "format/words.h"

namespace igt {
namespace {

Value frames_of(const Stack& stack) {
  Array frames;
  for (const SourceFrame& frame : stack.frames) {
    frames.emplace_back(Object{{"function", unless_empty(frame.function)},
                               {"file", unless_empty(frame.file)},
                               {"line", value_if(frame.line != 0, frame.line)},
                               {"library", unless_empty(frame.library)},
                               {"offset", value_if(!frame.library.empty(), frame.offset)},
                               {"python", value_if(frame.is_python, true)}});
  }
  return frames;
}

Value frames_if_any(const Stack& stack) {
  return value_if(!stack.frames.empty(), frames_of(stack));
}

bool has(const MemError& error, MemoryError::Flag flag) { return (error.first.flags & flag) != 0; }

Value allocation_of(const MemError& error) {
  const AllocationFacts& facts = error.first.allocation;
  return value_if(facts.memory != Memory::kNone,
                  Object{{"bytes", facts.bytes},
                         {"variable", unless_empty(error.variable)},
                         {"memory", term_for(facts.memory).key},
                         {"freed", facts.freed != 0},
                         {"stack", frames_of(error.allocated)},
                         {"freed_stack", frames_if_any(error.freed)}});
}

Value index_of(const MemError& error, const std::array<uint32_t, 3>& index) {
  return value_if(has(error, MemoryError::kHasThread), Array(index.begin(), index.end()));
}

bool is_in_system_header(const SourceFrame& frame) {
  return contains(frame.file, "/include/") &&
         (starts_with(frame.file, "/usr/") || contains(frame.file, "/targets/") ||
          contains(frame.file, "/cuda"));
}

template <class Item, class Get>
Field<Item> field(const char* key, Get get) {
  return {{key, ""}, [get](const Item& item) { return Value(get(item)); }};
}

template <class Item, class Get>
Field<Item> json_field(const char* key, Get get) {
  Field<Item> made = field<Item>(key, get);
  made.column.only_in_json = true;
  return made;
}

// The innermost place that has a line and is in no toolkit's or system's header, so that CSV has
// one.
template <class Item, class StackOf>
Fields<Item> stack_place_fields(StackOf stack_of) {
  const auto place = [stack_of](const Item& item) {
    for (const SourceFrame& frame : stack_of(item).frames) {
      if (frame.line != 0 && !is_in_system_header(frame)) return frame;
    }
    return SourceFrame();
  };
  return {field<Item>("file", [place](const Item& item) { return unless_empty(place(item).file); }),
          field<Item>("line", [place](const Item& item) {
            return value_if(place(item).line != 0, place(item).line);
          })};
}

Value other_side_of(const MemError& error) {
  const MemoryError& fault = error.first;
  return value_if(fault.has_other_thread(),
                  Object{{"access", value_if(fault.other_access != AccessKind::kNone,
                                             term_for(fault.other_access).key)},
                         {"block", Array(fault.other_block.begin(), fault.other_block.end())},
                         {"thread", Array(fault.other_thread.begin(), fault.other_thread.end())},
                         {"device_stack", frames_if_any(error.other)}});
}

Fields<MemError> error_fields() {
  using E = MemError;
  const Fields<E> what{
      field<E>("kind", [](const E& e) { return term_for(e.first.kind).key; }),
      field<E>("kernel", [](const E& e) { return unless_empty(e.kernel); }),
      field<E>("call", [](const E& e) { return unless_empty(e.call); }),
      field<E>("count", [](const E& e) { return e.first.count; }),
      field<E>("count_is_minimum", [](const E& e) { return has(e, MemoryError::kAtLeast); }),
      field<E>("offset_bytes", [](const E& e) { return offset_of(e.first); }),
      field<E>("size_bytes",
               [](const E& e) { return value_if(e.first.bytes != 0, e.first.bytes); }),
      field<E>("access",
               [](const E& e) {
                 return has(e, MemoryError::kWrites)
                            ? "write"
                            : value_if(has(e, MemoryError::kReads), "read");
               }),
      field<E>("found_by", [](const E& e) { return term_for(e.first.found_by).key; }),
      field<E>("gpu_error", [](const E& e) { return unless_empty(e.gpu_error); }),
      field<E>("assertion", [](const E& e) { return unless_empty(e.assertion); }),
      json_field<E>("message", [](const E& e) { return cause_of(e); }),
      json_field<E>("other_suspects",
                    [](const E& e) {
                      return value_if(!e.other_suspects.empty(),
                                      Array(e.other_suspects.begin(), e.other_suspects.end()));
                    }),
      field<E>("pid", [](const E& e) { return e.pid; })};
  const Fields<E> where{
      field<E>("instruction_offset", [](const E& e) { return e.instruction_offset; }),
      json_field<E>("instruction_function",
                    [](const E& e) { return unless_empty(e.instruction_function); }),
      json_field<E>("ptx_line",
                    [](const E& e) { return value_if(e.first.ptx_line != 0, e.first.ptx_line); }),
      json_field<E>("line_hint", [](const E& e) { return unless_empty(how_to_get_line(e)); }),
      json_field<E>("time_ns", [](const E& e) { return e.time_ns; }),
      json_field<E>("skipped",
                    [](const E& e) { return value_if(has(e, MemoryError::kSkipped), true); }),
      field<E>("block", [](const E& e) { return index_of(e, e.first.block); }),
      field<E>("thread", [](const E& e) { return index_of(e, e.first.thread); }),
      json_field<E>("device_stack", [](const E& e) { return frames_if_any(e.device); }),
      json_field<E>("other", other_side_of),
      json_field<E>("barrier_fault",
                    [](const E& e) {
                      return value_if(e.first.barrier != BarrierFault::kNone,
                                      term_for(e.first.barrier).key);
                    }),
      json_field<E>("traps", [](const E& e) { return frames_if_any(e.traps); }),
      json_field<E>("host_stack", [](const E& e) { return frames_if_any(e.host); }),
      json_field<E>("allocation", allocation_of)};
  return what + stack_place_fields<E>([](const E& e) -> const Stack& {
           return e.device.frames.empty() ? e.host : e.device;
         }) +
         where;
}

Fields<Holding> holding_fields() {
  using H = Holding;
  return Fields<H>{field<H>("bytes", [](const H& h) { return h.bytes; }),
                   field<H>("count", [](const H& h) { return h.count; }),
                   field<H>("memory", [](const H& h) { return term_for(h.memory).key; }),
                   field<H>("call", [](const H& h) { return unless_empty(h.stack.call); })} +
         stack_place_fields<H>([](const H& h) -> const Stack& { return h.stack; }) +
         Fields<H>{json_field<H>("stack", [](const H& h) { return frames_of(h.stack); })};
}

Value holders_of(const Snapshot& snapshot) {
  const auto fields = holding_fields();
  Array list;
  for (const Holding& holding : snapshot.holders) {
    Object entry;
    for (const auto& each : fields) entry.emplace_back(each.column.key, each.get(holding));
    list.emplace_back(std::move(entry));
  }
  return list;
}

Fields<Snapshot> peak_fields() {
  using S = Snapshot;
  return {field<S>("device", [](const S& s) { return s.device; }),
          field<S>("pid", [](const S& s) { return s.pid; }),
          field<S>("bytes", [](const S& s) { return s.bytes; }),
          field<S>("time_ns", [](const S& s) { return s.time_ns; }),
          json_field<S>("holders", holders_of)};
}

Fields<FailedAllocation> failure_fields() {
  using F = FailedAllocation;
  return Fields<F>{field<F>("device", [](const F& f) { return f.held.device; }),
                   field<F>("pid", [](const F& f) { return f.held.pid; }),
                   field<F>("bytes", [](const F& f) { return f.bytes; }),
                   field<F>("count", [](const F& f) { return f.count; }),
                   field<F>("error", [](const F& f) { return f.error; }),
                   field<F>("held_bytes", [](const F& f) { return f.held.bytes; }),
                   json_field<F>("stack", [](const F& f) { return frames_of(f.stack); }),
                   json_field<F>("holders", [](const F& f) { return holders_of(f.held); })} +
         stack_place_fields<F>([](const F& f) -> const Stack& { return f.stack; });
}

Table kernel_table(const MemFindings& findings) {
  using K = std::pair<CoveredKernel, int64_t>;
  const auto reason_if = [](const K& k, bool is_inline) {
    return (k.first.method == CheckMethod::kInline) == is_inline ? unless_empty(k.first.reason)
                                                                 : Value();
  };
  return make_table(
      "kernels", "",
      Fields<K>{field<K>("name", [](const K& k) { return k.first.name; }),
                field<K>("check", [](const K& k) { return word_of(k.first.method); }),
                field<K>("launches", [](const K& k) { return k.second; }),
                field<K>("not_inline_because", [=](const K& k) { return reason_if(k, false); }),
                field<K>("unchecked_instructions", [=](const K& k) { return reason_if(k, true); })},
      std::vector<K>(findings.kernels.begin(), findings.kernels.end()));
}

// Empty where there are none, or no kernel could have had them.
std::string checks_left_off(const Facts& facts) {
  constexpr std::array<const char*, kMoreCheckNames.size()> kWords{"races", "uninitialized reads",
                                                                   "bad barriers"};
  std::vector<std::string> names, words;
  for (size_t i = 0; i < kWords.size(); ++i) {
    if (contains(facts[fact::kMoreChecks], kMoreCheckNames[i])) continue;
    names.emplace_back(kMoreCheckNames[i]);
    words.emplace_back(kWords[i]);
  }
  if (names.empty() || facts[fact::kCheck].empty()) return "";
  std::string text = words.back();
  words.pop_back();
  if (!words.empty()) text = join(words, ", ") + " and " + text;
  text[0] = static_cast<char>(std::toupper(text[0]));
  return fmt::format("{}. --check {} finds them", text,
                     names.size() == kWords.size() ? "all" : join(names, ","));
}

std::vector<std::string> unchecked_of(const MemCheck& run) {
  const MemFindings& findings = run.findings;
  std::vector<std::string> list = findings.unchecked;
  // With no errors, they are the verdict.
  if (run.verdict.kind == MemVerdict::kErrors)
    list.insert(list.end(), run.verdict.doubts.begin(), run.verdict.doubts.end());
  if (findings.launches_passed_over > 0) {
    list.push_back(count_of(findings.launches_passed_over, "launch", "launches") +
                   " that --kernel left out");
  }
  if (const std::string others = checks_left_off(run.summary.facts); !others.empty())
    list.push_back(others);
  if (run.leak_check == LeakCheck::kNo) list.emplace_back("Leaks, since --leak-check is no");
  return list;
}

// It takes the place of the other analyses' tables, which are empty.
void replace_report(Report& report, const ReportInput& input) {
  if (!input.summary.facts[fact::kMemoryCheck]) return;
  report = make_mem_report(MemCheck(input.summary));
  if (input.options.top > 0 || input.options.summary.kernels)
    report.warnings.emplace_back("--top and --kernel do not apply here: every finding is listed");
}

}  // namespace

extern const Analysis kMemoryCheckAnalysis{replace_report, make_totals<MemTotals>};

Report make_mem_report(const MemCheck& check) {
  const MemFindings& findings = check.findings;
  const Triaged& triaged = check.triaged;
  const Facts& facts = check.summary.facts;
  const auto unchecked = unchecked_of(check);
  const auto command = facts[fact::kCommand];
  const std::string method = facts[fact::kCheck];
  const std::vector<std::string> more = split(facts[fact::kMoreChecks], ',');
  const std::string asked = method + (method.empty() || more.empty() ? "" : ",") + join(more, ",");
  const bool leaks_sought = check.leak_check != LeakCheck::kNo;
  Object losses;
  for (const auto& [name, tally] : check.summary.tallies) {
    if (tally.count > 0) losses.emplace_back(name, tally.count);
  }

  Report report;
  report.schema = "igt.mem/1";
  report.banner = {
      "Checked " + shell_join(command) + (asked.empty() ? "" : " (--check " + asked + ")") +
      (findings.files > 1 ? " and " + count_of(findings.files - 1, "more trace") : "")};
  report.fields = {
      {"verdict", MemVerdict::kWords[check.verdict.kind]},
      {"no_verdict_because",
       value_if(check.verdict.kind == MemVerdict::kNone,
                Array(check.verdict.doubts.begin(), check.verdict.doubts.end()))},
      {"complete", losses.empty()},
      {"run", Object{{"command", Array(command.begin(), command.end())},
                     {"exit_status", check.exit_status},
                     {"check", unless_empty(method)},
                     {"more_checks", value_if(!more.empty(), Array(more.begin(), more.end()))},
                     {"kernel_filter", unless_empty(facts[fact::kKernelOption])},
                     {"leak_check", kLeakChecks.at(static_cast<size_t>(check.leak_check))},
                     {"versions", Object{{"igt", facts[fact::kVersionOf.of("igt")]}}}}},
      {"totals", Object{{"errors", triaged.errors.size()},
                        {"leaked_bytes",
                         value_if(leaks_sought && findings.leaks_known, bytes_in(triaged.leaks))},
                        {"cached_bytes",
                         value_if(leaks_sought && findings.leaks_known, bytes_in(triaged.cached))},
                        {"suppressed", triaged.suppressed},
                        {"allocations", findings.allocations},
                        {"frees", findings.frees},
                        {"launches", findings.launches_checked},
                        {"processes", findings.processes}}},
      {"losses", losses},
      {"unchecked", Array(unchecked.begin(), unchecked.end())}};
  report.tables = mem_text(check, unchecked);
  report.tables.push_back(make_table("errors", "", error_fields(), triaged.errors));
  if (!triaged.same_values.empty())
    report.tables.push_back(
        make_table("same_value_stores", "", error_fields(), triaged.same_values));
  report.tables.push_back(make_table("leaks", "", holding_fields(), triaged.leaks));
  report.tables.push_back(make_table("cached", "", holding_fields(), triaged.cached));
  using G = GrowingHolding;
  report.tables.push_back(make_table(
      "memory_growth", "",
      Fields<G>{field<G>("bytes_per_iteration", [](const G& g) { return g.bytes_per_iteration; }),
                field<G>("bytes", [](const G& g) { return g.bytes; })} +
          stack_place_fields<G>([](const G& g) -> const Stack& { return g.stack; }) +
          Fields<G>{json_field<G>("stack", [](const G& g) { return frames_of(g.stack); })},
      findings.growth));
  report.tables.push_back(make_table("peaks", "", peak_fields(), findings.peaks));
  report.tables.push_back(
      make_table("failed_allocations", "", failure_fields(), findings.failures));
  report.tables.push_back(kernel_table(findings));
  report.warnings = check.summary.notes;
  return report;
}

}  // namespace igt
