#pragma once

#include "collect/check/cuda/faults/fault_layout.h"
#include "collect/check/cuda/launches.h"

namespace igt::mem {

// Where a fault's `launch` and `pc` are, which only its check knows.
class FaultPlaces {
 public:
  struct Source {
    Launch launch;
    bool has_unnamed_data = true;         // such as string literals, whose addresses igt lacks
    bool may_use_drivers_memory = false;  // unknown to igt, as to launch kernels or meet the grid
    bool has_known_shared = true;
  };

  struct Variable {
    std::string name;
    uint32_t bytes;  // 0 where the launch gives them
  };

  virtual ~FaultPlaces() = default;
  virtual std::optional<Variable> variable_at(uint64_t /*pc*/) { return std::nullopt; }
  virtual std::optional<Source> source_of(uint32_t launch, uint64_t pc) = 0;
  virtual uint32_t stack_at(uint32_t launch, uint64_t pc, const CallRecord* calls) = 0;
};

// Some systems let kernels use any memory of the process.
bool host_can_read(uint64_t address);
std::optional<Range> drivers_range_at(uint64_t address);

// Turns what the kernels of one context have written into reports. For one thread at a time.
class FaultReader {
 public:
  FaultReader(Checker& checker, FaultPlaces& places) : checker_(checker), places_(places) {}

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
  Verdict judge_global(const DeviceFault& fault, const FaultPlaces::Source& source,
                       bool may_ask_driver, MemoryError& message);
  bool describe_bounds(const DeviceFault& fault, FaultPlaces::Source& source, bool may_ask_driver,
                       Finding& finding);
  bool describe_order(const DeviceFault& fault, Tick tick, MemoryError& message);
  AllocationFacts allocation_with_bounds(const DeviceFault& fault, Tick tick);

  Checker& checker_;
  FaultPlaces& places_;
  std::vector<Finding> findings_;  // by slot
  uint32_t read_to_ = 0;
  // Accesses to memory that neither igt nor the driver knows. They are faults if the GPU stops.
  std::vector<Finding> doubts_;
  bool finished_ = false;
};

}  // namespace igt::mem
