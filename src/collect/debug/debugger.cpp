#include "collect/debug/debugger.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <memory>

#include "base/demangle.h"
#include "base/strings.h"
#include "collect/runtime/per_process.h"
#include "format/requests.h"
#include "format/session_socket.h"

namespace igt::debug {
namespace {

constexpr size_t kKernelsRemembered = 1 << 14;

thread_local bool is_stepping = false;

// A stop changes no errno, and is no place for the thread to be cancelled.
class Undisturbed {
 public:
  Undisturbed() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;
  ~Undisturbed() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }

 private:
  const int errno_ = errno;
  int cancel_state_ = 0;
};

Fd ask(const std::string& session, RequestKind kind) {
  Request request;
  request.kind = kind;
  return ask_recorder(session, request);
}

bool send_all(int line, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(line, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent <= 0) return false;
    bytes.remove_prefix(static_cast<size_t>(sent));
  }
  return true;
}

}  // namespace

Debugger::Debugger(Stream& stream) : stream_(stream), session_(environment_value(kDebugVariable)) {
  const Undisturbed undisturbed;
  const Fd file = ask(session_, kBoardRequest);
  void* mapped = mmap(nullptr, sizeof(Board), PROT_READ, MAP_SHARED, file.get(), 0);
  if (mapped != MAP_FAILED) {
    board_ = static_cast<const Board*>(mapped);
  } else {
    is_alone_ = true;
    stream_.note("A process could not read the breakpoints, and never stopped");
  }
}

Debugger::~Debugger() {
  if (board_ != nullptr) munmap(const_cast<Board*>(board_), sizeof(Board));
}

Debugger* Debugger::get() {
  Stream* stream = Stream::get();
  if (stream == nullptr || !stream->settings.debugged) return nullptr;
  auto* debugger = of_this_process<Debugger>(stream);
  return debugger->is_alone_.load(std::memory_order_relaxed) ? nullptr : debugger;
}

void Debugger::add_object(ObjectList::Entry entry) {
  entry.stack = stream_.stacks.here();
  objects.add(std::move(entry));
}

void Debugger::read_board() {
  const uint32_t version = board_->version.load(std::memory_order_acquire);
  if (version == version_) return;
  auto triggers = board_->read(version);
  if (!triggers) return;
  version_ = version;
  triggers_ = std::move(*triggers);
  functions_.clear();
  kernels_.clear();
}

Debugger::Matches Debugger::matches_of(const char* function) {
  const std::lock_guard lock(mutex_);
  read_board();
  if (triggers_.empty()) return {};
  const auto [entry, is_new] = functions_.try_emplace(function);
  for (size_t i = 0; is_new && i < triggers_.size(); ++i) {
    entry->second.before |= triggers_[i].before_call(function);
    entry->second.after_failure |= triggers_[i].after_failure(function);
  }
  return entry->second;
}

bool Debugger::matches_kernel(ApiCall& call) {
  std::unique_lock lock(mutex_);
  const auto names_kernels = [](const Trigger& each) {
    return each.kind == Trigger::kName || each.kind == Trigger::kKernel;
  };
  if (std::none_of(triggers_.begin(), triggers_.end(), names_kernels)) return false;
  lock.unlock();
  const std::string symbol = call.kernel_symbol();
  lock.lock();
  if (kernels_.size() == kKernelsRemembered) kernels_.clear();
  const auto [entry, is_new] = kernels_.try_emplace(symbol);
  if (is_new) {
    const std::string name = readable_name(symbol);
    for (const Trigger& each : triggers_) entry->second |= each.before_kernel(name);
  }
  return entry->second;
}

void Debugger::before(ApiCall& call) {
  if (is_stepping || board_->stops_anywhere.load(std::memory_order_relaxed) != 0 ||
      matches_of(call.function).before || (call.launches_kernel && matches_kernel(call))) {
    call.order = stop(call, false, false);
  }
}

void Debugger::after(ApiCall& call, bool failed) {
  if (call.order == Order::kFinish || call.order == Order::kProfile ||
      (failed && matches_of(call.function).after_failure)) {
    stop(call, true, failed);
  }
}

Order Debugger::stop(ApiCall& call, bool returned, bool failed) {
  const Undisturbed undisturbed;
  is_stepping = false;
  const Fd line = ask(session_, kLineRequest);
  if (!line) {
    is_alone_ = errno == ECONNREFUSED;
    if (!is_alone_) stream_.note("A thread could not reach igt, and ran past a stop");
    return Order::kGo;
  }
  StoppedCall stop;
  stop.thread = stream_.thread_id();
  stop.stack = stream_.stacks.here();
  stop.function = call.function;
  stop.returned = returned;
  stop.failed = failed;
  if (call.launches_kernel) stop.kernel = readable_name(call.kernel_symbol());
  if (stream_.flusher.stopped()) stop.no_profile_because = "its process is exiting";
  call.describe(stop);
  const Order order =
      send_all(line.get(), packet_of(std::move(stop))) ? obey(line.get()) : Order::kGo;
  is_stepping = order == Order::kStep;
  return order;
}

Order Debugger::obey(int line) {
  for (Order order{}; TEMP_FAILURE_RETRY(recv(line, &order, 1, 0)) == 1;) {
    if (order != Order::kList) return order;
    if (!send_all(line, packet_of(objects.list()))) break;
  }
  return Order::kGo;
}

}  // namespace igt::debug
