#include "record/recorder.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/strings.h"

namespace igt {
namespace {

constexpr int kIdleWaitMs = 10;
constexpr size_t kProcessesNamed = 5;

// Helpers such as Python's resource tracker end just after their parent.
constexpr int64_t kGraceNs = 100 * kMillisecond;

Fd memory_file_with(const std::string& content) {
  Fd file(memfd_create("igt-export", MFD_CLOEXEC));
  const bool good = file && write_all(file.get(), content) && lseek(file.get(), 0, SEEK_SET) == 0;
  return good ? std::move(file) : Fd();
}

std::string first_few(std::vector<std::string> names) {
  const size_t count = names.size();
  if (count <= kProcessesNamed) return join(names, ", ");
  names.resize(kProcessesNamed);
  return join(names, ", ") + " and " + std::to_string(count - kProcessesNamed) + " more";
}

}  // namespace

Recorder::Recorder(Recording& recording, Signals& signals, const RecorderOptions& options,
                   Exporter exporter)
    : recording_(recording),
      signals_(signals),
      options_(options),
      exporter_(std::move(exporter)),
      streams_(recording) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // keeps orphans in sight
}

void Recorder::flush() {
  streams_.close_finished();
  recording_.flush([&] { return streams_.open_ranges(); });
}

Fd Recorder::answer(pid_t pid, const Request& request) {
  try {
    if (request.version != kProtocolVersion) {
      throw Error("its collector is from another release", "Install igt again.");
    }
    if (request.kind == RequestKind::kRing) {
      descendants_->mark_recorded(pid);
      return streams_.open(pid, options_.collect);
    }
    streams_.drain();
    flush();
    return memory_file_with(exporter_(std::string(text_in(request.extension))));
  } catch (const Error& error) {
    if (request.kind == RequestKind::kRing) recording_.count(Counter::kUnrecordedProcesses);
    recording_.note("Cannot serve process " + describe_process(pid) + ": " + error.what() + ". " +
                    error.fix());
    return {};
  }
}

void Recorder::step(pid_t program) {
  std::vector<pollfd> watched{{signals_.descriptor(), POLLIN, 0}};
  listener_.add_to(watched);
  poll(watched.data(), watched.size(), busy_ ? 0 : kIdleWaitMs);
  signals_.relay_to(program);
  listener_.serve([&](pid_t pid, const Request& request) { return answer(pid, request); });
  busy_ = streams_.drain();
  descendants_->scan_when_due();
  if (flush_period_.due(now_ns())) flush();
}

int Recorder::record(Program& program, uint16_t run, int64_t start_ns) {
  CollectSettings& collect = options_.collect;
  collect.window_start_ns = options_.delay_ns > 0 ? start_ns + options_.delay_ns : 0;
  if (options_.duration_ns) {
    collect.window_end_ns = start_ns + options_.delay_ns + *options_.duration_ns;
  }
  Run row{start_ns, 0, run, static_cast<uint32_t>(program.pid()), 0, 0};
  recording_.add(row);
  recording_.begin_run(run);

  std::optional<int> status;
  while (!(status = program.poll_exit())) step(program.pid());
  row.duration_ns = now_ns() - start_ns;
  wait_for_descendants(program);
  if (options_.wait_for_all) row.duration_ns = now_ns() - start_ns;
  signals_.relay_to(0);
  streams_.close_all();
  name_the_unrecorded();

  row.exit_status = static_cast<uint32_t>(*status);
  row.ended = 1;
  recording_.add(row);
  recording_.flush();
  return *status;
}

void Recorder::wait_for_descendants(Program& program) {
  const int64_t ended_ns = now_ns();
  descendants_->scan();
  for (;;) {
    std::vector<pid_t> running = descendants_->running();
    if (running.empty()) {
      descendants_->scan();  // the last one may have left a child behind
      running = descendants_->running();
    }
    // One that is being recorded gets the time to hand over what it has done so far.
    const bool recorded =
        std::any_of(running.begin(), running.end(), [&](pid_t pid) { return streams_.has(pid); });
    const bool patient = (options_.wait_for_all && !signals_.interrupted()) ||
                         now_ns() - ended_ns < kGraceNs + (recorded ? kFlushIntervalNs : 0);
    if (running.empty() || !patient) return;
    step(0);
    program.poll_exit();
  }
}

void Recorder::name_the_unrecorded() {
  std::vector<std::string> names;
  for (const pid_t pid : descendants_->running()) names.push_back(describe_process(pid));
  if (!names.empty()) {
    left_survivors_ = true;
    recording_.note("Still running when recording ended: " + first_few(names) +
                    (options_.wait_for_all ? "" : ". Use --wait all to record until they end"));
  }
  names.clear();
  for (const auto& [pid, description] : descendants_->unentered()) names.push_back(description);
  if (!names.empty()) {
    recording_.count(Counter::kUnrecordedProcesses, static_cast<int64_t>(names.size()));
    recording_.note(
        "igt could not enter " + first_few(names) +
        ", started with a cleared environment or in a sandbox with its own network. Pass "
        "the environment on, or run igt inside the command that sets it apart");
  }
}

}  // namespace igt
