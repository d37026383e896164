// The workload's side of bench/turns.py.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <fstream>
#include <string>

inline int64_t monotonic_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// `run(count)` does that many operations and waits for the last.
template <class Run>
void take_turns(const std::string& folder, Run run, int64_t warm_up = 20'000) {
  int64_t total = warm_up;
  run(total);
  std::ifstream asks(folder + "/asks");
  std::ofstream answers(folder + "/answers");
  answers << getpid() << std::endl;
  for (int64_t count = 0; asks >> count && count > 0; total += count) {
    const int64_t start_ns = monotonic_ns();
    run(count);
    answers << monotonic_ns() - start_ns << std::endl;
  }
  answers << total << ' ' << monotonic_ns() << std::endl;
}
