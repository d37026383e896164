#include "record/disk_writer.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/error.h"

namespace igt {
namespace {

constexpr size_t kWaitingByteCap = 64 << 20;
constexpr std::chrono::seconds kStallLimit(15);

}  // namespace

struct DiskWriter::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::string> waiting;
  size_t waiting_bytes = 0;
  bool closed = false;
  bool done = false;
  std::optional<std::string> failure;
};

DiskWriter::DiskWriter(Fd file) : queue_(std::make_shared<Queue>()) {
  std::thread([queue = queue_](Fd own) { run(*queue, std::move(own)); }, std::move(file)).detach();
}

DiskWriter::~DiskWriter() { finish(); }

void DiskWriter::run(Queue& queue, Fd file) {
  std::unique_lock lock(queue.mutex);
  while (!queue.failure) {
    queue.changed.wait(lock, [&] { return queue.closed || !queue.waiting.empty(); });
    const bool last = queue.waiting.empty();
    const std::string bytes = last ? "" : std::move(queue.waiting.front());
    if (!last) queue.waiting.pop_front();
    lock.unlock();
    // A network file system may report a full disk only when the file is closed.
    const bool written = last ? close(file.release()) == 0 : write_all(file.get(), bytes);
    const int code = errno;
    lock.lock();
    if (!written) queue.failure = errno_text(code);
    if (last) break;
    queue.waiting_bytes -= bytes.size();
    queue.changed.notify_all();
  }
  queue.waiting.clear();
  queue.done = true;
  queue.changed.notify_all();
}

bool DiskWriter::push(std::string bytes, bool waits) {
  std::unique_lock lock(queue_->mutex);
  const auto has_room = [&] { return queue_->failure || queue_->waiting_bytes <= kWaitingByteCap; };
  if (waits && !queue_->changed.wait_for(lock, kStallLimit, has_room))
    queue_->failure = "the disk stopped answering";
  if (queue_->failure) return true;  // finish() tells
  if (queue_->waiting_bytes > kWaitingByteCap) return false;
  queue_->waiting_bytes += bytes.size();
  queue_->waiting.push_back(std::move(bytes));
  queue_->changed.notify_all();
  return true;
}

std::optional<std::string> DiskWriter::finish() {
  std::unique_lock lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
  while (!queue_->done && !queue_->failure) {
    if (queue_->changed.wait_for(lock, kStallLimit) == std::cv_status::timeout) {
      queue_->failure = "the disk stopped answering";
    }
  }
  return queue_->failure;
}

}  // namespace igt
