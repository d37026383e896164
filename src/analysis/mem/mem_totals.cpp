#include "analysis/mem/mem_totals.h"
#include <fmt/core.h>
#include "base/saturate.h"
#include "base/strings.h"
#include "model/exact_stacks.h"

namespace igt {

namespace {

constexpr size_t kErrorsKept = 10'000, kRefusalsKept = 100, kHoldersKept = 10;
constexpr size_t kRowsKept = 1 << 22, kFramesCopied = 1 << 22;

MemoryLedger::Usage with_largest_holders(MemoryLedger::Usage usage) {
  usage.holders.resize(std::min(usage.holders.size(), kHoldersKept));
  return usage;
}

}  // namespace

// Puts texts and stacks in the place of ids.
class MemTotals::Describer {
 public:
  Describer(const Catalog& catalog, NameCopies& names, const std::vector<AllocationSite>& sites)
      : catalog_(catalog), names_(names) {
    for (const AllocationSite& each : sites) sites_[{each.process, each.site}] = each.stack;
  }

  MemError error(const MemoryError& row) {
    const bool has_instruction = (row.flags & MemoryError::kHasInstruction) != 0;
    return {row,
            names_(row.kernel),
            names_(row.call),
            names_(row.instruction_function),
            has_instruction ? std::optional(row.instruction_offset) : std::nullopt,
            pid_of(row.process),
            names_(row.gpu_error),
            names_(row.assertion),
            split(names_(row.other_suspects), '\n'),
            stack(row.traps),
            stack(row.host_stack),
            stack(row.device_stack),
            stack(row.allocation.stack),
            stack(row.allocation.freed_by),
            std::max<int64_t>(row.start_ns - catalog_.origin_ns(), 0),
            names_(row.variable),
            stack(row.other_stack)};
  }

  Holding holding(ProcessId process, const MemoryLedger::Held& held) {
    return {held.memory, held.bytes, held.count, stack_at(process, held.site), held.is_pool};
  }

  Snapshot snapshot(const MemoryLedger::Usage& usage) {
    const auto& [process, allocator, id] = usage.place;
    const Device* device = catalog_.find_device(id);
    Snapshot snapshot{device != nullptr ? device->name : names_(allocator),
                      pid_of(process),
                      usage.bytes,
                      std::max<int64_t>(usage.time_ns - catalog_.origin_ns(), 0),
                      {}};
    for (const MemoryLedger::Held& held : usage.holders)
      snapshot.holders.push_back(holding(process, held));
    return snapshot;
  }

  Stack stack_at(ProcessId process, uint32_t site) {
    const auto known = sites_.find({process, site});
    return known != sites_.end() ? stack(known->second) : Stack();
  }

 private:
  uint32_t pid_of(ProcessId id) const {
    const Process* process = catalog_.find_process(id);
    return process != nullptr ? process->pid : 0;
  }

  Stack stack(FrameId id) {
    Stack copy = frames_ < kFramesCopied ? stored_stack(catalog_, id, std::ref(names_)) : Stack();
    frames_ += copy.frames.size();
    return copy;
  }

