#include "format/columns.h"

#include <zstd.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"

namespace igt {
namespace {

constexpr int kZstdLevel = 1;
constexpr size_t kColumnLimit = 256;

uint64_t zigzag(uint64_t delta) { return (delta << 1) ^ (0 - (delta >> 63)); }
uint64_t unzigzag(uint64_t coded) { return (coded >> 1) ^ (0 - (coded & 1)); }

void append_column(ColumnHeader header, std::string_view data, std::string& payload) {
  header.bytes = static_cast<uint32_t>(data.size());
  payload.append(bytes_of(header)).append(data);
}

// With the width known, the compiler does this in one pass and with vectors.
template <size_t Width>
void join_planes(const uint8_t* __restrict planes, size_t rows, uint64_t base,
                 uint64_t* __restrict values) {
  for (size_t i = 0; i < rows; ++i) {
    std::conditional_t<Width <= 4, uint32_t, uint64_t> value = 0;
    for (size_t plane = Width; plane-- > 0;) value = value << 8 | planes[plane * rows + i];
    values[i] = base + value;
  }
}

constexpr std::array kPlaneJoiners{join_planes<0>, join_planes<1>, join_planes<2>,
                                   join_planes<3>, join_planes<4>, join_planes<5>,
                                   join_planes<6>, join_planes<7>, join_planes<8>};

}  // namespace

std::vector<StoredColumn> split_columns(std::string_view payload) {
  std::vector<StoredColumn> columns;
  ByteReader reader(payload);
  while (!reader.rest().empty()) {
    if (columns.size() == kColumnLimit) throw Error("a chunk has too many columns");
    const auto header = reader.read<ColumnHeader>();
    columns.push_back({header, reader.take(header.bytes)});
  }
  return columns;
}

uint64_t text_bytes_in(std::string_view payload) {
  uint64_t bytes = 0;
  for (ByteReader reader(payload); reader.rest().size() >= sizeof(ColumnHeader);) {
    const auto header = reader.read<ColumnHeader>();
    if (header.encoding == Encoding::kText && header.base <= kColumnTextLimit) bytes += header.base;
    reader.take(std::min<size_t>(header.bytes, reader.rest().size()));
  }
  return bytes;
}

ColumnEncoder::ColumnEncoder() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {}

void ColumnEncoder::compress(std::string_view bytes, std::string& out) {
  const size_t start = out.size();
  const size_t room = ZSTD_compressBound(bytes.size());
  out.resize(start + room);
  const size_t size =
      ZSTD_compressCCtx(context_.get(), &out[start], room, bytes.data(), bytes.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) throw Error(std::string("zstd: ") + ZSTD_getErrorName(size));
  out.resize(start + size);
}

void ColumnEncoder::numbers(uint16_t tag, bool delta, std::vector<uint64_t>& values,
                            std::string& payload) {
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  if (*low == *high) {
    if (*low != 0) append_column({tag, Encoding::kConstant, 0, 0, *low}, {}, payload);
    return;
  }
  ColumnHeader header{tag, delta ? Encoding::kDelta : Encoding::kOffset, 0, 0,
                      delta ? values.front() : *low};
  uint64_t previous = header.base;
  uint64_t used_bits = 0;
  for (uint64_t& value : values) {
    value = delta ? zigzag(value - std::exchange(previous, value)) : value - header.base;
    used_bits |= value;
  }
  // A frame for each byte plane gives each its own entropy table: low bytes are noise, high
  // bytes nearly constant.
  std::string data;
  scratch_.resize(values.size());
  for (; used_bits != 0; used_bits >>= 8, ++header.width) {
    const unsigned shift = 8U * header.width;
    std::transform(values.begin(), values.end(), scratch_.begin(),
                   [shift](uint64_t value) { return static_cast<char>(value >> shift); });
    compress(scratch_, data);
  }
  append_column(header, data, payload);
}

void ColumnEncoder::texts(uint16_t tag, const std::vector<std::string_view>& values,
                          std::string& payload) {
  scratch_.clear();
  for (const auto text : values) {
    scratch_.append(bytes_of(static_cast<uint32_t>(text.size()))).append(text);
  }
  if (scratch_.size() == values.size() * sizeof(uint32_t)) return;
  std::string data;
  compress(scratch_, data);
  append_column({tag, Encoding::kText, 0, 0, scratch_.size()}, data, payload);
}

ColumnDecoder::ColumnDecoder() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

std::string_view ColumnDecoder::decompress(std::string_view data, size_t size) {
  if (scratch_.size() < size) scratch_.resize(size);
  if (ZSTD_decompressDCtx(context_.get(), scratch_.data(), size, data.data(), data.size()) !=
      size) {
    throw Error("a column does not decompress to its stated size");
  }
  return {scratch_.data(), size};
}

const std::vector<uint64_t>& ColumnDecoder::numbers(const StoredColumn& column, size_t rows) {
  const ColumnHeader& header = column.header;
  const bool delta = header.encoding == Encoding::kDelta;
  if ((!delta && header.encoding != Encoding::kOffset) || header.width > sizeof(uint64_t)) {
    throw Error("a column of numbers has an unknown encoding");
  }
  const auto* plane =
      reinterpret_cast<const uint8_t*>(decompress(column.data, rows * header.width).data());
  values_.resize(rows);
  kPlaneJoiners[header.width](plane, rows, delta ? 0 : header.base, values_.data());
  if (delta) {
    uint64_t running = header.base;
    for (uint64_t& value : values_) value = running += unzigzag(value);
  }
  return values_;
}

std::vector<std::string_view> ColumnDecoder::texts(const StoredColumn& column, size_t rows) {
  if (column.header.encoding != Encoding::kText) throw Error("a column of text holds numbers");
  if (column.header.base > kColumnTextLimit) throw Error("a column of text is over 16 MiB");
  ByteReader reader(decompress(column.data, column.header.base));
  std::vector<std::string_view> values(rows);
  for (auto& text : values) text = reader.take(reader.read<uint32_t>());
  return values;
}

}  // namespace igt
