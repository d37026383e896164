#pragma once

#include "format/mem_findings.h"
#include "record/mem/ledger.h"
#include "record/rings.h"
#include "record/stack_table.h"

namespace igt {

// Adds a line to a list of warnings or the like, unless it is there or the list is full.
void add_once(std::vector<std::string>& lines, std::string line);

// Turns what one process's checker sends into findings.
class MemSink final : public RingSink {
 public:
  MemSink(MemFindings& findings, HostSymbols& symbols, Process process, int64_t start_ns);

  void on_message(Message type, std::string_view record) override;
  void count(Counter counter, int64_t amount) override;
  void finish(Ending ending, int64_t ended_ns) override;

 private:
  void dispatch(Message type, ByteReader record);
  void on_fault(ByteReader record);
  void read_stop(std::string_view text, MemError& error);
  void on_refusal(ByteReader record);
  Holding holding_of(const Ledger::Held& held);
  Snapshot snapshot_of(const Ledger::Usage& usage);

  MemFindings& findings_;
  const Process process_;
  const int64_t start_ns_;
  StackTable stacks_;
  Ledger ledger_;
  std::unordered_map<uint32_t, std::string> names_;
  // Places in the lists of findings.
  std::map<std::tuple<FaultKind, uint32_t, uint32_t, uint32_t, bool, std::string>, size_t> errors_;
  std::map<uint32_t, size_t> failures_;
  bool used_gpu_ = false, gpu_stopped_ = false;
};

}  // namespace igt
