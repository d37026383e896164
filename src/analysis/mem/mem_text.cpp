// The findings as paragraphs, for a terminal or a log.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/mem/mem_report.h"
#include "analysis/mem/mem_words.h"
#include "base/saturate.h"
#include "base/strings.h"
#include "base/units.h"
#include "gpu/library_kernels.h"
#include "stacks/installed_code.h"

namespace igt {
namespace {

constexpr size_t kFramesShown = 8;
constexpr size_t kEntriesShown = 50;
constexpr size_t kHoldersShown = 3;
constexpr size_t kPeaksShown = 4;
constexpr size_t kLongestFunction = 160;

using Lines = std::vector<std::string>;

std::string in_bytes(uint64_t bytes) { return count_of(static_cast<int64_t>(bytes), "byte"); }

constexpr std::string_view kNumbaTag = "[abi:v";

std::string brief_function(const std::string& name) {
  return without_parameters(name.substr(0, name.find(kNumbaTag)));
}

std::string line_for(SourceFrame frame) {
  frame.function = brief_function(frame.function);
  if (frame.function.size() > kLongestFunction) {
    frame.function = frame.function.substr(0, kLongestFunction) + "…";
  }
  return describe(frame);
}

void add_stack(const std::string& label, const Stack& stack, Lines& lines) {
  if (stack.frames.empty()) return;
  if (!label.empty()) lines.push_back(label + ":");
  const auto add_few = [&](auto first, auto end) {
    const auto count = static_cast<size_t>(end - first);
    for (size_t i = 0; i < std::min(count, kFramesShown); ++i)
      lines.push_back("  " + line_for(first[i]));
    if (count > kFramesShown) lines.push_back(fmt::format("  … and {} more", count - kFramesShown));
  };
  const auto python = std::find_if(stack.frames.begin(), stack.frames.end(),
                                   [](const SourceFrame& frame) { return frame.is_python; });
  add_few(stack.frames.begin(), python);
  add_few(python, stack.frames.end());
}

std::string by_call(const char* verb, const Stack& stack) {
  return stack.call.empty() ? verb : fmt::format("{} by {}", verb, stack.call);
}

std::string position_of(const MemError& error) {
  const MemoryError& fault = error.first;
  const AllocationFacts& allocation = fault.allocation;
  const bool has_address = (fault.flags & MemoryError::kHasAddress) != 0;
  if (allocation.memory == Memory::kNone) {
    return has_address ? fmt::format("Address {:#x} is in or near no allocation.", fault.address)
                       : "The GPU did not say which address it was.";
  }
  const std::string what =
      fmt::format("{}{} of {}{}", error.variable.empty() ? "" : "'" + error.variable + "', ",
                  in_bytes(allocation.bytes), term_for(allocation.memory).words,
                  allocation.freed != 0 ? ", already freed" : "");
  const auto offset = offset_of(fault);
  if (!offset) return "The allocation is " + what + ".";
  const auto from_start = static_cast<uint64_t>(*offset);
  if (*offset < 0)
    return fmt::format("It starts {} before the start of {}.", in_bytes(-from_start), what);
  if (from_start == allocation.bytes) return fmt::format("It starts right at the end of {}.", what);
  if (from_start > allocation.bytes) {
    return fmt::format("It starts {} past the end of {}.", in_bytes(from_start - allocation.bytes),
                       what);
  }
  const uint64_t room = allocation.bytes - from_start;
  return fmt::format(
      "It is at offset {} of {}{}.", from_start, what,
      fault.bytes > room ? ", and ends " + in_bytes(fault.bytes - room) + " past the end" : "");
}

std::string thread_named(const std::array<uint32_t, 3>& block,
                         const std::array<uint32_t, 3>& thread) {
  return fmt::format("block ({}) thread ({})", join_integers(block, ","),
                     join_integers(thread, ","));
}

std::string sides_of_race(const MemoryError& fault) {
  if (fault.other_access == AccessKind::kAsyncCopy) {
    return fmt::format("The {} by {} is not ordered after the wait for an asynchronous copy by {}.",
                       term_for(fault.access).words, thread_named(fault.block, fault.thread),
                       thread_named(fault.other_block, fault.other_thread));
  }
  const bool is_of_scope = fault.access >= AccessKind::kAtomicRead &&
                           fault.access != AccessKind::kAsyncCopy &&
                           fault.other_access >= AccessKind::kAtomicRead;
  return fmt::format("Nothing orders the {} by {} and the {} by {}{}.",
                     term_for(fault.access).words, thread_named(fault.block, fault.thread),
                     term_for(fault.other_access).words,
                     thread_named(fault.other_block, fault.other_thread),
                     is_of_scope ? ", and one is atomic only within its block" : "");
}

Table same_value_notes(const std::vector<MemError>& notes) {
  Lines lines;
  for (const MemError& note : notes) {
    const std::vector<SourceFrame>& frames = note.device.frames;
    add_once(lines, frames.empty() ? brief_function(note.kernel) : line_for(frames.back()));
  }
  if (lines.size() > kFramesShown) {
    lines.resize(kFramesShown);
    lines.emplace_back("JSON has the rest.");
  }
  return make_lines("Threads store the same value with no order between them, which is no error",
                    lines);
}

Table error_paragraph(const MemError& error) {
  const MemoryError& fault = error.first;
  std::string title = term_for(fault.kind).words;
  if (fault.kind == FaultKind::kUseAfterFree || fault.kind == FaultKind::kMisaligned) {
    if ((fault.flags & (MemoryError::kWrites | MemoryError::kReads)) != 0) {
      title += (fault.flags & MemoryError::kWrites) != 0 ? ": a write" : ": a read";
    }
  }
  if (fault.kind == FaultKind::kRace) title += " on";
  if (fault.bytes != 0)
    title += fault.kind == FaultKind::kRace
                 ? " " + in_bytes(fault.bytes)
                 : (fault.found_by == FoundBy::kRedZone ? " of at least " : " of ") +
                       in_bytes(fault.bytes);
  const std::string& actor = error.kernel.empty() ? error.call : error.kernel;
  if (!actor.empty()) title += " in " + brief_function(actor);

  Lines lines{cause_of(error)};
  if (!error.other_suspects.empty()) {
    title += ", or in a kernel beside it";
    lines.emplace_back("These had not finished either:");
    for (const std::string& kernel : error.other_suspects)
      lines.push_back("  " + brief_function(kernel).substr(0, kLongestFunction));
  }
  std::string how =
      fmt::format("Found {}{} by {}", (fault.flags & MemoryError::kAtLeast) != 0 ? "at least " : "",
                  fault.count == 1 ? "once" : count_of(fault.count, "time"),
                  fault.kind == FaultKind::kBadBarrier ? "a check of the barrier"
                                                       : term_for(fault.found_by).words);
  if (fault.found_by == FoundBy::kRedZone) {
    how += error.kernel.empty() ? (error.host.frames.empty() ? ", with no kernel to blame"
                                                             : " when the host had done with it")
                                : " after the kernel ran";
  }
  if ((fault.flags & MemoryError::kHasThread) != 0) {
    how += ", first in " + thread_named(fault.block, fault.thread);
  }
  lines.push_back(how + ((fault.flags & MemoryError::kSkipped) != 0 ? ", and skipped." : "."));
  const bool lacks_line = !how_to_get_line(error).empty();
  add_stack(
      error.instruction_offset ? fmt::format("At instruction {:#x}", *error.instruction_offset)
      : lacks_line && fault.ptx_line != 0 ? fmt::format("At line {} of the PTX", fault.ptx_line)
                                          : "At",
      error.device, lines);
  if (lacks_line) lines.push_back(fmt::format("  ({})", how_to_get_line(error)));
  add_stack("The other thread is at", error.other, lines);
  add_stack("At one of", error.traps, lines);
  add_stack(error.kernel.empty() ? "Called from" : "Launched from", error.host, lines);
  add_stack(by_call("Freed", error.freed), error.freed, lines);
  add_stack(by_call("Allocated", error.allocated), error.allocated, lines);
  return make_lines(title, lines);
}

std::string amount_of(const Holding& holding) {
  return fmt::format("{} in {}", format_bytes(holding.bytes),
                     count_of(holding.count, "allocation"));
}

// Two frames, since the first is often a wrapper that every allocation goes through.
void add_holders(const std::vector<Holding>& holders, size_t shown, Lines& lines) {
  for (size_t i = 0; i < std::min(holders.size(), shown); ++i) {
    Stack top = holders[i].stack;
    const auto own = std::find_if(
        top.frames.begin(), top.frames.end(),
        [](const SourceFrame& frame) { return frame.is_python && !is_installed(frame.file); });
    if (own != top.frames.end()) top.frames.erase(top.frames.begin(), own);
    top.frames.resize(std::min<size_t>(top.frames.size(), 2));
    lines.push_back(amount_of(holders[i]) + (top.frames.empty() ? "" : ":"));
    add_stack("", top, lines);
  }
}

void add_leaks(const Triaged& triaged, LeakCheck leak_check, std::vector<Table>& tables) {
  if (leak_check == LeakCheck::kSummary && !triaged.leaks.empty()) {
    Lines lines;
    add_holders(triaged.leaks, kHoldersShown, lines);
    lines.emplace_back("--leak-check=full lists every stack, and makes a leak fail the run.");
    tables.push_back(make_lines("Largest leaks", lines));
  }
  if (leak_check != LeakCheck::kFull) return;
  for (size_t i = 0; i < std::min(triaged.leaks.size(), kEntriesShown); ++i) {
    const Holding& leak = triaged.leaks[i];
    Lines lines;
    add_stack(by_call("Allocated", leak.stack), leak.stack, lines);
    if (lines.empty()) lines.emplace_back("Its stack is not known.");
    tables.push_back(make_lines(
        fmt::format("Leak of {} of {}", amount_of(leak), term_for(leak.memory).words), lines));
  }
}

void add_usage(const MemFindings& findings, std::vector<Table>& tables) {
  for (const FailedAllocation& failure : findings.failures) {
    Lines lines;
    add_stack(by_call("Asked for", failure.stack), failure.stack, lines);
    lines.push_back(fmt::format("At that time the process had {} allocated in {}.",
                                format_bytes(failure.held.bytes), failure.held.device));
    add_holders(failure.held.holders, kHoldersShown, lines);
    tables.push_back(
        make_lines(fmt::format("Failed allocation of {}: {} ({})", format_bytes(failure.bytes),
                               failure.error, count_of(failure.count, "time")),
                   lines));
  }
  auto peaks = findings.peaks;
  std::stable_sort(peaks.begin(), peaks.end(),
                   [](const Snapshot& a, const Snapshot& b) { return a.bytes > b.bytes; });
  peaks.resize(std::min(peaks.size(), kPeaksShown));
  for (const Snapshot& peak : peaks) {
    Lines lines;
    add_holders(peak.holders, kHoldersShown, lines);
    const std::string process = findings.processes > 1 ? fmt::format(", process {}", peak.pid) : "";
    tables.push_back(make_lines(
        fmt::format("Peak of {}: {}{}", format_bytes(peak.bytes), peak.device, process), lines));
    tables.back().is_advice = true;
  }
}

// A line for each method and reason, with the kernel that was launched most.
Table coverage(const MemFindings& findings) {
  constexpr size_t kReasonsShown = 8, kLongestName = 60;
  struct Group {
    int64_t kernels = 0, launches = 0;
    std::pair<int64_t, std::string> most;
  };
  std::map<std::pair<CheckMethod, std::string>, Group> groups;
  for (const auto& [kernel, launches] : findings.kernels) {
    Group& group =
        groups[{kernel.method, kernel.method == CheckMethod::kInline ? "" : kernel.reason}];
    ++group.kernels;
    add_to(group.launches, launches);
    group.most = std::max(group.most, {launches, kernel.name});
  }
  constexpr std::array kHow{"Inline", "By the Sanitizer API", "Only by red zones"};
  Lines lines;
  for (const auto& [key, group] : groups) {
    if (lines.size() == kReasonsShown) {
      lines.emplace_back("JSON has the rest.");
      break;
    }
    lines.push_back(fmt::format("{}{}: {} of {}{}{}.", kHow.at(static_cast<size_t>(key.first)),
                                key.second.empty() ? "" : ", where " + key.second,
                                count_of(group.launches, "launch", "launches"),
                                group.kernels > 1 ? count_of(group.kernels, "kernel") : "",
                                group.kernels > 1 ? ", such as " : "",
                                brief_name(group.most.second).substr(0, kLongestName)));
  }
  return make_lines("How kernels were checked", lines);
}

Table summary(const MemCheck& run) {
  const MemFindings& findings = run.findings;
  const Triaged& triaged = run.triaged;
  const LeakCheck leak_check = run.leak_check;
  const MemVerdict& verdict = run.verdict;
  const auto errors = static_cast<int64_t>(triaged.errors.size());
  std::vector<std::string> parts;
  if (verdict.kind == MemVerdict::kNone) parts.emplace_back("No verdict");
  if (verdict.kind == MemVerdict::kClean) parts.emplace_back("No errors");
  if (errors > 0) parts.push_back(count_of(errors, "error"));
  if (!triaged.leaks.empty()) {
    parts.push_back(fmt::format("{} leaked from {}", format_bytes(bytes_in(triaged.leaks)),
                                count_of(static_cast<int64_t>(triaged.leaks.size()), "call site")));
  } else if (leak_check != LeakCheck::kNo && findings.leaks_known && verdict.doubts.empty()) {
    parts.emplace_back("no leaks");
  }
  Lines lines;
  if (verdict.kind == MemVerdict::kNone) {
    for (const std::string& doubt : verdict.doubts) lines.push_back(doubt + ".");
  }
  lines.push_back(fmt::format("Checked {} and {} in {}.",
                              count_of(findings.launches_checked, "launch", "launches"),
                              count_of(findings.allocations, "allocation"),
                              count_of(findings.processes, "process", "processes")));
  if (!triaged.cached.empty()) {
    lines.push_back(fmt::format("Frameworks, libraries and pools still held {}, which is no leak.",
                                format_bytes(bytes_in(triaged.cached))));
  }
  if (triaged.suppressed > 0) {
    lines.push_back("Suppressed " + count_of(triaged.suppressed, "finding") + ".");
  }
  if (triaged.errors.size() > kEntriesShown ||
      (leak_check == LeakCheck::kFull && triaged.leaks.size() > kEntriesShown)) {
    lines.push_back(fmt::format("The first {} of each are shown. JSON has all.", kEntriesShown));
  }
  return make_lines(join(parts, ", "), lines);
}

}  // namespace

std::string how_to_get_line(const MemError& error) {
  if (error.device.frames.empty() || error.device.frames[0].line != 0) return "";
  if (!error.instruction_offset && error.first.ptx_line == 0 && error.gpu_error.empty())
    return "for the line, set POCL_EXTRA_BUILD_FLAGS='-g -cl-opt-disable'";
  if (contains(error.kernel, kNumbaTag)) return "for the line, give cuda.jit lineinfo=True";
  const auto is_of_xla = [](const SourceFrame& frame) { return contains(frame.library, "xla_"); };
  return std::any_of(error.host.frames.begin(), error.host.frames.end(), is_of_xla)
             ? "XLA's kernels have no lines"
             : "for the line, build with -lineinfo";
}

std::string cause_of(const MemError& error) {
  const FaultKind kind = error.first.kind;
  const MemoryError& fault = error.first;
  if (kind == FaultKind::kRace || kind == FaultKind::kSameValue)
    return sides_of_race(fault) + " " + position_of(error);
  if (kind == FaultKind::kUnwritten) return "Nothing has written it. " + position_of(error);
  if (kind == FaultKind::kBadBarrier) {
    return fmt::format(
        fmt::runtime(term_for(fault.barrier).words),
        fmt::arg("mask", fmt::format("{:#010x}", fault.operand)), fmt::arg("count", fault.operand),
        fmt::arg("other", "thread (" + join_integers(fault.other_thread, ",") + ")"));
  }
  if (kind != FaultKind::kAssert && kind != FaultKind::kTrap) return position_of(error);
  return error.assertion.empty() ? "The error was " + error.gpu_error + "."
                                 : "Assertion `" + error.assertion + "` failed.";
}

std::vector<Table> mem_text(const MemCheck& run, const std::vector<std::string>& unchecked) {
  const Triaged& triaged = run.triaged;
  std::vector<Table> tables;
  add_usage(run.findings, tables);
  tables.push_back(coverage(run.findings));
  tables.back().is_advice = true;
  tables.push_back(same_value_notes(triaged.same_values));
  tables.back().is_advice = true;
  Lines sentences;
  for (const std::string& line : unchecked) sentences.push_back(line + ".");
  tables.push_back(make_lines("Not checked", sentences));
  tables.back().is_advice = true;
  for (size_t i = 0; i < std::min(triaged.errors.size(), kEntriesShown); ++i) {
    tables.push_back(error_paragraph(triaged.errors[i]));
  }
  for (size_t i = 0; i < std::min(run.findings.growth.size(), kHoldersShown); ++i) {
    const GrowingHolding& growing = run.findings.growth[i];
    Lines lines;
    add_holders({growing}, 1, lines);
    tables.push_back(make_lines("Memory grows by " + format_bytes(growing.bytes_per_iteration) +
                                    " each time this line runs",
                                lines));
  }
  add_leaks(triaged, run.leak_check, tables);
  tables.push_back(summary(run));
  return tables;
}

}  // namespace igt
