#include "tools/prof/debug/controller.h"

#include <fmt/core.h>

#include "base/strings.h"

namespace igt::debug {
namespace {

// A thread that steps may be waiting for one that is stopped.
constexpr int64_t kStepPatienceNs = 3 * kSecond;
constexpr int64_t kProfileSeconds = 30;
constexpr int64_t kLongestTurnNs = 50 * kMillisecond;

}  // namespace

Controller::Controller(StopServer& server, Recording& recording, Recorder& recorder, Input& input,
                       Transcript& transcript, pid_t program)
    : server_(server),
      recording_(recording),
      recorder_(recorder),
      input_(input),
      transcript_(transcript),
      program_(program) {
  recording.observe([this](const Rows& rows, uint16_t /*run*/) {
    if (profile_) profile_->add(rows);
  });
}

void Controller::advance(int patience_ms) {
  const Phase phase = phase_;
  for (const int64_t until_ns = now_ns() + kLongestTurnNs;
       phase_ == phase && now_ns() < until_ns;) {
    if (do_next()) continue;
    std::vector<pollfd> watched;
    server_.add_to(watched);
    if (state_ == State::kAsking) input_.add_to(watched);
    if (poll(watched.data(), watched.size(), patience_ms) <= 0) return;
  }
}

bool Controller::do_next() {
  for (StoppedThread& thread : server_.take_arrivals()) take(std::move(thread));
  if (threads_.drop_the_gone()) transcript_.add(remark("The stopped thread's process has ended."));
  switch (state_) {
    case State::kAsking:
      return (threads_.current() == nullptr && show_next_stop()) || take_command();
    case State::kWaiting: return show_next_stop();
    case State::kProfiling: return end_profile_if_due();
    default: return false;
  }
}

void Controller::take(StoppedThread thread) {
  if (state_ == State::kOver) return;
  std::vector<Breakpoint> hits = breakpoints_.hit_by(thread.call);
  const bool returned = thread.call.returned;
  const auto own = goals_.find(threads_.number_of(thread).value_or(0));
  std::optional<Goal> goal;
  if (own != goals_.end() && (returned || own->second.verb == Verb::kStep)) {
    goal = goals_.extract(own).mapped();
  }
  const bool is_anyones = !goal && anyones_goal_ && !returned;
  if (is_anyones) goal = anyones_goal_;
  if (!goal && hits.empty()) return;

  const bool is_step = goal && goal->verb == Verb::kStep;
  std::string reason = !hits.empty()      ? (returned ? "error" : "breakpoint")
                       : !is_step         ? to_text({goal->verb})
                       : goal->steps == 0 ? "interrupt"
                                          : "step";
  const bool goes_on = is_step && hits.empty() && (returned || --goal->steps > 0);
  Held& held = threads_.add(std::move(thread), std::move(reason), std::move(hits));
  if (is_anyones) {
    stop_anywhere({});
    awaited_ = held.stop.thread_number;
  }
  if (!goes_on) return;
  if (returned) transcript_.add(result_answer(held.stop.call));
  goals_[held.stop.thread_number] = *goal;
  if (awaited_ == held.stop.thread_number) awaited_until_ns_ = now_ns() + kStepPatienceNs;
  threads_.release(held, returned ? Order::kStep : Order::kFinish);
}

bool Controller::show_next_stop() {
  Held* held = threads_.find(awaited_);
  if (held == nullptr && (awaited_ == 0 || now_ns() > awaited_until_ns_)) {
    held = threads_.next_to_show(breakpoints_, awaited_ != 0);
  }
  if (held != nullptr) show(*held);
  return held != nullptr;
}

void Controller::show(Held& held) {
  held.was_shown = true;
  threads_.turn_to(held);
  state_ = State::kAsking;
  awaited_ = 0;
  stop_anywhere({});
  transcript_.add(stop_answer(held.stop, threads_.stops().size() - 1));
}

bool Controller::end_profile_if_due() {
  const Held* held = threads_.find(awaited_);
  recorder_.catch_up();
  const auto processes = recorder_.processes();
  const auto is_profiled = [&](const auto& entry) { return entry.second == profiled_pid_; };
  if (held != nullptr && held->stop.call.failed) {
    end_profile(profile_->absent("the launch failed"));
  } else if (held != nullptr && profile_->has_kernel()) {
    recorder_.finish_counters();
    end_profile(profile_->page());
  } else if (std::none_of(processes.begin(), processes.end(), is_profiled)) {
    end_profile(profile_->absent("its process has ended"));
  } else if (now_ns() > awaited_until_ns_) {
    end_profile(profile_->absent(
        "the kernel has not finished. It may wait for something that a stopped thread has yet to "
        "do; for a slow one, use 'profile SECONDS'"));
  }
  return !profile_;
}

void Controller::end_profile(const Answer& answer) {
  if (Held* held = threads_.find(std::exchange(awaited_, 0))) show(*held);
  transcript_.add(answer);
  profile_.reset();
  state_ = State::kAsking;
}

bool Controller::take_command() {
  const auto line = input_.next();
  if (!line) {
    if (input_.editor() != nullptr && transcript_.enter_prompt()) input_.editor()->show_prompt();
    if (!input_.is_over()) return false;
    if (phase_ == Phase::kUnstarted && !input_.has_terminal()) phase_ = Phase::kStarted;
    execute({Verb::kQuit});
    return true;
  }
  const bool was_typed = line->place.empty();
  std::string text(trim(line->text));
  if (was_typed && text.empty()) text = repeated_;
  transcript_.begin_command(starts_with(text, "#") ? "" : text, was_typed);
  repeated_.clear();
  try {
    const auto command = parse_command(text);
    if (!command) return true;
    execute(*command);
    if (command->verb == Verb::kStep || command->verb == Verb::kContinue) repeated_ = text;
  } catch (const Error& error) {
    transcript_.add_error(was_typed ? error
                                    : Error(line->place + ": " + error.what(), error.fix()));
  }
  return true;
}

Controller::Held& Controller::current() {
  if (Held* held = threads_.current()) return *held;
  if (phase_ == Phase::kEnded) throw Error("the program has ended");
  if (phase_ == Phase::kUnstarted) {
    throw Error("the program has not started", "Set a breakpoint and 'run', or 'step'.");
  }
  throw Error("no thread is stopped", "'continue' waits for one.");
}

void Controller::execute(const Command& command) {
  const auto& numbers = command.numbers;
  switch (command.verb) {
    case Verb::kBreak:
    case Verb::kBreakOnce:
      return transcript_.add(
          breakpoint_answer(breakpoints_.add(command.trigger, command.verb == Verb::kBreakOnce)));
    case Verb::kDelete: return breakpoints_.remove(numbers);
    case Verb::kDisable: return breakpoints_.enable(numbers, false);
    case Verb::kEnable: return breakpoints_.enable(numbers, true);
    case Verb::kIgnore: return breakpoints_.ignore(numbers[0], numbers[1]);
    case Verb::kRun:
    case Verb::kContinue:
    case Verb::kStep: return go_on(command);
    case Verb::kFinish:
      if (current().stop.call.returned)
        throw Error("this call has returned", "'step' goes on to the next.");
      return pursue(current(), {Verb::kFinish});
    case Verb::kProfile: return profile(command);
    case Verb::kArgs: return transcript_.add(arguments_answer(current().stop.call));
    case Verb::kResult:
      if (!current().stop.call.returned)
        throw Error("this call has not run yet", "'finish' runs it.");
      return transcript_.add(result_answer(current().stop.call));
    case Verb::kBacktrace:
      return transcript_.add(
          stack_answer(current().stop.frames, static_cast<size_t>(command.number_or(INT32_MAX))));
    case Verb::kInfo: return inform(command.topic);
    case Verb::kThread:
      if (Held* held = threads_.find(numbers[0])) return show(*held);
      throw Error(fmt::format("thread {} is not stopped", numbers[0]),
                  "'info threads' lists those that are.");
    case Verb::kHelp: return transcript_.add(remark(help_text(command.about)));
    case Verb::kKill: kill_program(SIGKILL); return let_run_on();
    case Verb::kQuit:
      if (phase_ == Phase::kStarted && input_.has_terminal())
        transcript_.add(remark("The program runs on. Ctrl-C ends it."));
      return let_run_on();
  }
}

void Controller::go_on(const Command& command) {
  if (phase_ == Phase::kEnded) throw Error("the program has ended", "Start igt debug again.");
  if (command.verb == Verb::kRun && phase_ == Phase::kStarted) {
    throw Error("the program is running already", "'continue' goes on.");
  }
  phase_ = Phase::kStarted;
  state_ = State::kWaiting;
  if (command.verb == Verb::kStep) {
    const Goal goal{Verb::kStep, command.number_or(1)};
    return threads_.current() != nullptr ? pursue(current(), goal) : stop_anywhere(goal);
  }
  goals_.clear();
  awaited_ = 0;
  threads_.release_shown();
  if (command.all) threads_.release_all();
}

void Controller::pursue(Held& held, Goal goal) {
  state_ = State::kWaiting;
  awaited_ = held.stop.thread_number;
  awaited_until_ns_ = now_ns() + kStepPatienceNs;
  goals_[awaited_] = goal;
  threads_.release(held, goal.verb == Verb::kProfile ? Order::kProfile
                         : held.stop.call.returned   ? Order::kStep
                                                     : Order::kFinish);
}

void Controller::profile(const Command& command) {
  Held& held = current();
  const StoppedCall& call = held.stop.call;
  if (call.returned || call.kernel.empty()) {
    throw Error("no kernel is about to run",
                "Stop before one, with 'break kernel' and 'continue'.");
  }
  if (!call.no_profile_because.empty()) {
    throw Error("this launch cannot be profiled: " + call.no_profile_because);
  }
  recorder_.catch_up();
  recorder_.finish_counters();  // those of a launch that was given up on
  profiled_pid_ = held.stop.pid;
  profile_.emplace(recording_.catalog(), profiled_pid_, call);
  pursue(held, {Verb::kProfile});
  state_ = State::kProfiling;
  awaited_until_ns_ = now_ns() + command.number_or(kProfileSeconds) * kSecond;
}

void Controller::inform(Topic topic) {
  if (topic == Topic::kBreakpoints) return transcript_.add(breakpoints_answer(breakpoints_.list()));
  if (topic == Topic::kThreads) {
    const Held* held = threads_.current();
    return transcript_.add(
        threads_answer(threads_.stops(), held != nullptr ? &held->stop : nullptr));
  }
  StoppedThread& thread = current().thread;
  auto objects = thread.live_objects();
  recorder_.catch_up();
  transcript_.add(objects_answer(topic, std::move(objects), [&](uint32_t stack) {
    return threads_.frames_of(thread.pid, stack);
  }));
}

void Controller::stop_anywhere(std::optional<Goal> goal) {
  anyones_goal_ = goal;
  server_.board().stops_anywhere = goal ? 1 : 0;
}

void Controller::kill_program(int signal) {
  if (phase_ != Phase::kStarted) return;
  for (const auto& [id, pid] : recorder_.processes()) {
    if (pid != program_ && pid > 0) kill(pid, signal);
  }
  kill(program_, signal);
}

void Controller::on_ctrl_c() {
  if (state_ == State::kOver) return kill_program(SIGTERM);
  if (input_.editor() != nullptr) input_.editor()->discard_line();
  if (state_ == State::kAsking) return transcript_.add(remark(""));
  write_all(STDERR_FILENO, "\n");
  if (state_ == State::kProfiling) return end_profile(profile_->absent("it was interrupted"));
  goals_.clear();
  awaited_ = 0;
  if (anyones_goal_ && anyones_goal_->steps == 0) {
    state_ = State::kAsking;
    return transcript_.add(remark("The program is running, and stops at its next call."));
  }
  stop_anywhere(Goal{Verb::kStep});
  transcript_.add(remark("Stopping at the next call. Ctrl-C again gives the prompt now."));
}

void Controller::let_run_on() {
  if (state_ == State::kOver) return;
  state_ = State::kOver;
  profile_.reset();
  breakpoints_.enable({}, false);
  stop_anywhere({});
  threads_.release_all();
}

void Controller::on_program_end(int status) {
  const bool was_over = state_ == State::kOver;
  phase_ = Phase::kEnded;
  threads_.release_all();
  if (profile_) end_profile(profile_->absent("its process has ended"));
  transcript_.add(
      {"end", {{"status", status}}, {fmt::format("The program ended with status {}.", status)}});
  for (const Breakpoint& each : breakpoints_.list()) {
    if (was_over || each.hits > 0 || !each.is_enabled || each.trigger.kind == Trigger::kError)
      continue;
    never_hit_.push_back(
        fmt::format("Breakpoint {}, {}, matched nothing", each.number, describe(each.trigger)));
  }
  if (!was_over) state_ = State::kAsking;
  while (state_ == State::kAsking && input_.has_known_line()) take_command();
  let_run_on();
}

}  // namespace igt::debug
