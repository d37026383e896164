#include "record/attach/attachee.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/process.h"
#include "base/strings.h"
#include "format/requests.h"
#include "format/session_socket.h"
#include "gpu/apis.h"
#include "record/attach/borrowing.h"
#include "record/attach/ptrace_rights.h"
#include "record/program/injection.h"

namespace igt {
namespace {

std::string claim_on(pid_t pid) { return fmt::format("igt-attached-{}", pid); }

const Mapping* find_library(const std::vector<Mapping>& mappings, std::string_view start) {
  const auto found = std::find_if(mappings.begin(), mappings.end(), [&](const Mapping& each) {
    return each.is_code && starts_with(file_name(each.path), start);
  });
  return found != mappings.end() ? &*found : nullptr;
}

std::vector<std::string> apis_in(const std::vector<Mapping>& mappings) {
  std::vector<std::string> words;
  for (const ApiTraits* api : collected_apis()) {
    if (find_library(mappings, api->library) != nullptr) words.emplace_back(api->word);
  }
  return words;
}

// The library and the socket must be where the process will look for them.
bool shares_surroundings(pid_t pid, const std::string& collector) {
  const auto are_same = [](const std::string& a, const std::string& b) {
    struct stat first{}, second{};
    return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 &&
           first.st_ino == second.st_ino && first.st_dev == second.st_dev;
  };
  const std::string proc = fmt::format("/proc/{}", pid);
  return are_same(collector, proc + "/root" + collector) &&
         are_same("/proc/self/ns/net", proc + "/ns/net") &&
         are_same("/proc/self/ns/pid", proc + "/ns/pid");
}

void check(pid_t pid, const std::vector<Mapping>& mappings, const std::string& collector) {
  if (mappings.empty()) throw Error("ptrace is not allowed", ptrace_advice() + ".");
  if (find_library(mappings, kShimName) != nullptr ||
      find_library(mappings, kCheckerName) != nullptr) {
    throw Error("igt started it",
                fmt::format("If that is igt prof and it still runs, use 'igt ctl {} start'.", pid));
  }
  if (apis_in(mappings).empty()) {
    throw Error("it has loaded neither " + api_titles("nor"),
                "'igt attach --list' shows the processes that have. One may be its child.");
  }
  if (is_listened_on(claim_on(pid))) throw Error("another igt is attached", "End that one first.");
  if (const Mapping* own = find_library(mappings, kCollectorName); own && own->path != collector)
    throw Error("it holds another igt's collector, " + own->path, "Attach with that igt.");
  if (const std::string tracer = status_field(pid, pid, "TracerPid").value_or("0"); tracer != "0")
    throw Error("process " + tracer + " is debugging it", "Detach the debugger first.");
  if (starts_with(status_field(pid, pid, "State").value_or(""), "T"))
    throw Error("it is stopped", fmt::format("Continue it with 'kill -CONT {}'.", pid));
  if (!shares_surroundings(pid, collector))
    throw Error("it runs in another container", "Run igt inside that container.");
  // It takes the same right as ptrace, and unlike that it disturbs nothing.
  if (!read_file(fmt::format("/proc/{}/syscall", pid)))
    throw Error("ptrace is not allowed", ptrace_advice() + ".");
}

}  // namespace

std::vector<Candidate> find_candidates(const std::string& collector) {
  std::vector<Candidate> candidates;
  for (const pid_t pid : all_processes()) {
    const std::vector<Mapping> mappings = mappings_of(pid);
    Candidate found{pid, {}, {}, apis_in(mappings), {}};
    const auto owner = owner_of(pid);
    if (!owner || found.apis.empty()) continue;
    // igt looks for devices itself.
    if (starts_with(file_name(real_path(fmt::format("/proc/{}/exe", pid))), "igt-")) continue;
    found.user = user_name(*owner);
    found.command = shell_join(process_arguments(pid));
    try {
      check(pid, mappings, collector);
    } catch (const Error& error) {
      found.obstacle = error.what();
    }
    candidates.push_back(std::move(found));
  }
  return candidates;
}

template <class Job>
void Attachee::explained(Job job) {
  try {
    job();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot attach to process {}: {}", pid_, error.what()), error.fix());
  }
}

Attachee::Attachee(pid_t pid, std::string collector) : pid_(pid), collector_(std::move(collector)) {
  explained([&] {
    start_ticks_ =
        require_own_process(pid_, "'igt attach --list' shows the candidates.").start_ticks;
    // One that was just killed may still be letting go of a thread.
    wait_until([&] { return !is_listened_on(claim_on(pid_)); }, kSecond, 10 * kMillisecond);
    check(pid_, mappings_of(pid_), collector_);
    claim_ = listen_on(claim_on(pid_));
  });
}

bool Attachee::is_running() const { return igt::is_running(pid_, start_ticks_); }

void Attachee::enter(const std::string& session, const std::string& cupti) {
  explained([&] {
    AttachRequest request;
    if (cupti.size() >= request.cupti.size()) throw Error("the path of --cupti is too long");
    session.copy(request.session.data(), request.session.size() - 1);
    cupti.copy(request.cupti.data(), cupti.size());
    CodeFiles images;
    AddressSpace space(pid_, images);
    auto load = space.exported("libc.so", "dlopen");
    if (!load) load = space.exported("libdl", "dlopen");
    if (!load)
      throw Error("its C library is not glibc, or was replaced since it started", kUseProf);
    call_in(pid_, space, *load, {collector_.c_str(), collector_.size() + 1}, RTLD_NOW);
    const auto start = space.exported(file_name(collector_), kAttachFunction);
    if (!is_running()) throw Error("it has ended");
    if (!start) {
      throw Error("it could not load " + collector_,
                  "Its user must be allowed to read that file, and every folder above it.");
    }
    call_in(pid_, space, *start, bytes_of(request), 0);
  });
}

}  // namespace igt
