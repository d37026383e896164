#include "trace/import/source.h"

#include <fmt/core.h>
#include <zlib.h>

#include "base/error.h"

namespace igt {
namespace {

constexpr size_t kStartBytes = 4096, kInputBytes = 256 << 10;

// Real traces shrink up to about fiftyfold.
constexpr uint64_t kAllowanceBytes = 64 << 20, kMostExpansion = 400;

constexpr int kGzipWindow = 15 + 16;

}  // namespace

Source::Source(int fd, uint64_t size, OnProgress on_progress)
    : fd_(fd), size_(size), on_progress_(std::move(on_progress)), start_(kStartBytes, '\0') {
  if (read_at(fd, 0, 2) == "\x1f\x8b") {
    zlib_ = std::make_unique<z_stream>();
    if (inflateInit2(zlib_.get(), kGzipWindow) != Z_OK) throw std::bad_alloc();
    input_.resize(kInputBytes);
  }
  start_.resize(produce(start_.data(), start_.size()));
}

Source::~Source() {
  if (zlib_) inflateEnd(zlib_.get());
}

size_t Source::read(char* to, size_t count) {
  const size_t held = start_.copy(to, count, start_taken_);
  start_taken_ += held;
  return held + produce(to + held, count - held);
}

size_t Source::produce(char* to, size_t count) {
  return zlib_ ? inflate_into(to, count) : read_file(to, count);
}

size_t Source::read_file(char* to, size_t count) {
  size_t filled = 0;
  while (filled < count) {
    const ssize_t got = pread(fd_, to + filled, count - filled, static_cast<off_t>(offset_));
    if (got == 0) break;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw Error(errno_text());
    filled += static_cast<size_t>(got);
    offset_ += static_cast<uint64_t>(got);
  }
  if (on_progress_) on_progress_(static_cast<double>(offset_) / static_cast<double>(size_ + 1));
  return filled;
}

size_t Source::inflate_into(char* to, size_t count) {
  z_stream& stream = *zlib_;
  stream.next_out = reinterpret_cast<Bytef*>(to);
  stream.avail_out = static_cast<uInt>(count);
  while (stream.avail_out > 0 && !ended_) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<Bytef*>(input_.data());
      stream.avail_in = static_cast<uInt>(read_file(input_.data(), input_.size()));
    }
    if (!in_member_) {  // files that were joined have several; what else follows is padding
      in_member_ = stream.avail_in > 0 && *stream.next_in == 0x1f;
      ended_ = !in_member_;
      inflateReset(&stream);
      continue;
    }
    const int result = inflate(&stream, Z_NO_FLUSH);
    in_member_ = result != Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END) continue;
    ended_ = true;
    damage_ =
        fmt::format("its gzip data is {} at byte {}",
                    result == Z_BUF_ERROR ? "cut short" : "damaged", offset_ - stream.avail_in);
  }
  produced_ += count - stream.avail_out;
  if (produced_ > kAllowanceBytes + kMostExpansion * (offset_ - stream.avail_in)) {
    throw Error("it expands over 400-fold, far more than a trace does",
                "If you trust it, gunzip it first.");
  }
  return count - stream.avail_out;
}

}  // namespace igt
