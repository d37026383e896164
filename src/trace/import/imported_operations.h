#pragma once

#include "model/operation_ids.h"

namespace igt {

// Follows the operators and modules of a torch.profiler trace, as their ranges open.
class ImportedOperations {
 public:
  // Flags for ranges that are being added. They are not stored, and neither is a range with the
  // second. One with both is an operator that the file has no event of its own for.
  static constexpr uint8_t kRecordedRange = 32, kModuleRange = 64;

  // Until it opens, such a range has this for its id. Autograd's number ties a backward function to
  // the operator that made it.
  static uint64_t details(NameId inputs, std::optional<int64_t> sequence) {
    return uint64_t{inputs} << 32 | (static_cast<uint32_t>(sequence.value_or(-1)) + 1);
  }

  explicit ImportedOperations(Recording& recording) : recording_(recording), ids_(recording) {}

  // Ranges and calls must come by their start.
  void open(const Range& range);
  void add_to(Call& call);

 private:
  struct Module {
    NameId model{}, path{};
  };
  struct Open {
    int64_t end_ns;
    NameId name, inputs;  // no name where it is no operator
    Phase phase;
    Module module;
    Launches launched;
    FrameId frame;  // made at the first launch
  };
  using Stack = std::vector<Open>;

  Stack* stack_at(ProcessId process, uint32_t thread, int64_t time_ns);
  Module inside(const Module& outer, NameId name);

  Recording& recording_;
  OperationIds ids_;
  std::unordered_map<uint64_t, Stack> threads_;
  std::unordered_map<uint32_t, RecordedRole> roles_;
  std::unordered_map<uint64_t, Module> by_sequence_;  // by process and number
};

}  // namespace igt
