// The framing of an .igt file, and rows to a chunk and back. See docs/file-format.md.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "format/columns.h"
#include "format/rows.h"

namespace igt {

constexpr std::string_view kFileMagic{"\x89IGT\r\n\x1a\n", 8};
constexpr std::string_view kSyncMarker{"\xf1igt\x9c\x00\x7e\xd3", 8};
constexpr uint32_t kFormatVersion = 1;
constexpr size_t kChunkRowLimit = 1 << 16;
constexpr size_t kChunkByteLimit = 40 << 20;

struct FileHeader {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t checksum;
};
static_assert(sizeof(FileHeader) == 16);

struct ChunkHeader {
  std::array<char, 8> sync;
  uint16_t kind;
  uint16_t run;  // of the events; 0 for state
  uint32_t rows;
  uint32_t payload_bytes;
  uint32_t sequence;  // counts up from 0, so a gap shows a lost chunk
  int64_t first_ns;   // the earliest start and the latest end, in the rows' own clock
  int64_t last_ns;
  uint64_t payload_checksum;
  uint32_t recording;  // random, the same throughout a file
  uint32_t checksum;
};
static_assert(sizeof(ChunkHeader) == 56);

FileHeader make_file_header(uint32_t version = kFormatVersion);
uint64_t checksum_of(std::string_view bytes);

// Nothing where the bytes are not a whole, intact header within the limits.
std::optional<ChunkHeader> parse_chunk_header(std::string_view bytes);

// Fills in the marker, the size and both checksums, and returns the whole chunk.
std::string seal_chunk(ChunkHeader header, std::string_view payload);

class ChunkEncoder {
 public:
  // `header` gives the run, sequence and recording. There must be at least one row.
  std::string encode(const Rows& rows, ChunkHeader header);

 private:
  ColumnEncoder columns_;
  std::vector<uint64_t> values_;
};

class ChunkDecoder {
 public:
  // Null for a kind from a later release. Throws on bad rows. Good until the next call.
  const Rows* decode(const ChunkHeader& header, std::string_view payload);

 private:
  ColumnDecoder columns_;
  std::array<Rows, std::variant_size_v<Rows>> tables_;  // one of each kind, to reuse its memory
};

}  // namespace igt
