#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "format/file_reader.h"

namespace igt {

// Reads and decodes chunks in order, on a thread of its own, while the caller uses earlier ones.
class ReadAhead {
 public:
  // Both must outlive this. Where no thread can be had, next() does the work itself.
  ReadAhead(const FileReader& file, const std::vector<ChunkLocation>& chunks);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  // To be called once for each chunk. It returns and throws as ChunkDecoder::decode does.
  const Rows* next();

 private:
  struct Slot {
    ChunkDecoder decoder;
    const Rows* rows = nullptr;
    std::exception_ptr failure;
  };

  void decode(size_t chunk);
  void decode_all();

  const FileReader& file_;
  const std::vector<ChunkLocation>& chunks_;
  std::array<Slot, 16> slots_;  // enough to ride out the caller's bursts of sorting
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t decoded_ = 0;
  size_t asked_for_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace igt
