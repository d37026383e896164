#pragma once

#include <functional>
#include <optional>

#include "record/counters/counter_hub.h"
#include "record/device_registry.h"
#include "record/watcher.h"

namespace igt {

struct RecorderOptions {
  CollectSettings collect;
  CounterOptions counters;
  int64_t delay_ns = 0;
  std::optional<int64_t> duration_ns;
  bool wait_for_all = false;
};

// Turns what the processes of a program send into a recording.
class Recorder final : public Watcher {
 public:
  // Gives the summary so far, in the format that a file name's extension asks for.
  using Exporter = std::function<std::string(const std::string& extension)>;

  Recorder(Recording& recording, Signals& signals, const RecorderOptions& options,
           Exporter exporter);

  // Records a started program to its end, and returns its exit status.
  int record(Program& program, uint16_t run, int64_t start_ns);

  // Under application replay: the pass that the next run reads.
  void set_pass(uint32_t pass) { options_.collect.counters.pass = pass; }

  // Call once the runs that belong together have ended.
  void finish_counters();
  const CounterHub& counters() const { return counters_; }
  DeviceRegistry& devices() { return devices_; }

  // Called a few times a second while a program runs.
  std::function<void()> on_tick;

 private:
  std::unique_ptr<RingSink> make_sink(Process process) override;
  void note(const std::string& warning) override { recording_.note(warning); }
  void count(Counter counter, int64_t amount) override { recording_.count(counter, amount); }
  void tick() override;
  Fd export_file(const std::string& extension) override;
  void flush(bool hurry);

  Recording& recording_;
  RecorderOptions options_;
  Exporter exporter_;
  CounterHub counters_;
  DeviceRegistry devices_;
};

}  // namespace igt
