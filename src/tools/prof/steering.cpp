#include "tools/prof/steering.h"

#include <fmt/core.h>

#include "base/process.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr int64_t kLongestAnswerNs = 30 * kSecond, kLongestWaitForRecordsNs = 2 * kSecond;
constexpr int64_t kLongestRestNs = 10 * kSecond;  // between two dumps of igt's own
constexpr size_t kOwnDumpsKept = 10, kMostWritings = 4;

}  // namespace

Steering::Steering(const ProfOptions& options, Recording& recording, Recorder& recorder,
                   MakeDump make_dump)
    : options_(options),
      recording_(recording),
      recorder_(recorder),
      make_dump_(std::move(make_dump)),
      slow_(recording.catalog(), options.slow_limits) {
  try {
    server_.emplace();
  } catch (const Error&) {
    if (options.recorder.starts_paused) throw;  // otherwise the run is of use without it
  }
}

Description Steering::describe() const {
  const Catalog& catalog = recording_.catalog();
  Description state;
  state.program =
      catalog.runs().empty() ? 0 : static_cast<pid_t>(catalog.runs().rbegin()->second.pid);
  for (const auto& [id, pid] : recorder_.processes()) state.recorded.push_back(pid);
  state.is_paused = recorder_.is_paused();
  state.is_attached = catalog.fact(fact::kAttachedPid).has_value();
  state.keeps = options_.keep_text;
  state.command = shell_join(catalog.fact(fact::kCommand));
  return state;
}

void Steering::take(ControlServer::Client client) {
  switch (client.order) {
    case Order::kStart:
    case Order::kStop: recorder_.set_paused(client.order == Order::kStop); break;
    case Order::kDump: recorder_.ask_for_records(); break;
    default: return client.answer({describe(), {}, {}});
  }
  const int64_t patience_ns =
      client.order == Order::kDump ? kLongestWaitForRecordsNs : kLongestAnswerNs;
  jobs_.push_back({std::move(client), "'igt ctl' asked for it", now_ns() + patience_ns});
}

void Steering::complete(Job job) {
  if (job.client && job.client->order != Order::kDump) {
    return job.client->answer(recorder_.has_answers()
                                  ? Answer{describe(), {}, {}}
                                  : Answer{describe(), "a process of the program does not answer",
                                           "It follows the order as soon as it runs again."});
  }
  Writing& writing = writings_.emplace_back(Writing{std::move(job.client), {}, job.reason, {}});
  try {
    if (writings_.size() > kMostWritings)
      throw Error("other dumps are being written", "Try again.");
    recorder_.catch_up();
    Dump dump =
        make_dump_({job.reason, {}, {}, recorder_.open_ranges(), recorder_.paused_since_ns()});
    // In a container every igt may have the same pid.
    while (!writing.client && (writing.path.empty() || path_exists(writing.path)))
      writing.path = fmt::format("{}dump-{}-{}.igt", folder_, getpid(), ++dumps_made_);
    Fd file = writing.client ? std::move(writing.client->file) : OutputFile(writing.path).begin();
    writing.done =
        std::async(std::launch::async, &Dump::write_to, std::move(dump), std::move(file));
  } catch (const Error&) {
    std::promise<void> failure;
    failure.set_exception(std::current_exception());
    writing.done = failure.get_future();
  }
}

void Steering::conclude(Writing& writing) {
  Answer answer{describe(), {}, {}};
  try {
    writing.done.get();
  } catch (const Error& error) {
    answer.error = error.what();
    answer.fix = error.fix();
  }
  if (writing.client) return writing.client->answer(answer);
  if (!answer.error.empty())
    return notify(fmt::format("Cannot write a dump, though {}: {}", writing.reason, answer.error));
  if (!options_.output.quiet)
    notify(fmt::format("Wrote {}, because {}", writing.path, writing.reason));
  own_dumps_.push_back(writing.path);
  if (own_dumps_.size() <= kOwnDumpsKept) return;
  unlink(own_dumps_.front().c_str());
  own_dumps_.pop_front();
}

void Steering::step() {
  if (auto client = server_ ? server_->next() : std::nullopt) take(std::move(*client));
  if (!jobs_.empty() && (recorder_.has_answers() || now_ns() > jobs_.front().deadline_ns)) {
    for (Job& job : std::exchange(jobs_, {})) complete(std::move(job));
  }
  writings_.remove_if([&](Writing& writing) {
    const bool is_done =
        writing.done.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    if (is_done) conclude(writing);
    return is_done;
  });
}

// The end of the program itself is written in any case.
void Steering::look_for_crashes() {
  for (const auto& [id, pid] : std::exchange(processes_, recorder_.processes())) {
    if (recording_.catalog().find_process(id)->ending == Ending::kAbrupt &&
        pid != describe().program)
      pending_reason_ = fmt::format("process {} crashed or was killed", pid);
  }
}

void Steering::tick() {
  if (!options_.keep) return;
  look_for_crashes();
  if (!options_.slow_limits.empty() && !recorder_.is_paused())
    slow_.add_open(recorder_.open_ranges(), now_ns());
  if (std::string slow = slow_.take_finding(); pending_reason_.empty())
    pending_reason_ = std::move(slow);
  if (pending_reason_.empty() || now_ns() < next_dump_ns_) return;
  // Short enough for what happens meanwhile to be in the next dump.
  next_dump_ns_ =
      now_ns() + std::min(options_.keep->time_ns.value_or(2 * kSecond) / 2, kLongestRestNs);
  recorder_.ask_for_records();
  jobs_.push_back(
      {std::nullopt, std::exchange(pending_reason_, {}), now_ns() + kLongestWaitForRecordsNs});
}

void Steering::finish() {
  server_.reset();
  for (Job& job : std::exchange(jobs_, {})) complete(std::move(job));
  for (Writing& writing : std::exchange(writings_, {})) conclude(writing);
  if (pending_reason_.empty()) pending_reason_ = slow_.take_finding();
  for (const std::string& warning : slow_.unused_limits()) recording_.note(warning);
}

}  // namespace igt
