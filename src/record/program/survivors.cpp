#include "record/program/survivors.h"

#include <sys/syscall.h>

#include <algorithm>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr int64_t kIdleNs = 100 * kMillisecond;

bool has_running_thread(pid_t pid) {
  const auto threads = threads_of(pid);
  return std::any_of(threads.begin(), threads.end(), [&](pid_t thread) {
    const std::string state = status_field(pid, thread, "State").value_or("");
    return starts_with(state, "R") || starts_with(state, "D");
  });
}

// Whether its main thread waits for nothing but time, and will then go on.
bool is_on_a_timer(pid_t pid) {
  const std::string proc = "/proc/" + std::to_string(pid);
  // An orphaned sleep(1) has nothing to go on to.
  if (trim(read_file(proc + "/comm").value_or("")) == "sleep" &&
      process_status(pid).value_or(ProcessStatus{}).parent == getpid()) {
    return false;
  }
  const auto call = split(read_file(proc + "/syscall").value_or(""), ' ');
  if (call.size() < 2) return false;
  const auto is = [&](long number) { return call[0] == std::to_string(number); };
  bool selects = is(SYS_pselect6);  // with no descriptors, that is how Python slept before 3.11
#ifdef SYS_select
  selects |= is(SYS_select);
#endif
  return is(SYS_nanosleep) || is(SYS_clock_nanosleep) || (selects && call[1] == "0x0");
}

}  // namespace

void Survivors::look_at(const std::vector<pid_t>& running) {
  std::map<pid_t, int64_t> seen;
  for (const pid_t pid : running) {
    const auto before = active_ns_.find(pid);
    const bool is_active =
        before == active_ns_.end() || has_running_thread(pid) || is_on_a_timer(pid);
    seen[pid] = is_active ? now_ns() : before->second;
  }
  active_ns_ = std::move(seen);
  looked_ns_ = now_ns();
}

std::vector<pid_t> Survivors::active() const {
  std::vector<pid_t> pids;
  for (const auto& [pid, time_ns] : active_ns_) {
    if (looked_ns_ - time_ns < kIdleNs) pids.push_back(pid);
  }
  return pids;
}

}  // namespace igt
