#include "record/watcher.h"

#include <sys/prctl.h>

#include "base/bytes.h"
#include "base/strings.h"
#include "format/collect_settings.h"
#include "format/requests.h"
#include "record/program/survivors.h"

namespace igt {
namespace {

constexpr int kIdleWaitMs = 10;
constexpr size_t kProcessesNamed = 5;

// Helpers such as Python's resource tracker end just after their parent.
constexpr int64_t kGraceNs = 100 * kMillisecond;

// For those that are still at work, and so may be about to use a GPU.
constexpr int64_t kActiveGraceNs = 3 * kSecond;

std::string first_few(std::vector<std::string> names) {
  const size_t count = names.size();
  if (count <= kProcessesNamed) return join(names, ", ");
  names.resize(kProcessesNamed);
  return join(names, ", ") + " and " + std::to_string(count - kProcessesNamed) + " more";
}

}  // namespace

Watcher::Watcher(Signals& signals, bool wait_for_all)
    : signals_(signals), wait_for_all_(wait_for_all) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // keeps orphans in sight
}

Fd Watcher::answer(pid_t pid, const Request& request) {
  try {
    if (request.version != kProtocolVersion) {
      throw Error("its collector is from another release", "Install igt again.");
    }
    if (request.kind == RequestKind::kRing) {
      if (descendants_) descendants_->mark_recorded(pid);
      return rings_.open(pid, settings_, [&](Process each) { return make_sink(std::move(each)); });
    }
    const std::string text(text_in(request.extension));
    if (request.kind == RequestKind::kEscaping) {
      if (descendants_) descendants_->mark_escaping(pid, text);
      return {};
    }
    if (request.kind == RequestKind::kOpenClUnseen || request.kind == RequestKind::kOpenClSeen) {
      past_layer_.erase(pid);
      if (request.kind == RequestKind::kOpenClUnseen) past_layer_.emplace(pid, text);
      return {};
    }
    if (request.kind == RequestKind::kTaken) {
      if (!taken_.insert(pid).second) return {};
      count(LossStat::kUnrecordedProcesses, 1);
      note("Another tool has the GPU work of a process of '" + text +
           "', which igt therefore did not see. Run the two separately");
      return {};
    }
    rings_.drain();
    rings_.close_finished();
    return export_file(text);
  } catch (const Error& error) {
    if (request.kind == RequestKind::kRing) count(LossStat::kUnrecordedProcesses, 1);
    note("Cannot serve process " + describe_process(pid) + ": " + error.what() + ". " +
         error.fix());
    return {};
  }
}

void Watcher::serve() {
  listener_.serve([&](pid_t pid, const Request& request) { return answer(pid, request); });
}

void Watcher::step(pid_t program) {
  std::vector<pollfd> watched{{signals_.descriptor(), POLLIN, 0}};
  listener_.add_to(watched);
  poll(watched.data(), watched.size(), busy_ ? 0 : kIdleWaitMs);
  signals_.relay_to(program);
  serve();
  busy_ = rings_.drain();
  if (descendants_) descendants_->scan_when_due();
  after_step();
  if (!tick_period_.due(now_ns())) return;
  rings_.close_finished();
  tick();
}

Watcher::Ended Watcher::follow(Program& program, const CollectSettings& settings) {
  settings_ = settings;
  std::optional<int> status;
  while (!(status = program.poll_exit())) {
    timeout_.enforce(program.pid(), true, *descendants_);
    step(program.pid());
  }
  Ended ended{*status, now_ns()};
  wait_for_descendants(program);
  if (wait_for_all_) ended.time_ns = now_ns();
  signals_.relay_to(0);
  rings_.close_all();
  name_the_unrecorded();
  return ended;
}

bool Watcher::follow_until(const CollectSettings& settings, const std::function<bool()>& done,
                           int64_t timeout_ns) {
  settings_ = settings;
  for (const int64_t began_ns = now_ns(); !done(); step(0)) {
    if (now_ns() - began_ns > timeout_ns) return false;
  }
  return true;
}

void Watcher::wait_for_descendants(Program& program) {
  const int64_t ended_ns = now_ns();
  descendants_->scan();
  for (Survivors survivors;;) {
    if (wait_for_all_ || timeout_.has_struck())
      timeout_.enforce(program.pid(), false, *descendants_);
    std::vector<pid_t> running = descendants_->running();
    if (running.empty()) {
      descendants_->scan();  // the last one may have left a child behind
      running = descendants_->running();
    }
    // One that is being recorded gets the time to hand over what it has done so far.
    const bool recorded =
        std::any_of(running.begin(), running.end(), [&](pid_t pid) { return rings_.has(pid); });
    survivors.look_at(running);
    const int64_t waited_ns = now_ns() - ended_ns;
    const bool has_reason =
        wait_for_all_ || (waited_ns < kActiveGraceNs && !survivors.active().empty());
    const bool patient = (timeout_.has_struck() ? timeout_.is_ending_them()
                                                : has_reason && !signals_.interrupted()) ||
                         waited_ns < kGraceNs + (recorded ? kFlushIntervalNs : 0);
    if (running.empty() || !patient) {
      serve();  // a process may have spoken just before it ended
      return count_the_unseen(running, survivors.active());
    }
    step(0);
    program.poll_exit();
  }
}

// One with a ring is counted as that is closed.
void Watcher::count_the_unseen(const std::vector<pid_t>& running,
                               const std::vector<pid_t>& active) {
  const int64_t unseen = std::count_if(running.begin(), running.end(), [&](pid_t pid) {
    return !rings_.has(pid) &&
           (std::count(active.begin(), active.end(), pid) > 0 || has_gpu_library(pid));
  });
  if (unseen > 0) count(LossStat::kUnrecordedProcesses, unseen);
}

void Watcher::name_the_unrecorded() {
  std::vector<std::string> names;
  for (const pid_t pid : descendants_->running()) names.push_back(describe_process(pid));
  if (!names.empty()) {
    left_survivors_ = true;
    note("Still running when recording ended: " + first_few(names) +
         (wait_for_all_ || timeout_.has_struck() ? ""
                                                 : ". Use --wait all to record until they end"));
  }
  names.clear();
  for (const auto& [pid, program] : std::exchange(past_layer_, {}))
    names.push_back(std::to_string(pid) + " (" + program + ")");
  if (!names.empty()) {
    count(LossStat::kUnrecordedProcesses, static_cast<int64_t>(names.size()));
    note("igt did not see the OpenCL calls of " + first_few(names) +
         ", whose loader has no layers. Pass --opencl-hook preload, or, for a program that finds "
         "OpenCL with dlsym, give it a loader with layers, such as ocl-icd 2.3");
  }
  names = descendants_->unentered();
  if (!names.empty()) {
    count(LossStat::kUnrecordedProcesses, static_cast<int64_t>(names.size()));
    note("igt could not enter " + first_few(names) +
         ", or what it ran, behind sudo, a sandbox or a launcher that clears the environment "
         "by itself. Run igt inside the command that sets it apart");
  }
}

}  // namespace igt
