#include "record/program/timeout.h"

#include <algorithm>
#include <csignal>

#include "base/clock.h"

namespace igt {
namespace {

constexpr int64_t kGraceNs = 5 * kSecond;
constexpr int64_t kDyingNs = 3 * kSecond;  // giving back a GPU's memory takes a while

}  // namespace

void Timeout::enforce(pid_t program, bool is_running, Descendants& descendants) {
  const int64_t time_ns = now_ns();
  if (time_ns < deadline_ns_) return;
  if (!has_struck_) deadline_ns_ = time_ns;  // igt may have been held up
  const bool kills = time_ns - deadline_ns_ >= kGraceNs;
  // What the program starts in order to tidy up is left alone for as long as it runs itself.
  if (has_struck_ && is_running && !kills) return;
  descendants.scan();
  std::vector<pid_t> pids = descendants.started_by(program);
  // It goes first, or it would take the end of its workers for their failure.
  if (is_running) {
    pids.erase(std::remove(pids.begin(), pids.end(), program), pids.end());
    pids.insert(pids.begin(), program);
  }
  for (const pid_t pid : pids) {
    if (kills || told_.insert(pid).second) kill(pid, kills ? SIGKILL : SIGTERM);
  }
  has_struck_ |= !pids.empty();
}

bool Timeout::is_ending_them() const {
  return has_struck_ && now_ns() - deadline_ns_ < kGraceNs + kDyingNs;
}

}  // namespace igt
