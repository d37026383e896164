#include "record/mem/mem_sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/demangle.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kLineLimit = 100;
constexpr size_t kErrorLimit = 10'000;
constexpr size_t kFailureLimit = 100;
constexpr size_t kHoldersKept = 10;
constexpr int64_t kCountLimit = int64_t{1} << 40;

void require(bool condition) {
  if (!condition) throw Error("impossible record");
}

// "FILE:LINE: FUNCTION: block: [0,0,0], thread: [0,0,0] Assertion `…` failed."
void read_assertion(const std::string& text, MemError& error) {
  constexpr std::string_view kBlock = ": block: [", kOpening = "] Assertion `";
  const size_t block = text.find(kBlock), opening = text.find(kOpening, block);
  if (opening == std::string::npos) return;
  const size_t start = opening + kOpening.size();
  error.assertion = text.substr(start, text.rfind("` failed") - start);
  const std::string place = text.substr(0, block);
  const size_t function = std::min(place.find(": "), place.size());
  const size_t line = place.rfind(':', function - 1);
  if (line != std::string::npos && line < function) {
    SourceFrame& frame = error.device.frames.emplace_back();
    frame.function = place.substr(std::min(function + 2, place.size()));
    frame.file = place.substr(0, line);
    frame.line = static_cast<uint32_t>(std::strtoul(&place[line + 1], nullptr, 10));
  }
  const char* digits = &text[block];
  for (auto* index : {&error.first.block, &error.first.thread}) {
    for (uint32_t& each : *index) {
      char* end = nullptr;
      each = static_cast<uint32_t>(
          std::strtoul(digits + std::strcspn(digits, "0123456789"), &end, 10));
      digits = end;
    }
  }
  error.first.flags |= FaultMessage::kHasThread;
}

}  // namespace

void add_once(std::vector<std::string>& lines, std::string line) {
  if (lines.size() < kLineLimit && std::count(lines.begin(), lines.end(), line) == 0) {
    lines.push_back(std::move(line));
  }
}

MemSink::MemSink(MemFindings& findings, HostSymbols& symbols, Process process, int64_t start_ns)
    : findings_(findings), process_(std::move(process)), start_ns_(start_ns), stacks_(symbols) {
  ++findings_.processes;
}

void MemSink::on_message(Message type, std::string_view record) {
  try {
    dispatch(type, ByteReader(record));
  } catch (const Error&) {
    count(Counter::kBadRecords, 1);
  }
}

void MemSink::count(Counter counter, int64_t amount) {
  if (amount > 0) findings_.losses[counter] += std::min(amount, kCountLimit);
}

void MemSink::dispatch(Message type, ByteReader record) {
  switch (type) {
    case Message::kCode: return stacks_.on_code(record);
    case Message::kImage: return stacks_.on_image(record);
    case Message::kStack: return stacks_.on_stack(record);
    case Message::kFault: return on_fault(record);
    case Message::kRefusal: return on_refusal(record);
    case Message::kAllocation: {
      const auto message = record.read<AllocationMessage>();
      require(message.time_ns >= 0);
      ledger_.add(message);
      findings_.allocations += message.count;
      used_gpu_ = true;
      return;
    }
    case Message::kRelease: {
      const auto message = record.read<ReleaseMessage>();
      findings_.frees += message.how == ReleaseMessage::kFreed ? 1 : 0;
      return ledger_.release(message);
    }
    case Message::kActivity: {
      const auto message = record.read<ActivityMessage>();
      findings_.launches_checked += std::clamp<int64_t>(message.checked, 0, kCountLimit);
      findings_.launches_passed_over += std::clamp<int64_t>(message.passed_over, 0, kCountLimit);
      findings_.launches_unchecked += std::clamp<int64_t>(message.unchecked, 0, kCountLimit);
      used_gpu_ = true;
      return;
    }
    case Message::kName: {
      const uint32_t id = record.read<NameMessage>().id;
      require(id < NameMessage::kIdLimit);
      names_[id] = record.rest().substr(0, kDeviceTextLimit);
      return;
    }
    case Message::kFact: {
      const std::string key(record.take(record.read<FactMessage>().key_bytes));
      require(findings_.facts.size() < kLineLimit);
      findings_.facts[key] = record.rest();
      return;
    }
    case Message::kUnchecked: {
      const bool withholds = record.read<UncheckedMessage>().withholds_verdict != 0;
      return add_once(withholds ? findings_.doubts : findings_.unchecked,
                      std::string(record.rest()));
    }
    case Message::kNote:
      record.read<NoteMessage>();
      return add_once(findings_.warnings, std::string(record.rest()));
    default: require(false);
  }
}

