#pragma once

#include "tools/prof/debug/held_threads.h"
#include "tools/prof/debug/input.h"
#include "tools/prof/debug/launch_profile.h"

namespace igt::debug {

// Carries out commands, and decides which threads stay stopped. It never waits for the program or
// the user, so the recorder goes on meanwhile.
class Controller {
 public:
  Controller(StopServer& server, Recording& recording, Recorder& recorder, Input& input,
             Transcript& transcript, pid_t program);

  // Does all that can be done now, and then waits for up to `patience_ms` for more to do.
  void advance(int patience_ms);

  void on_ctrl_c();
  void let_run_on();
  void on_program_end(int status);

  // Before the start, commands are taken until one of these.
  bool wants_start() const { return phase_ == Phase::kStarted; }
  bool has_quit() const { return state_ == State::kOver; }

  const std::vector<std::string>& warnings() const { return never_hit_; }

 private:
  using Held = HeldThreads::Held;
  enum class Phase { kUnstarted, kStarted, kEnded };
  enum class State { kAsking, kWaiting, kProfiling, kOver };

  // What a thread was let go for.
  struct Goal {
    Verb verb;  // step, finish or profile
    int64_t steps = 0;
  };

  bool do_next();
  void take(StoppedThread thread);
  bool show_next_stop();
  void show(Held& held);
  bool end_profile_if_due();
  void end_profile(const Answer& answer);
  bool take_command();

  void execute(const Command& command);
  void go_on(const Command& command);
  void pursue(Held& held, Goal goal);
  void profile(const Command& command);
  void inform(Topic topic);
  void kill_program(int signal);
  void stop_anywhere(std::optional<Goal> goal);
  Held& current();

  StopServer& server_;
  Recording& recording_;
  Recorder& recorder_;
  Input& input_;
  Transcript& transcript_;
  const pid_t program_;
  Breakpoints breakpoints_{server_.board()};
  HeldThreads threads_{recorder_};

  Phase phase_ = Phase::kUnstarted;
  State state_ = State::kAsking;
  std::map<int64_t, Goal> goals_;     // by thread
  std::optional<Goal> anyones_goal_;  // for the next thread that makes a call; no steps for Ctrl-C
  int64_t awaited_ = 0, awaited_until_ns_ = 0;  // other threads' stops are not shown until then
  std::optional<LaunchProfile> profile_;
  pid_t profiled_pid_ = 0;
  std::string repeated_;  // by an empty line
  std::vector<std::string> never_hit_;
};

}  // namespace igt::debug
