#include "record/mem/mem_recorder.h"

#include "record/mem/mem_sink.h"

namespace igt {

int MemRecorder::record(Program& program, const CollectSettings& settings, int64_t start_ns) {
  start_ns_ = start_ns;
  return follow(program, settings).status;
}

std::unique_ptr<RingSink> MemRecorder::make_sink(Process process) {
  return std::make_unique<MemSink>(findings_, symbols_, std::move(process), start_ns_);
}

void MemRecorder::note(const std::string& warning) { add_once(findings_.warnings, warning); }

void MemRecorder::count(Counter counter, int64_t amount) { findings_.losses[counter] += amount; }

}  // namespace igt
