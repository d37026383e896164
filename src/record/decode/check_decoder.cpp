#include "record/decode/check_decoder.h"

#include <fmt/core.h>

#include <cstring>

#include "base/clock.h"
#include "base/demangle.h"
#include "base/saturate.h"
#include "base/strings.h"
#include "format/validate.h"
#include "model/exact_stacks.h"

namespace igt {
namespace {

constexpr size_t kLineLimit = 100, kErrorLimit = 10'000, kKernelLimit = 100'000;

// "FILE:LINE: FUNCTION: block: [0,0,0], thread: [0,0,0] Assertion `…` failed."
// Returns what was asserted.
std::string read_assertion(const std::string& text, MemoryError& error, Stack& place_on_device) {
  constexpr std::string_view kBlock = ": block: [", kOpening = "] Assertion `";
  const size_t block = text.find(kBlock), opening = text.find(kOpening, block);
  if (opening == std::string::npos) return {};
  const size_t start = opening + kOpening.size();
  const std::string place = text.substr(0, block);
  const size_t function = std::min(place.find(": "), place.size());
  const size_t line = place.rfind(':', function - 1);
  if (line != std::string::npos && line < function) {
    SourceFrame& frame = place_on_device.frames.emplace_back();
    frame.function = place.substr(std::min(function + 2, place.size()));
    frame.file = place.substr(0, line);
    frame.line = static_cast<uint32_t>(std::strtoul(&place[line + 1], nullptr, 10));
  }
  const char* digits = &text[block];
  for (auto* index : {&error.block, &error.thread}) {
    for (uint32_t& each : *index) {
      char* end = nullptr;
      each = static_cast<uint32_t>(
          std::strtoul(digits + std::strcspn(digits, "0123456789"), &end, 10));
      digits = end;
    }
  }
  error.flags |= MemoryError::kHasThread;
  return text.substr(start, text.rfind("` failed") - start);
}

// As igt prof tells them apart. A block is a part of memory that is counted already.
MemoryKind kind_of(Memory memory) {
  if (memory == Memory::kManaged) return MemoryKind::kManaged;
  if (memory == Memory::kPinned) return MemoryKind::kPinned;
  return counts_toward_peak(memory) && !is_block(memory) ? MemoryKind::kDevice
                                                         : MemoryKind::kUnknown;
}

}  // namespace

NameId CheckDecoder::text_id(const std::string& text) {
  return text.empty() ? NameId() : sender_.recording.name_id(Recording::NameKind::kPlace, text);
}

FrameId CheckDecoder::stack_of(uint32_t local) {
  return store_stack(sender_.recording, sender_.stacks.resolve(local));
}

void CheckDecoder::on_memory_event(MemoryEvent event) {
  const bool has_failed = event.action == MemoryAction::kFail;
  sender_.accept_times(event.start_ns, 0);
  require_possible(
      event.bytes >= 0 && can_leak(event.memory) && event.site < StackMessage::kIdLimit &&
      event.action <= MemoryAction::kLast && event.action != MemoryAction::kDestroyContext &&
      event.action != MemoryAction::kEndProcess && (event.allocation == 0) == has_failed);
  // The ring has them in their true order, which must survive a sort by time.
  event.start_ns = last_ns_ = std::max(event.start_ns, last_ns_ + 1);
  event.process = sender_.process;
  event.kind = kind_of(event.memory);
  event.device = is_block(event.memory) ? DeviceId() : sender_.device_named(event.allocator);
  event.allocator = is_block(event.memory) ? sender_.name(event.allocator) : NameId();
  event.error = sender_.name(event.error);
  if (has_failed || event.action == MemoryAction::kAllocate) ++sites_[event.site];
  if (event.action == MemoryAction::kFree) --sites_[event.site];
  used_gpu_ |= !has_failed;
  sender_.recording.add(event);
}

void CheckDecoder::on_activity(const ActivityMessage& message) {
  require_possible(std::min({message.checked, message.skipped, message.unchecked}) >= 0);
  add_to(totals_.checked_launches, message.checked);
  add_to(totals_.skipped_launches, message.skipped);
  add_to(totals_.unchecked_launches, message.unchecked);
  used_gpu_ = true;
}

void CheckDecoder::on_coverage(ByteReader record) {
  const auto message = record.read<CoverageMessage>();
  require_possible(message.launches >= 0 && message.method <= CheckMethod::kLast);
  decltype(coverage_)::key_type key{record.rest(), message.method};
  if (coverage_.size() >= kKernelLimit && coverage_.count(key) == 0) key.first = "(other)";
  add_to(coverage_[key], message.launches);
}

void CheckDecoder::say_once(std::string_view text, bool withholds_verdict) {
  // Notes must not crowd out a reason for no verdict.
  if (said_.size() >= (withholds_verdict ? 2 : 1) * kLineLimit) return;
  const NameId id = text_id(std::string(text));
  if (said_.insert(id).second) sender_.recording.add(Unchecked{now_ns(), id, withholds_verdict});
}

void CheckDecoder::on_unchecked(ByteReader record) {
  const bool withholds_verdict = record.read<UncheckedMessage>().withholds_verdict != 0;
  say_once(record.rest(), withholds_verdict);
}

void CheckDecoder::on_error(ByteReader record) {
  MemoryError error = record.read<MemoryError>();
  const std::string kernel(record.take(error.kernel_bytes));
  require_possible(error.kind <= FaultKind::kLast && error.found_by <= FoundBy::kLast &&
                   error.allocation.memory <= Memory::kLast && error.is_possible() &&
                   std::max(error.access, error.other_access) <= AccessKind::kLast &&
                   error.barrier <= BarrierFault::kLast);
  if ((error.flags & MemoryError::kFatal) != 0) totals_.gpu_stopped = 1;
  if (error.count == 0) return;
  // An instruction is one fault wherever it was launched from.
  const decltype(places_)::key_type key{
      error.kind,
      error.device_stack,
      error.device_stack != 0 ? error.other_stack : error.host_stack,
      error.allocation.stack,
      static_cast<int64_t>(error.address - error.allocation.address) < 0,
      kernel};
  if (const auto known = places_.find(key); known != places_.end()) {
    MemoryError& first = errors_[known->second];
    first.count = std::min(first.count + error.count, MemoryError::kCountLimit);
    first.flags |= error.flags & MemoryError::kAtLeast;
    return;
  }
  if (errors_.size() == kErrorLimit)
    return say_once(
        fmt::format("igt keeps only the first {} different faults of a process", kErrorLimit),
        true);
  places_[key] = errors_.size();
  if (!sender_.is_plausible(error.start_ns)) error.start_ns = sender_.time_ns;
  error.process = sender_.process;
  error.kernel = text_id(readable_name(kernel));
  error.call = error.instruction_function = error.gpu_error = error.assertion =
      error.other_suspects = 0;
  error.traps = 0;
  error.variable = sender_.name(error.variable);
  error.ptx_line = sender_.stacks.ptx_line_of(error.device_stack);
  error.found_by == FoundBy::kHardware ? describe_stop(error, record.rest())
                                       : describe(error, record.rest());
  for (FrameId* stack :
       {&error.host_stack, &error.allocation.stack, &error.allocation.freed_by, &error.other_stack})
    *stack = stack_of(*stack);
  errors_.push_back(error);
}

void CheckDecoder::describe(MemoryError& error, std::string_view text) {
  // The program may have called the runtime, which then called the function that was hooked.
  const std::string outer = text.empty() ? "" : sender_.stacks.resolve(error.host_stack).call;
  error.call = text_id(outer.empty() ? std::string(text) : outer);
  if (const auto instruction = sender_.stacks.instruction_of(error.device_stack)) {
    error.instruction_function = text_id(instruction->first);
    error.instruction_offset = instruction->second;
    error.flags |= MemoryError::kHasInstruction;
  }
  error.device_stack = stack_of(error.device_stack);
}

void CheckDecoder::describe_stop(MemoryError& error, std::string_view text) {
  std::vector<std::string> lines = split(text, '\n');
  lines.resize(std::clamp<size_t>(lines.size(), 2, kLineLimit));
  Stack place = sender_.stacks.resolve(error.device_stack), candidates;
  error.gpu_error = text_id(lines[0]);
  error.assertion = text_id(read_assertion(lines[1], error, place));
  std::vector<std::string> suspects;
  std::transform(lines.begin() + 2, lines.end(), std::back_inserter(suspects),
                 [](const std::string& symbol) { return readable_name(symbol); });
  error.other_suspects = text_id(join(suspects, "\n"));
  if (error.kind == FaultKind::kTrap) {
    const auto traps = sender_.stacks.each_instruction_of(error.device_stack);
    const auto is_like_first = [&](const std::vector<SourceFrame>& frames) {
      return std::equal(frames.begin(), frames.end(), traps[0].begin(), traps[0].end(),
                        [](const SourceFrame& a, const SourceFrame& b) {
                          return a.line == b.line && a.file == b.file;
                        });
    };
    const bool is_known = !traps.empty() && std::all_of(traps.begin(), traps.end(), is_like_first);
    place = is_known ? Stack{"", traps[0]} : Stack();
    for (const auto& frames : traps) {
      if (!is_known && !frames.empty()) candidates.frames.push_back(frames.back());
    }
  }
  error.device_stack = store_stack(sender_.recording, place);
  error.traps = store_stack(sender_.recording, candidates);
}

int64_t CheckDecoder::finish(int64_t end_ns) {
  Recording& recording = sender_.recording;
  end_ns = std::max(end_ns, last_ns_ + 1);
  for (const MemoryError& error : errors_) recording.add(error);
  for (const auto& [key, launches] : coverage_) {
    std::vector<std::string> texts = split(key.first, '\0');
    texts.resize(2);
    recording.add(KernelCoverage{end_ns, launches, sender_.process,
                                 text_id(readable_name(texts[0])), text_id(texts[1]), key.second});
  }
  // The sites of leaks and failures come first, in case the recording runs out of frames.
  for (const bool is_needed : {true, false}) {
    for (const auto& [site, unfreed] : sites_) {
      if ((unfreed > 0) == is_needed && (is_needed || recording.has_spare_frames()))
        recording.add(AllocationSite{end_ns, sender_.process, site, stack_of(site)});
    }
  }
  totals_.start_ns = end_ns;
  totals_.process = sender_.process;
  recording.add(totals_);
  return end_ns;
}

}  // namespace igt
