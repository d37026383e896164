// Makes traces for tests, both those that igt would write and those that it never would.
#pragma once

#include <string>
#include <vector>

#include "analysis/summary/summarizer.h"
#include "format/file_writer.h"

namespace igt {

Fd file_holding(std::string_view bytes);
Trace trace_of(std::string_view bytes);

// The chunks of an undamaged file.
std::vector<ChunkLocation> chunks_of(std::string_view bytes);

Work kernel_at(int64_t start_ns, int64_t duration_ns, uint32_t name = kOtherName);

// Writes through FileWriter. Process 1 and device 1 exist from the start.
class TraceBuilder {
 public:
  TraceBuilder();

  uint32_t name(const std::string& text);
  uint32_t scope(uint32_t parent, const std::string& range);

  // Each call makes one chunk of events.
  template <class Row>
  void add(const std::vector<Row>& rows, uint16_t run = 1) {
    if constexpr (kIsState<Row>) {
      for (const Row& row : rows) catalog_.add(row);
    }
    writer_.write(rows, run);
  }

  void start_segment(std::vector<OpenRange> open = {}) {
    writer_.start_segment(std::move(open), 1);
  }

  // The file so far, and the file with its end.
  const std::string& bytes() const { return bytes_; }
  const std::string& finish();

  Summary summary(const SummaryOptions& options = {});

 private:
  std::string bytes_;
  Catalog catalog_;
  FileWriter writer_;
  uint32_t last_name_ = kOtherName;
  uint32_t last_scope_ = 0;
  bool finished_ = false;
};

// Writes any chunk at all, with good checksums.
class RawFile {
 public:
  RawFile();

  void add(const Rows& rows, uint16_t run = 1);
  void add_payload(uint16_t kind, uint32_t rows, std::string_view payload, uint16_t run = 1);

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  ChunkEncoder encoder_;
  uint32_t sequence_ = 0;
};

}  // namespace igt
