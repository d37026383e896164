#pragma once

#include "format/mem_findings.h"
#include "record/watcher.h"
#include "stacks/host_symbols.h"

namespace igt {

// Follows a program under igt mem, and gathers what the checkers in its processes find.
class MemRecorder final : public Watcher {
 public:
  using Watcher::Watcher;

  // Follows a started program to its end, and returns its status.
  int record(Program& program, const CollectSettings& settings, int64_t start_ns);

  MemFindings& findings() { return findings_; }

 private:
  std::unique_ptr<RingSink> make_sink(Process process) override;
  void note(const std::string& warning) override;
  void count(Counter counter, int64_t amount) override;

  MemFindings findings_;
  HostSymbols symbols_;
  int64_t start_ns_ = 0;
};

}  // namespace igt
