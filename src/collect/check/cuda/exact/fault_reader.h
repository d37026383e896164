#pragma once

#include "collect/check/cuda/exact/modules.h"

namespace igt::mem {

// Turns what the patches of one context have written into reports. For one thread at a time.
class FaultReader {
 public:
  FaultReader(Checker& checker, Launches& launches, Modules& modules)
      : checker_(checker), launches_(launches), modules_(modules) {}

  // Each returns whether it reported a new fault. In a callback, the driver may not be asked.
  bool read(const Mailbox& mailbox, bool may_ask_driver);
  bool report_doubts();
  void drop_doubts();

  // At the end: what kernels have allocated and not freed, and what stayed in doubt.
  void finish(const Mailbox& mailbox);

 private:
  enum class Verdict { kNoFault, kDoubtful, kFault };
  struct Finding {
    uint32_t sequence = 0, counted = 0;
    Verdict verdict = Verdict::kNoFault;
    MemoryError message;
    std::string kernel;
    Tick tick = 0;
  };

  Finding judge(const DeviceFault& fault, bool may_ask_driver);
  Verdict judge_global(const DeviceFault& fault, const Launch& launch, bool may_ask_driver,
                       MemoryError& message);
  uint32_t stack_at(uint32_t launch, uint64_t pc, const CallRecord* calls);

  Checker& checker_;
  Launches& launches_;
  Modules& modules_;
  std::vector<Finding> findings_;  // by slot
  uint32_t read_to_ = 0;
  // Accesses to memory that neither igt nor the driver knows. They are faults if the GPU stops.
  std::vector<Finding> doubts_;
  bool finished_ = false;
};

}  // namespace igt::mem
