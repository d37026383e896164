// The workload's side of bench/mem_cost.py: one process with several kernels. A count that it is
// asked for is a kernel's number times a million, plus how often to launch that.
#pragma once

#include "turns.h"

// `run(kernel, count)` launches it that often and waits for the last.
template <class Run>
void take_kernel_turns(const std::string& folder, Run run) {
  constexpr int64_t kStep = 1'000'000;
  take_turns(folder, [&](int64_t ask) { run(ask / kStep, ask % kStep); }, 1);
}
