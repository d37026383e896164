// One column of a chunk, to bytes and back.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace igt {

constexpr size_t kColumnTextLimit = 16 << 20;

enum class Encoding : uint8_t { kConstant, kOffset, kDelta, kText };

struct ColumnHeader {
  uint16_t tag;
  Encoding encoding;
  uint8_t width;   // byte planes
  uint32_t bytes;  // compressed, after this header
  uint64_t base;   // the constant, the smallest value, the first value, or the text's length
};
static_assert(sizeof(ColumnHeader) == 16);

struct StoredColumn {
  ColumnHeader header;
  std::string_view data;
};

std::vector<StoredColumn> split_columns(std::string_view payload);

// The most text that decoding the payload can give, told without decoding it.
uint64_t text_bytes_in(std::string_view payload);

class ColumnEncoder {
 public:
  ColumnEncoder();

  // Both append to `payload`, and leave out a column that is all zero or all empty.
  void numbers(uint16_t tag, bool delta, std::vector<uint64_t>& values, std::string& payload);
  void texts(uint16_t tag, const std::vector<std::string_view>& values, std::string& payload);

 private:
  void compress(std::string_view bytes, std::string& out);

  std::shared_ptr<ZSTD_CCtx_s> context_;
  std::string scratch_;
};

// Throws on bad input. What it returns is good until the next call.
class ColumnDecoder {
 public:
  ColumnDecoder();

  const std::vector<uint64_t>& numbers(const StoredColumn& column, size_t rows);
  std::vector<std::string_view> texts(const StoredColumn& column, size_t rows);

 private:
  std::string_view decompress(std::string_view data, size_t size);

  std::shared_ptr<ZSTD_DCtx_s> context_;
  std::string scratch_;
  std::vector<uint64_t> values_;
};

}  // namespace igt
