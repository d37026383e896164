#include "format/ring.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"

namespace igt {
namespace {

constexpr int64_t kLongestWaitNs = kSecond;
constexpr int64_t kSilentRecorderNs = 500 * kMillisecond;

}  // namespace

Fd create_ring_file(size_t capacity) {
  Fd file(memfd_create("igt-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || ftruncate(file.get(), static_cast<off_t>(page_bytes() + capacity)) != 0 ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    throw errno_error("cannot make shared memory", "Check 'ulimit -f' and 'ulimit -n'.");
  }
  return file;
}

RingMapping::RingMapping(int fd) {
  struct stat info{};
  if (fstat(fd, &info) != 0) throw errno_error("cannot map a ring");
  const size_t page = page_bytes();
  capacity_ = static_cast<size_t>(info.st_size) - page;
  mapped_bytes_ = page + 2 * capacity_;
  void* area = mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (area == MAP_FAILED) throw errno_error("cannot map a ring");
  base_ = static_cast<char*>(area);
  data_ = base_ + page;
  if (!place(fd)) {
    const std::string reason = errno_text();
    munmap(base_, mapped_bytes_);
    throw Error("cannot map a ring: " + reason);
  }
}

// The control page comes last, since it is what lets writers in.
bool RingMapping::place(int fd) {
  const auto map = [&](char* address, size_t bytes, size_t offset) {
    return mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
                static_cast<off_t>(offset)) != MAP_FAILED;
  };
  const size_t page = page_bytes();
  return map(data_ + capacity_, capacity_, page) && map(base_, page + capacity_, 0);
}

void RingMapping::replace_with(int fd) {
  struct stat info{};
  if (fstat(fd, &info) != 0 || static_cast<size_t>(info.st_size) != page_bytes() + capacity_) {
    throw Error("the ring has another size");
  }
  if (!place(fd)) throw errno_error("cannot map a ring");
}

RingMapping::~RingMapping() { munmap(base_, mapped_bytes_); }

void RingMapping::populate() { madvise(data_, capacity_, MADV_POPULATE_WRITE); }

// The memory is closed before it is moved into place, so no other thread finds it open.
void RingMapping::detach() {
  void* area = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (area == MAP_FAILED) return;
  static_cast<RingControl*>(area)->closed = 1;
  if (mremap(area, mapped_bytes_, mapped_bytes_, MREMAP_MAYMOVE | MREMAP_FIXED, base_) ==
      MAP_FAILED)
    munmap(area, mapped_bytes_);
}

bool RingWriter::wait_for_reader(uint64_t tail) {
  RingControl& shared = control();
  if (shared.given_up_at.load(std::memory_order_relaxed) == tail + 1) return false;
  const int saved_errno = errno;
  const int64_t start_ns = now_ns();
  int64_t last_beat_ns = start_ns;
  uint64_t beat = shared.heartbeat;
  while (shared.tail == tail && shared.closed == 0) {
    const int64_t time_ns = now_ns();
    if (const uint64_t latest = shared.heartbeat; latest != beat) {
      beat = latest;
      last_beat_ns = time_ns;
    }
    if (time_ns - start_ns > kLongestWaitNs || time_ns - last_beat_ns > kSilentRecorderNs) break;
    sleep_ns(200 * kMicrosecond);
  }
  errno = saved_errno;
  if (shared.tail != tail) return true;
  shared.given_up_at = tail + 1;
  return false;
}

RingReader::Drained RingReader::drain(const Visit& visit, bool last) {
  RingControl& shared = control();
  shared.heartbeat.fetch_add(1, std::memory_order_relaxed);
  const uint64_t head = shared.head.load(std::memory_order_acquire);
  const uint64_t start = tail_;
  if (head - start > capacity() || head % kWord != 0) return {0, last ? 1 : 0};

  Drained drained;
  uint64_t released = start;
  // Writers rely on free room being zero: that is what an uncommitted record looks like.
  const auto release = [&] {
    std::memset(at(released), 0, tail_ - released);
    shared.tail.store(released = tail_, std::memory_order_release);
  };
  bool in_gap = false;
  while (tail_ != head) {
    const uint64_t word = word_at(tail_).load(std::memory_order_acquire);
    const bool committed = (word & kCommitted) != 0;
    const size_t length = static_cast<uint32_t>(word);
    const bool fits = footprint(length) <= head - tail_;
    if (!committed && fits && !last) break;
    if (committed && fits) {
      copy_.assign(at(tail_) + kWord, length);
      visit(static_cast<Message>(word >> 32), copy_);
    } else if (!in_gap) {
      ++drained.bad_records;
    }
    in_gap = word == 0 || !fits;
    tail_ += fits ? footprint(length) : kWord;
    if (tail_ - released >= capacity() / 8) release();
  }
  if (tail_ != released) release();
  drained.bytes = tail_ - start;
  return drained;
}

}  // namespace igt
