#include "collect/common/stream.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/strings.h"
#include "format/session_socket.h"

namespace igt {
namespace {

constexpr size_t kNameByteCap = 32 << 20;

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
    stream->flusher.resume();
  }
}

void other_profiler_started() {
  Stream* stream = own_stream();
  if (stream == nullptr || stream->flusher.backend(Api::kCuda) == nullptr) return;
  stream->note(
      "The program started another CUPTI profiler, such as torch.profiler. CUPTI serves one at a "
      "time, so that profiler may see no GPU work, or take some from igt. Run them separately");
}

constexpr ShimHooks kShimHooks{before_leaving, after_failed_exec, other_profiler_started};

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

Stream* Stream::connect() {
  if (connection == Connection::kTried) return current;
  const int saved_errno = errno;
  // Before the state changes, or a fork on another thread would leave its child waiting below.
  static std::atomic<bool> handlers_set = false;
  if (!handlers_set.exchange(true)) {
    pthread_atfork(nullptr, nullptr, after_fork);
    std::atexit(at_exit);
    std::at_quick_exit(at_exit);
    if (ShimState* state = shim()) state->hooks = &kShimHooks;
  }
  auto expected = Connection::kUntried;
  if (connection.compare_exchange_strong(expected, Connection::kConnecting)) {
    guarded([] {
      const Fd ring_file = ask_recorder(environment_value(kSessionVariable), {});
      if (ring_file) current = new Stream(ring_file.get());
    });
    connection = Connection::kTried;
  }
  while (connection == Connection::kConnecting) sleep_ns(100 * kMicrosecond);
  errno = saved_errno;
  return current;
}

void Stream::add_backend(Api api, Backend& backend) {
  flusher.add(api, backend);
  flush_first_at_exit();
}

void Stream::flush_first_at_exit() { std::atexit(at_exit); }

uint32_t Stream::name_id(std::string_view name) {
  name = name.substr(0, kTextLimit);
  const std::lock_guard lock(names_mutex_);
  if (const auto known = name_ids_.find(name); known != name_ids_.end()) return known->second;
  const auto id = static_cast<uint32_t>(kOtherName + 1 + names_.size());
  if (id >= NameMessage::kIdLimit || name_bytes_ > kNameByteCap) {
    ring.count(Counter::kNamesOverCap);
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
    uint32_t id;
  } known;
  if (known.owner != this) {
    known = {this, static_cast<uint32_t>(syscall(SYS_gettid))};
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    ring.write(Message::kThreadName, ThreadNameMessage{known.id}, text_in(name));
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

void Stream::fact(std::string_view key, std::string_view value) {
  ring.write(Message::kFact, FactMessage{static_cast<uint32_t>(key.size())}, key, value);
}

}  // namespace igt
