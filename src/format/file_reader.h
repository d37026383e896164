#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/file.h"
#include "format/chunk.h"

namespace igt {

constexpr const char* kTraceKinds =
    "igt reads its own .igt files, PyTorch's and other Chrome-format JSON, nvprof's databases and "
    "nsys's SQLite exports.";

struct ChunkLocation {
  uint64_t offset = 0;
  ChunkHeader header{};
};

// What a scan could not use.
struct Damage {
  struct Stretch {
    uint64_t offset, bytes;
  };
  std::vector<Stretch> stretches;  // the first few
  int64_t unreadable_bytes = 0;
  int64_t missing_chunks = 0;  // told by gaps in the sequence
  int64_t foreign_chunks = 0;  // intact, and of another recording or repeated
};

// Finds the whole chunks in a file that may be cut, damaged or hostile.
class FileReader {
 public:
  // Throws where the file is empty, foreign or from a later format.
  explicit FileReader(Fd file);

  using Visit = std::function<void(const ChunkLocation&, std::string_view payload)>;
  Damage scan(const Visit& visit) const;

  // Throws if the file has changed since the scan.
  std::string payload_at(const ChunkLocation& chunk) const;

  void copy_bytes(const std::function<void(std::string_view)>& sink) const;

  uint64_t size() const { return size_; }

 private:
  uint64_t next_marker(uint64_t from) const;

  Fd file_;
  uint64_t size_ = 0;
  uint64_t first_chunk_ = 0;
};

}  // namespace igt
