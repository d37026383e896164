#include "trace/read_ahead.h"

#include <system_error>

namespace igt {
namespace {

constexpr size_t kFewestChunksWorthAThread = 32;

}  // namespace

ReadAhead::ReadAhead(const FileReader& file, const std::vector<ChunkLocation>& chunks)
    : file_(file), chunks_(chunks) {
  if (chunks.size() < kFewestChunksWorthAThread) return;
  try {
    thread_ = std::thread([this] { decode_all(); });
  } catch (const std::system_error&) {
    return;  // a limit on processes
  }
}

ReadAhead::~ReadAhead() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void ReadAhead::decode(size_t chunk) {
  Slot& slot = slots_[chunk % slots_.size()];
  slot.failure = nullptr;
  try {
    slot.rows = slot.decoder.decode(chunks_[chunk].header, file_.payload_at(chunks_[chunk]));
  } catch (...) {
    slot.failure = std::current_exception();
  }
}

void ReadAhead::decode_all() {
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    {
      // The slot of the chunk last asked for is still in use.
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return stopping_ || chunk + 1 < asked_for_ + slots_.size(); });
      if (stopping_) return;
    }
    decode(chunk);
    const std::lock_guard lock(mutex_);
    ++decoded_;
    changed_.notify_all();
  }
}

const Rows* ReadAhead::next() {
  std::unique_lock lock(mutex_);
  const size_t chunk = asked_for_++;
  if (thread_.joinable()) {
    changed_.notify_all();
    changed_.wait(lock, [&] { return decoded_ > chunk; });
  } else {
    decode(chunk);
  }
  const Slot& slot = slots_[chunk % slots_.size()];
  if (slot.failure) std::rethrow_exception(slot.failure);
  return slot.rows;
}

}  // namespace igt
