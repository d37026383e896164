#include "collect/runtime/stream.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <memory>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/process.h"
#include "base/strings.h"
#include "format/requests.h"
#include "format/session_socket.h"
#include "format/session_variables.h"

namespace igt {
namespace {

constexpr size_t kNameByteCap = 32 << 20;
constexpr int64_t kLongestLeavingNs = 15 * kSecond;

enum class Connection { kUntried, kConnecting, kTried };
std::atomic<Connection> connection = Connection::kUntried;

// The child of vfork shares this memory and must leave its parent's stream alone.
Stream* own_stream() {
  Stream* stream = Stream::if_connected();
  return stream != nullptr && stream->pid == getpid() ? stream : nullptr;
}

void end_stream(int64_t timeout_ns) {
  const int saved_errno = errno;
  Stream* stream = own_stream();
  if (stream != nullptr && stream->flusher.flush_last(timeout_ns)) {
    stream->ring.control().ended_ns = now_ns();
  }
  errno = saved_errno;
}

void at_exit() { end_stream(10 * kSecond); }

// A short wait: a signal handler that calls _exit may have interrupted the driver under its lock.
void before_leaving() { end_stream(2 * kSecond); }

void after_failed_exec() {
  if (Stream* stream = own_stream()) {
    stream->ring.control().ended_ns = 0;
    stream->ring.control().signalled = 0;
    stream->flusher.resume();
  }
}

void before_dying() {
  Stream* stream = own_stream();
  if (stream != nullptr && !stream->flusher.stopped()) stream->ring.control().signalled = 1;
  before_leaving();
}

void other_profiler_started() {
  Stream* stream = own_stream();
  if (stream == nullptr || stream->flusher.backend(Api::kCuda) == nullptr) return;
  stream->note(
      "The program started another CUPTI profiler, such as torch.profiler. CUPTI serves one at a "
      "time, so that profiler may see no GPU work, or take some from igt. Run them separately");
}

constexpr ShimHooks kShimHooks{before_leaving, after_failed_exec, other_profiler_started};
constexpr SignalHooks kSignalHooks{before_dying, after_failed_exec};

}  // namespace

Stream::Stream(int ring_fd)
    : ring(ring_fd),
      settings(ring.control().settings),
      pid(getpid()),
      gate(ring.control()),
      range_filter(environment_value(kRangeVariable)) {}

ShimState* Stream::shim() { return static_cast<ShimState*>(dlsym(RTLD_DEFAULT, "igt_shim_state")); }

void Stream::after_fork() {
  if (Stream* inherited = current.exchange(nullptr)) inherited->ring.detach();
  connection = Connection::kUntried;
}

void Stream::set_handlers() {
  static std::atomic<bool> are_set = false;
  if (are_set.exchange(true)) return;
  pthread_atfork(nullptr, nullptr, after_fork);
  std::atexit(at_exit);
  std::at_quick_exit(at_exit);
  if (ShimState* state = shim()) state->hooks = &kShimHooks;
}

// The backends keep the ids of names, so the new recorder is told them all.
void Stream::take_ring(int ring_fd) {
  const std::lock_guard lock(names_mutex_);
  ring.replace_with(ring_fd);
  settings = ring.control().settings;
  uint32_t id = kOtherName;
  for (const std::string& name : names_) ring.write(Message::kName, NameMessage{++id}, name);
  stacks.start_again();
}

void Stream::attach(const std::string& session,
                    const std::function<void(Stream&)>& start_backends) {
  static std::atomic<pid_t> underway = 0;  // a pid, so that the child of a fork is not kept out
  while (underway.exchange(getpid()) == getpid()) sleep_ns(kMillisecond);
  const std::unique_ptr<std::atomic<pid_t>, void (*)(std::atomic<pid_t>*)> done(
      &underway, [](std::atomic<pid_t>* flag) { *flag = 0; });
  Stream* stream = current;
  if (stream != nullptr && (stream->attachments == 0 || stream->flusher.stopped())) return;
  // First, so that the late request of an igt that was killed does not end another's recording.
  const Fd ring_file = ask_recorder(session, {});
  if (!ring_file) return;
  if (stream != nullptr) {
    stream->ring.control().closed = 1;  // the last igt may have been killed
    const auto has_left = [&flusher = stream->flusher] {
      if (!flusher.has_left()) flusher.flush(kSecond);
      return flusher.has_left();
    };
    if (!wait_until(has_left, kLongestLeavingNs, 10 * kMillisecond)) return;
  }
  set_handlers();
  const bool is_new = stream == nullptr;
  if (is_new) {
    current = stream = new Stream(ring_file.get());
    connection = Connection::kTried;
  }
  {
    const auto still = stream->flusher.keep_out();
    if (!is_new) stream->take_ring(ring_file.get());
    ++stream->attachments;
    stream->flusher.leave_with_recorder();
    guarded([&] { start_backends(*stream); });
  }
  stream->flusher.start();
}

Stream* Stream::connect() {
  if (connection == Connection::kTried) return current;
  const int saved_errno = errno;
  // Before the state changes, or a fork on another thread would leave its child waiting below.
  set_handlers();
  auto expected = Connection::kUntried;
  if (connection.compare_exchange_strong(expected, Connection::kConnecting)) {
    guarded([] {
      const Fd ring_file = ask_recorder(environment_value(kSessionVariable), {});
      if (ring_file) current = new Stream(ring_file.get());
      tell_recorder(environment_value(kOuterSessionVariable), RequestKind::kTaken,
                    program_invocation_short_name);
    });
    connection = Connection::kTried;
  }
  while (connection == Connection::kConnecting) sleep_ns(100 * kMicrosecond);
  errno = saved_errno;
  return current;
}

void Stream::add_backend(Api api, Backend& backend) {
  flusher.add(api, backend);
  if (shim() != nullptr) {
    auto* watch = reinterpret_cast<void (*)(const SignalHooks*)>(
        dlsym(RTLD_DEFAULT, "igt_shim_watch_signals"));
    if (watch != nullptr) watch(&kSignalHooks);
  }
  flush_first_at_exit();
}

void Stream::flush_first_at_exit() { std::atexit(at_exit); }

uint32_t Stream::name_id(std::string_view name) {
  name = name.substr(0, kTextLimit);
  const std::lock_guard lock(names_mutex_);
  if (const auto known = name_ids_.find(name); known != name_ids_.end()) return known->second;
  const auto id = static_cast<uint32_t>(kOtherName + 1 + names_.size());
  if (id >= NameMessage::kIdLimit || name_bytes_ > kNameByteCap) {
    ring.count(LossStat::kNamesOverCap);
    return kOtherName;
  }
  if (!ring.write(Message::kName, NameMessage{id}, name)) return kOtherName;
  name_bytes_ += name.size();
  name_ids_.emplace(names_.emplace_back(name), id);
  return id;
}

uint32_t Stream::thread_id() {
  thread_local struct {
    const Stream* owner;
    uint32_t attachment, id;
  } known;
  const uint32_t attachment = attachments.load(std::memory_order_relaxed);
  if (known.owner != this || known.attachment != attachment) {
    known = {this, attachment, static_cast<uint32_t>(syscall(SYS_gettid))};
    ring.write(Message::kThreadName, ThreadNameMessage{known.id}, own_thread_name());
  }
  return known.id;
}

bool Stream::matches_pattern(const char* function) const {
  const auto patterns = split(text_in(settings.call_patterns), ',');
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), function, 0) == 0;
  });
}

uint8_t Stream::call_flags(const char* function, Category category) const {
  const bool named = matches_pattern(function);
  const bool listed =
      named || settings.all_calls || (settings.default_calls && category != Category::kOther);
  return (listed ? Call::kListed : 0) | (named || settings.all_work ? Call::kKeepWork : 0);
}

void Stream::note(std::string_view warning) {
  ring.write(Message::kNote, NoteMessage{}, warning.substr(0, kTextLimit));
}

}  // namespace igt
