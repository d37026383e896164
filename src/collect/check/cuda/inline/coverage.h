#pragma once

#include "collect/check/cuda/launches.h"

namespace igt::mem {

// Counts the launches of each kernel by the check that they got.
class Coverage {
 public:
  struct Entry {
    std::string text;  // as in a CoverageMessage
    CheckMethod method;
    int64_t unsent = 0;
  };

  explicit Coverage(Checker& checker) : checker_(checker) {}

  // It lasts as long as this does.
  Entry& entry(const Kernel& kernel, CheckMethod method, const std::string& reason) {
    const std::string text = kernel.symbol.substr(0, kTextLimit / 2) + '\0' + reason;
    const std::lock_guard lock(mutex_);
    return entries_.try_emplace({text, method}, Entry{text, method}).first->second;
  }

  void count(Entry& entry) {
    const std::lock_guard lock(mutex_);
    if (entry.unsent++ == 0) changed_.push_back(&entry);
  }

  void send() {
    const std::lock_guard lock(mutex_);
    for (Entry* each : std::exchange(changed_, {})) {
      checker_.stream.ring.write(Message::kCoverage,
                                 CoverageMessage{std::exchange(each->unsent, 0), each->method},
                                 each->text);
    }
  }

 private:
  Checker& checker_;
  std::mutex mutex_;
  std::map<std::pair<std::string, CheckMethod>, Entry> entries_;
  std::vector<Entry*> changed_;
};

}  // namespace igt::mem
