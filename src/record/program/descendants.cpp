#include "record/program/descendants.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"
#include "format/session_variables.h"
#include "gpu/apis.h"
#include "record/program/injection.h"

namespace igt {
namespace {

constexpr int64_t kScanIntervalNs = 40 * kMillisecond;

bool differ(const std::string& our_path, const std::string& their_path) {
  struct stat ours{};
  struct stat theirs{};
  return stat(our_path.c_str(), &ours) == 0 && stat(their_path.c_str(), &theirs) == 0 &&
         (ours.st_ino != theirs.st_ino || ours.st_dev != theirs.st_dev);
}

// One of the recorder's sockets is in its network namespace, and the other in its /tmp.
bool is_cut_off(const std::string& proc) {
  return differ("/proc/self/ns/net", proc + "/ns/net") && differ("/tmp", proc + "/root/tmp");
}

bool maps_gpu_library(const std::string& maps) {
  const auto apis = collected_apis();
  return std::any_of(apis.begin(), apis.end(), [&](const ApiTraits* api) {
    return contains(maps, std::string("/") + api->library);
  });
}

// A program may link libigt-api itself, so that library shows nothing. The environment alone would
// mislead too: setproctitle overwrites it.
bool bears_igts_mark(const std::string& proc, const std::string& maps) {
  if (contains(maps, kShimName) || contains(maps, kCheckerName)) return true;
  const std::string variables = read_file(proc + "/environ").value_or("");
  return contains(variables, std::string(kSessionVariable) + "=");
}

bool can_be_entered(const std::string& proc, const std::string& maps) {
  return !is_cut_off(proc) && bears_igts_mark(proc, maps);
}

}  // namespace

Descendants::Descendants() {
  for (const pid_t pid : all_processes()) known_.emplace(pid, Known{});
}

Descendants::Known& Descendants::learn(pid_t pid) {
  const auto [entry, is_new] = known_.emplace(pid, Known{});
  const auto status = is_new ? process_status(pid) : std::nullopt;
  if (status) {
    // igt is a subreaper, so orphans become its own children.
    const pid_t root = status->parent == getpid() ? pid : learn(status->parent).root;
    entry->second = {root != 0, false, status->start_ticks, now_ns(), 0, root};
  }
  return entry->second;
}

void Descendants::scan_when_due() {
  if (now_ns() < next_scan_ns_) return;
  const int64_t cpu_before_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  scan();
  const int64_t cost_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
  next_scan_ns_ = now_ns() + std::max(kScanIntervalNs, 50 * cost_ns);
}

void Descendants::scan() {
  std::vector<pid_t> pids = all_processes();
  std::sort(pids.begin(), pids.end());
  for (const pid_t pid : pids) {
    Known& process = learn(pid);
    if (process.ours && !process.recorded) look_at_libraries(pid, process);
  }
  for (auto entry = known_.begin(); entry != known_.end();) {
    const bool listed = std::binary_search(pids.begin(), pids.end(), entry->first);
    entry = listed ? std::next(entry) : known_.erase(entry);
  }
}

// Less and less often: programs load their libraries early.
void Descendants::look_at_libraries(pid_t pid, Known& process) {
  const int64_t time_ns = now_ns();
  if (time_ns < process.next_look_ns) return;
  process.next_look_ns = time_ns + std::min((time_ns - process.found_ns) / 4, 10 * kSecond);
  const std::string proc = "/proc/" + std::to_string(pid);
  const std::string maps = read_file(proc + "/maps").value_or("");
  // An exec or an exit cuts the list short, and igt's own library may be in the part that is lost.
  if (!contains(maps, "[stack]")) return;
  // Until it calls exec, igt's own child shows the libraries that igt looked at.
  if (maps_gpu_library(maps) && !contains(maps, own_executable()) && !can_be_entered(proc, maps)) {
    unentered_.emplace(pid, describe_process(pid));
  }
}

void Descendants::mark_recorded(pid_t pid) {
  learn(pid).recorded = true;
  unentered_.erase(pid);
  for (auto status = escaping_.empty() ? std::nullopt : process_status(pid);
       status && status->parent != getpid(); status = process_status(status->parent)) {
    if (escaping_.erase(status->parent) > 0) break;
  }
}

void Descendants::mark_escaping(pid_t pid, const std::string& program) {
  escaping_.emplace(pid, std::to_string(pid) + " (" + program + ")");
}

std::vector<std::string> Descendants::unentered() const {
  std::vector<std::string> names;
  for (const auto* processes : {&unentered_, &escaping_}) {
    for (const auto& [pid, description] : *processes) names.push_back(description);
  }
  return names;
}

std::vector<pid_t> Descendants::running() const {
  std::vector<pid_t> pids;
  for (const auto& [pid, process] : known_) {
    if (process.ours && is_running(pid, process.start_ticks)) pids.push_back(pid);
  }
  return pids;
}

std::vector<pid_t> Descendants::started_by(pid_t program) const {
  std::vector<pid_t> pids;
  for (const pid_t pid : running()) {
    const Known& process = known_.at(pid);
    const std::string proc = "/proc/" + std::to_string(pid);
    if (process.root == program || process.recorded ||
        bears_igts_mark(proc, read_file(proc + "/maps").value_or(""))) {
      pids.push_back(pid);
    }
  }
  return pids;
}

bool has_gpu_library(pid_t pid) {
  return maps_gpu_library(read_file("/proc/" + std::to_string(pid) + "/maps").value_or(""));
}

std::string describe_process(pid_t pid) {
  return std::to_string(pid) + " (" + shell_join(process_arguments(pid)).substr(0, 120) + ")";
}

}  // namespace igt
