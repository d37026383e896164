#include "collect/check/cuda/guard/dump_reader.h"

#include "base/bytes.h"
#include "collect/check/blame.h"
#include "gpu/binary/memory_instruction.h"

namespace igt::mem {
namespace {

// The kernel's parameters that the instruction's address was computed from, or else all of them.
std::vector<uint64_t> suspects_of(const DumpedException& exception,
                                  const std::optional<MemoryInstruction>& instruction,
                                  const Launch& launch) {
  std::vector<uint64_t> named, all;
  const auto add = [&](uint32_t place, uint64_t word) {
    all.push_back(word);
    if (instruction && instruction->address_from.count(exception.parameters_offset + place) > 0)
      named.push_back(word);
  };
  ByteReader dumped(exception.parameters);
  for (uint32_t place = 0; dumped.rest().size() >= 8; place += 8)
    add(place, dumped.read<uint64_t>());
  for (size_t i = 0; exception.parameters.empty() && i < launch.arguments.size(); ++i)
    add(launch.places[i], launch.arguments[i]);
  return !named.empty() ? named : all;
}

uint32_t device_stack_of(const DumpedException& exception, Stacks& stacks) {
  if (!exception.offset) return 0;
  const uint32_t code =
      stacks.code_id(CodeMessage::kDevice, exception.kernel, stacks.send_image(exception.image));
  std::vector<RawFrame> frames{{code, 0, *exception.offset}};
  for (const uint64_t offset : exception.call_offsets) frames.push_back({code, 0, offset});
  return stacks.stack_id(frames);
}

}  // namespace

CUresult report_exception(const DumpedException& exception, Checker& checker, Launches& launches) {
  if (exception.cause == DumpedException::kAssert) return CUDA_ERROR_ASSERT;
  if (exception.cause == DumpedException::kOther) return CUDA_ERROR_LAUNCH_FAILED;
  std::optional<Launch> launch = launches.latest(exception.kernel);
  if (!launch) launch = launches.latest("");  // a graph
  if (!launch) launch.emplace();
  const auto instruction =
      exception.offset ? memory_instruction_at(exception.code, *exception.offset) : std::nullopt;
  MemoryError fault;
  fault.found_by = FoundBy::kGuardPage;
  fault.flags = MemoryError::kAtLeast;
  launch->site.describe(fault);
  fault.device_stack = device_stack_of(exception, checker.stacks);
  if (instruction) {
    fault.flags |= instruction->writes ? MemoryError::kWrites : MemoryError::kReads;
    fault.kind = instruction->writes ? FaultKind::kWrite : FaultKind::kRead;
    fault.bytes = instruction->bytes;
  }
  if (exception.block && exception.thread) {
    fault.flags |= MemoryError::kHasThread;
    fault.block = *exception.block;
    fault.thread = *exception.thread;
  }
  if (exception.cause != DumpedException::kSharedOutside) {
    fault.allocation =
        allocation_meant(*checker.registry(), suspects_of(exception, instruction, *launch),
                         launch->tick != 0 ? launch->tick : kNow);
  }
  if (fault.allocation.freed != 0) fault.kind = FaultKind::kUseAfterFree;
  const bool misaligned = exception.cause == DumpedException::kMisaligned;
  if (misaligned) fault.kind = FaultKind::kMisaligned;
  checker.report(fault, exception.kernel.empty() ? launch->symbol() : exception.kernel);
  return misaligned ? CUDA_ERROR_MISALIGNED_ADDRESS : CUDA_ERROR_ILLEGAL_ADDRESS;
}

}  // namespace igt::mem
