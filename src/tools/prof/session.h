#pragma once

#include <list>

#include "analysis/summarizer.h"
#include "record/disk_writer.h"
#include "record/power/power_recorder.h"
#include "tools/common/program_options.h"
#include "tools/common/progress.h"
#include "tools/prof/options.h"
#include "tools/prof/trace_copy.h"

namespace igt {

// One 'igt prof': runs the program, saves the trace and prints the summary.
class Session {
 public:
  explicit Session(const ProfOptions& options);

  // Returns igt's exit status.
  int run();

 private:
  struct SavedTrace {
    SavedTrace(std::string name, Fd file) : path(std::move(name)), writer(std::move(file)) {}
    std::string path;
    DiskWriter writer;
  };

  void state_facts();
  void find_power_sensors();
  int run_once(uint16_t run);
  int run_again(uint16_t run);
  int run_repeats(int status);
  int run_other_passes(int status);
  bool meets_requirement(const Summary& summary) const;
  bool needs_trace() const;
  void open_outputs(pid_t pid);
  void start_saving();
  bool finish_saving();
  std::optional<Trace> reopen_trace();
  int write_report(bool saved, bool ended_well);
  std::string export_summary(const std::string& extension) const;

  const ProfOptions& options_;
  Signals signals_;
  Injection injection_;
  Recording recording_;
  Summarizer summarizer_;
  Recorder recorder_;
  std::optional<PowerRecorder> power_;
  Command command_;
  const off_t input_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  Progress progress_{options_.output.quiet};
  std::string pass_text_;  // for the progress line
  std::optional<Outputs> outputs_;
  std::list<SavedTrace> traces_;
  std::optional<TraceCopy> copy_;
  std::optional<Side> baseline_;
};

}  // namespace igt
