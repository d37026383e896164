#pragma once

#include <optional>
#include <set>

#include "base/clock.h"
#include "format/collect_settings.h"
#include "format/requests.h"
#include "record/listener.h"
#include "record/program/descendants.h"
#include "record/program/program.h"
#include "record/program/timeout.h"
#include "record/rings.h"

namespace igt {

// Follows a program while it runs: hands out rings, drains them and relays signals. What the
// messages mean is for the tool that derives from it.
class Watcher {
 public:
  Watcher(Signals& signals, bool wait_for_all);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  virtual ~Watcher() = default;

  std::string session() const { return listener_.session(); }

  // Call before making each run's Program.
  void prepare() { descendants_.emplace(); }

  // For the run that follows.
  void end_at(int64_t deadline_ns) { timeout_ = Timeout(deadline_ns); }
  bool has_timed_out() const { return timeout_.has_struck(); }

  bool left_survivors() const { return left_survivors_; }

 protected:
  struct Ended {
    int status;
    int64_t time_ns;
  };

  // Follows a started program to its end.
  Ended follow(Program& program, const CollectSettings& settings);

  // For a process that is not igt's child. Returns whether it was done in time.
  bool follow_until(const CollectSettings& settings, const std::function<bool()>& done,
                    int64_t timeout_ns);

  virtual std::unique_ptr<RingSink> make_sink(Process process) = 0;
  virtual void note(const std::string& warning) = 0;
  virtual void count(LossStat loss, int64_t amount) = 0;

  // After each round of messages.
  virtual void after_step() {}

  // A few times a second.
  virtual void tick() {}

  // For igt_prof_export. None refuses it.
  virtual Fd export_file(const std::string& /*extension*/) { return {}; }

  Rings& rings() { return rings_; }
  const Rings& rings() const { return rings_; }

 private:
  void step(pid_t program);
  Fd answer(pid_t pid, const Request& request);
  void serve();
  void wait_for_descendants(Program& program);
  void count_the_unseen(const std::vector<pid_t>& running, const std::vector<pid_t>& active);
  void name_the_unrecorded();

  Signals& signals_;
  const bool wait_for_all_;
  CollectSettings settings_;
  Listener listener_;
  Rings rings_;
  std::optional<Descendants> descendants_;
  Timeout timeout_;
  std::set<pid_t> taken_;                    // by another tool
  std::map<pid_t, std::string> past_layer_;  // the programs whose OpenCL igt does not see
  Period tick_period_{kFlushIntervalNs};
  bool busy_ = false;
  bool left_survivors_ = false;
};

}  // namespace igt