void MemSink::on_fault(ByteReader record) {
  const auto fault = record.read<FaultMessage>();
  const std::string kernel(record.take(fault.kernel_bytes));
  require(fault.kind <= FaultKind::kLast && fault.found_by <= FoundBy::kLast &&
          fault.allocation.memory <= Memory::kLast && fault.count >= 0 &&
          fault.count < kCountLimit);
  gpu_stopped_ |= (fault.flags & FaultMessage::kFatal) != 0;
  if (fault.count == 0) return;
  // An instruction is one fault wherever it was launched from.
  const auto key =
      std::tuple(fault.kind, fault.device_stack, fault.device_stack != 0 ? 0 : fault.host_stack,
                 fault.allocation.stack,
                 static_cast<int64_t>(fault.address - fault.allocation.address) < 0, kernel);
  if (const auto known = errors_.find(key); known != errors_.end()) {
    FaultMessage& first = findings_.errors[known->second].first;
    first.count += fault.count;
    first.flags |= fault.flags & FaultMessage::kAtLeast;
    return;
  }
  if (findings_.errors.size() == kErrorLimit) {
    return add_once(findings_.doubts,
                    fmt::format("igt keeps only the first {} different faults", kErrorLimit));
  }
  errors_[key] = findings_.errors.size();
  MemError& error = findings_.errors.emplace_back();
  error.first = fault;
  error.kernel = readable_name(kernel);
  error.pid = process_.pid;
  error.host = stacks_.resolve(fault.host_stack);
  error.device = stacks_.resolve(fault.device_stack);
  error.allocated = stacks_.resolve(fault.allocation.stack);
  error.freed = stacks_.resolve(fault.allocation.freed_by);
  if (fault.found_by == FoundBy::kHardware) return read_stop(record.rest(), error);
  error.call = record.rest().empty() || error.host.call.empty() ? record.rest() : error.host.call;
  if (const auto instruction = stacks_.instruction_of(fault.device_stack)) {
    std::tie(error.instruction_function, error.instruction_offset) = *instruction;
  }
}

void MemSink::read_stop(std::string_view text, MemError& error) {
  std::vector<std::string> lines = split(text, '\n');
  lines.resize(std::clamp<size_t>(lines.size(), 2, kLineLimit));
  error.gpu_error = lines[0];
  read_assertion(lines[1], error);
  std::transform(lines.begin() + 2, lines.end(), std::back_inserter(error.other_suspects),
                 [](const std::string& symbol) { return readable_name(symbol); });
  if (error.first.kind != FaultKind::kTrap) return;
  const auto traps = stacks_.each_instruction_of(error.first.device_stack);
  const auto is_like_first = [&](const std::vector<SourceFrame>& frames) {
    return std::equal(frames.begin(), frames.end(), traps[0].begin(), traps[0].end(),
                      [](const SourceFrame& a, const SourceFrame& b) {
                        return a.line == b.line && a.file == b.file;
                      });
  };
  error.device = {};
  if (!traps.empty() && std::all_of(traps.begin(), traps.end(), is_like_first)) {
    error.device.frames = traps[0];
    return;
  }
  for (const auto& frames : traps) {
    if (!frames.empty()) error.traps.frames.push_back(frames.back());
  }
}

void MemSink::on_refusal(ByteReader record) {
  const auto refusal = record.read<RefusalMessage>();
  if (const auto known = failures_.find(refusal.stack); known != failures_.end()) {
    ++findings_.failures[known->second].count;
  } else if (findings_.failures.size() < kFailureLimit) {
    failures_[refusal.stack] = findings_.failures.size();
    const auto bytes = static_cast<int64_t>(std::min<uint64_t>(refusal.bytes, INT64_MAX));
    findings_.failures.push_back({bytes, 1, std::string(record.rest()),
                                  stacks_.resolve(refusal.stack),
                                  snapshot_of(ledger_.now(refusal.device))});
  }
}

Holding MemSink::holding_of(const Ledger::Held& held) {
  return {held.memory, held.bytes, held.count, stacks_.resolve(held.stack), held.is_pool};
}

Snapshot MemSink::snapshot_of(const Ledger::Usage& usage) {
  Snapshot snapshot{names_[usage.device],
                    process_.pid,
                    usage.bytes,
                    std::max<int64_t>(usage.time_ns - start_ns_, 0),
                    {}};
  for (size_t i = 0; i < std::min(usage.holders.size(), kHoldersKept); ++i) {
    snapshot.holders.push_back(holding_of(usage.holders[i]));
  }
  return snapshot;
}

void MemSink::finish(Ending ending, int64_t ended_ns) {
  for (const Ledger::Usage& peak : ledger_.peaks()) findings_.peaks.push_back(snapshot_of(peak));
  const auto left = ledger_.left();
  if (ended_ns == 0 && (used_gpu_ || ending == Ending::kSurvived))
    count(Counter::kUnfinishedProcesses, 1);
  if (ending == Ending::kClean && !gpu_stopped_) {
    for (const Ledger::Held& held : left) findings_.left.push_back(holding_of(held));
  } else if (!left.empty()) {
    findings_.leaks_known = false;
    add_once(findings_.unchecked,
             fmt::format("Leaks of process {}: {} before it could free its memory", process_.pid,
                         gpu_stopped_                  ? "the GPU stopped"
                         : ending == Ending::kSurvived ? "the check ended"
                                                       : "it crashed or was killed"));
  }
}

}  // namespace igt
