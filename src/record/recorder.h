#pragma once

#include <functional>
#include <optional>

#include "base/clock.h"
#include "record/descendants.h"
#include "record/listener.h"
#include "record/program.h"
#include "record/streams.h"

namespace igt {

struct RecorderOptions {
  CollectSettings collect;
  int64_t delay_ns = 0;
  std::optional<int64_t> duration_ns;
  bool wait_for_all = false;
};

// Follows a program while it runs: hands out rings, drains them and relays signals.
class Recorder {
 public:
  // Gives the summary so far, in the format that a file name's extension asks for.
  using Exporter = std::function<std::string(const std::string& extension)>;

  Recorder(Recording& recording, Signals& signals, const RecorderOptions& options,
           Exporter exporter);

  std::string session() const { return listener_.session(); }

  // Call before making each run's Program.
  void prepare() { descendants_.emplace(); }

  // Records a started program to its end, and returns its exit status.
  int record(Program& program, uint16_t run, int64_t start_ns);

  bool left_survivors() const { return left_survivors_; }

 private:
  void step(pid_t program);
  Fd answer(pid_t pid, const Request& request);
  void flush();
  void wait_for_descendants(Program& program);
  void name_the_unrecorded();

  Recording& recording_;
  Signals& signals_;
  RecorderOptions options_;
  Exporter exporter_;
  Listener listener_;
  Streams streams_;
  std::optional<Descendants> descendants_;
  Period flush_period_{kFlushIntervalNs};
  bool busy_ = false;
  bool left_survivors_ = false;
};

}  // namespace igt
