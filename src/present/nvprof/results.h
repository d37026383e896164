// The parts of nvprof's output.
#pragma once

#include "present/nvprof/sheet.h"
#include "trace/trace.h"

namespace igt::nvprof {

// The events of one process, or of all, as the options choose and name them.
struct Part {
  Trace& trace;
  const Choices& options;
  const Sink& sink;
  std::string mark;       // "==4242=="
  ProcessId process = 0;  // 0: all

  bool has(const Work& work) const;
  bool has(const Call& call) const;
  bool has(const Range& range) const { return process == 0 || range.process == process; }
  bool has_device(uint32_t id) const;

  std::string name_of(uint32_t id) const;
  std::string device_text(uint32_t id) const;  // "NVIDIA H200 (0)"

  void say(const std::string& text) const;
};

void print_summaries(const Part& part);
void print_traces(const Part& part);
void print_metrics(const Part& part);
void print_metric_list(const Sink& sink);

}  // namespace igt::nvprof