  const Catalog& catalog_;
  NameCopies& names_;
  std::map<std::pair<ProcessId, uint32_t>, FrameId> sites_;
  size_t frames_ = 0;
};

template <class Row>
void MemTotals::keep(const Rows& rows, std::vector<Row>& kept, size_t limit) {
  for_each_row<Row>(rows, [&](const Row& row) {
    kept.size() < limit ? kept.push_back(row) : void(has_left_out_ = true);
  });
}

void MemTotals::add(const Rows& rows) {
  if (!catalog_.fact(fact::kMemoryCheck)) return;
  for_each_row<MemoryEvent>(rows, [&](const MemoryEvent& event) { add(event); });
  keep(rows, errors_, kErrorsKept);
  keep(rows, sites_, kRowsKept);
  keep(rows, processes_, kRowsKept);
  keep(rows, coverage_, kRowsKept);
  keep(rows, unchecked_, kRowsKept);
  keep(rows, suppressions_, kRowsKept);
}

void MemTotals::add(const MemoryEvent& event) {
  if (catalog_.find_process(event.process) == nullptr) return void(has_left_out_ = true);
  ledger_.add(event);
  if (event.action == MemoryAction::kAllocate) allocations_ += event.count;
  // A pool grows because its blocks do. Other memory that piles up is found as a leak.
  if (event.action == MemoryAction::kAllocate && is_block(event.memory))
    growth_.add(event, ledger_);
  if (event.action == MemoryAction::kFree) ++frees_;
  if (event.action != MemoryAction::kFail) return;
  const auto known = std::find_if(refusals_.begin(), refusals_.end(), [&](const Refusal& each) {
    return each.first.process == event.process && each.first.site == event.site;
  });
  if (known != refusals_.end()) {
    ++known->count;
  } else if (refusals_.size() < kRefusalsKept) {
    refusals_.push_back({event, 1, with_largest_holders(ledger_.now(event))});
  }
}

void MemTotals::add_leaks(MemFindings& findings, Describer& describer) const {
  std::set<ProcessId> stopped;
  for (const CheckedProcess& each : processes_) {
    if (each.gpu_stopped != 0) stopped.insert(each.process);
  }
  for (const auto& [id, process] : catalog_.processes()) {
    const auto left = ledger_.left(id);
    const bool gpu_stopped = stopped.count(id) != 0;
    if (process.ending == Ending::kClean && !gpu_stopped) {
      for (const MemoryLedger::Held& held : left)
        findings.left.push_back(describer.holding(id, held));
    } else if (!left.empty()) {
      findings.leaks_known = false;
      add_once(findings.unchecked,
               fmt::format("Leaks of process {}: {} before it could free its memory", process.pid,
                           gpu_stopped                         ? "the GPU stopped"
                           : process.ending == Ending::kAbrupt ? "it crashed or was killed"
                                                               : "the check ended"));
    }
  }
}

void MemTotals::add_to(Summary& summary, NameCopies& names, bool /*is_repeat*/) const {
  if (!catalog_.fact(fact::kMemoryCheck)) return;
  MemFindings& findings = summary.results.of<MemFindings>();
  Describer describer(catalog_, names, sites_);
  findings.files = 1;
  findings.leak_check = catalog_.fact(fact::kLeakCheckOption);
  findings.allocations = allocations_;
  findings.frees = frees_;
  findings.processes = static_cast<int64_t>(catalog_.processes().size());
  for (const Suppression& each : suppressions_)
    findings.suppressions.insert({names(each.kind), names(each.pattern)});
  for (const CheckedProcess& each : processes_) {
    igt::add_to(findings.launches_checked, each.checked_launches);
    igt::add_to(findings.launches_passed_over, each.skipped_launches);
    igt::add_to(findings.launches_unchecked, each.unchecked_launches);
  }
  for (const KernelCoverage& each : coverage_) {
    if (each.method <= CheckMethod::kLast)
      igt::add_to(findings.kernels[{each.method, names(each.kernel), names(each.reason)}],
                  each.launches);
  }
  if (findings.launches_checked == 0 && !catalog_.fact(fact::kKernelOption).empty()) {
    findings.unmatched_files = 1;
  } else if (findings.launches_checked == 0 && allocations_ == 0 && refusals_.empty() &&
             errors_.empty()) {
    findings.idle_files = 1;
  }
  if (has_left_out_ || ledger_.has_left_out())
    findings.doubts.emplace_back("There are more faults or live allocations than igt keeps");
  for (const Unchecked& each : unchecked_)
    add_once(each.withholds_verdict != 0 ? findings.doubts : findings.unchecked, names(each.text));

  std::vector<MemoryError> errors = errors_;
  std::stable_sort(errors.begin(), errors.end(),
                   [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });
  for (const MemoryError& each : errors) findings.errors.push_back(describer.error(each));
  add_leaks(findings, describer);
  for (const auto& [first, count, held] : refusals_) {
    findings.failures.push_back({first.bytes, count, names(first.error),
                                 describer.stack_at(first.process, first.site),
                                 describer.snapshot(held)});
  }
  for (const GrowthWatch::Growth& each : growth_.result()) {
    findings.growth.push_back({{each.memory, each.held_bytes, each.allocations,
                                describer.stack_at(each.process, each.site)},
                               each.bytes_per_allocation});
  }
  for (const MemoryLedger::Usage& peak : ledger_.peaks()) {
    if (peak.bytes > 0) findings.peaks.push_back(describer.snapshot(with_largest_holders(peak)));
  }
}

}  // namespace igt
