#pragma once

#include <functional>
#include <optional>

#include "format/collect_settings.h"
#include "model/counters/counter_hub.h"
#include "model/device_registry.h"
#include "model/kernel_builds.h"
#include "record/attach/attachee.h"
#include "record/sampling/host_sampler.h"
#include "record/watcher.h"

namespace igt {

struct RecorderOptions {
  CollectSettings collect;
  CounterOptions counters;
  int64_t delay_ns = 0;
  std::optional<int64_t> duration_ns;
  bool wait_for_all = false;
  bool starts_paused = false;
  std::optional<Sampling> sampling;  // of the host
};

// Turns what the processes of a program send into a recording.
class Recorder final : public Watcher {
 public:
  // Gives the summary so far, in the format that a file name's extension asks for. With none, the
  // program cannot ask for it.
  using Exporter = std::function<std::string(const std::string& extension)>;

  Recorder(Recording& recording, Signals& signals, const RecorderOptions& options,
           Exporter exporter);

  // Records a started program to its end, and returns its exit status.
  int record(Program& program, uint16_t run, int64_t start_ns);

  // Gets the collector into a process that is running already. Throws where it cannot.
  void enter(Attachee& target, const std::string& cupti);

  // Then records it, for the duration or until a signal or its end. `on_start` is called once its
  // work is being recorded.
  void record(const Attachee& target, const std::function<void()>& on_start);

  // Both have the processes hand over what they hold, which has_answers() tells the end of.
  void set_paused(bool paused);
  void ask_for_records() { rings().ask(is_paused()); }
  bool has_answers() const { return rings().all_answered(); }
  bool is_paused() const { return paused_since_ns_.has_value(); }
  std::optional<int64_t> paused_since_ns() const { return paused_since_ns_; }

  // Puts all that has arrived into the recording.
  void catch_up();

  std::vector<OpenRange> open_ranges() const;

  // Pids by ids, of those that are being recorded.
  std::map<uint32_t, pid_t> processes() const;

  // By that process's own id for it. Empty where either is not known.
  std::vector<SourceFrame> stack_of(pid_t pid, uint32_t id);

  // Under application replay: the pass that the next run reads.
  void set_pass(uint32_t pass) { options_.collect.counters.pass = pass; }

  // Call once the runs that belong together have ended.
  void finish_counters();
  const CounterHub& counters() const { return counters_; }
  DeviceRegistry& devices() { return devices_; }

  // Called a few times a second while a program runs.
  std::function<void()> on_tick;
  std::function<void()> on_step;  // and this about a hundred times

 private:
  std::unique_ptr<RingSink> make_sink(Process process) override;
  void note(const std::string& warning) override { recording_.note(warning); }
  void count(LossStat loss, int64_t amount) override { recording_.count(loss, amount); }
  void after_step() override;
  void tick() override;
  Fd export_file(const std::string& extension) override;
  void flush(bool hurry);
  bool follow_target(const Attachee& target, const std::function<bool()>& done, int64_t timeout_ns);
  void end_pause(int64_t time_ns);
  void end_run(Run row, int64_t time_ns);

  Recording& recording_;
  Signals& signals_;
  RecorderOptions options_;
  Exporter exporter_;
  CounterHub counters_;
  DeviceRegistry devices_;
  KernelBuilds builds_{recording_};
  FrameIds frames_{recording_};
  std::optional<HostSampler> sampler_;
  std::optional<int64_t> paused_since_ns_;
};

}  // namespace igt
