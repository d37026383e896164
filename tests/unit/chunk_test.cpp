#include "format/chunk.h"
#include "base/bytes.h"
#include "format/validate.h"
#include "unit/support.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

// Each column gets a width of its own, so constant, narrow and full columns all occur.
template <class Row>
std::vector<Row> any_rows() {
  Row valid;
  Row::columns([&](int, auto field, Coding) {
    // The first such column of state is its id, which may not be 0.
    if constexpr (sizeof field(valid) == sizeof(uint32_t)) {
      if (!is_valid(valid)) field(valid) = static_cast<uint32_t>(any_between(1, kIdLimit - 1));
    }
  });
  std::vector<Row> rows(1 + any_index(6), valid);
  Row::columns([&](int, auto field, Coding) {
    using Field = std::decay_t<decltype(field(rows[0]))>;
    const uint64_t mask = ~uint64_t{0} >> any_index(64);
    const bool constant = any_index(4) == 0;
    for (Row& row : rows) {
      const Row before = row;
      if constexpr (std::is_same_v<Field, std::string>) {
        field(row) = any_bytes();
      } else {
        field(row) = static_cast<Field>(constant ? mask : any_bits() & mask);
      }
      if (!is_valid(row)) row = before;
    }
  });
  return rows;
}

std::string text_of(const Rows& rows) {
  std::string text = std::to_string(rows.index());
  std::visit(
      [&](const auto& table) {
        for (const auto& row : table) text += columns_of(row) + "\n";
      },
      rows);
  return text;
}

template <size_t... Index>
std::vector<Rows> any_rows_of_every_kind(std::index_sequence<Index...> /*kinds*/) {
  return {any_rows<RowOf<std::variant_alternative_t<Index, Rows>>>()...};
}

std::string payload_of(const Rows& rows) {
  return ChunkEncoder().encode(rows, {}).substr(sizeof(ChunkHeader));
}

std::string decoded(uint16_t kind, uint32_t count, const std::string& payload) {
  ChunkHeader header{};
  header.kind = kind;
  header.rows = count;
  ChunkDecoder decoder;
  const Rows* rows = decoder.decode(header, payload);
  return rows != nullptr ? text_of(*rows) : "skipped";
}

std::string column_bytes(ColumnHeader header, const std::string& data = "") {
  header.bytes = static_cast<uint32_t>(data.size());
  return std::string(bytes_of(header)) + data;
}

TEST(Columns, any_numbers_read_back_in_both_codings) {
  for_all([] {
    std::vector<uint64_t> values{any_bits(), 0, UINT64_MAX};
    values.resize(1 + any_index(3));
    values.push_back(values[0] + 1);
    for (size_t count = any_index(20); count > 0; --count) values.push_back(any_of_width(63));
    for (const bool delta : {false, true}) {
      std::vector<uint64_t> scratch = values;
      std::string payload;
      ColumnEncoder().numbers(7, delta, scratch, payload);
      HOLDS(ColumnDecoder().numbers(split_columns(payload).at(0), values.size()) == values);
    }
  });
}

TEST(Chunk, rows_of_every_kind_read_back) {
  ChunkEncoder encoder;
  ChunkDecoder decoder;  // shared, so that anything left over from another chunk would show
  for_all([&] {
    constexpr auto kKinds = std::make_index_sequence<std::variant_size_v<Rows>>();
    for (const Rows& rows : any_rows_of_every_kind(kKinds)) {
      const std::string chunk = encoder.encode(rows, {});
      const auto header = parse_chunk_header(chunk);
      HOLDS(header.has_value());
      HOLDS(text_of(*decoder.decode(header.value(), chunk.substr(sizeof(ChunkHeader)))) ==
            text_of(rows));
    }
  });
}

// Users' files hold these bytes, so a change that breaks this test breaks their traces.
TEST(Chunk, the_documented_layout_is_what_is_written) {
  using namespace std::string_literals;
  Call call;
  call.thread = 0x0102;
  ChunkHeader given{};
  given.run = 3;
  given.sequence = 4;
  const std::string chunk = ChunkEncoder().encode(std::vector{call}, given);
  EXPECT_EQ(chunk.substr(0, 24), "\xf1igt\x9c\0\x7e\xd3\2\0\3\0\1\0\0\0\x10\0\0\0\4\0\0\0"s);
  EXPECT_EQ(chunk.substr(56), "\5\0\0\0\0\0\0\0\2\1\0\0\0\0\0\0"s);
  EXPECT_EQ(bytes_of(make_file_header()).substr(0, 12), "\x89IGT\r\n\x1a\n\1\0\0\0"s);
  EXPECT_EQ(checksum_of(""), 0x2D06800538D394C2U);  // XXH3's published value
}

TEST(Chunk, its_header_spans_its_rows) {
  const auto chunk = ChunkEncoder().encode(std::vector{kernel_at(50, 100), kernel_at(20, 5)}, {});
  const auto header = ByteReader(chunk).read<ChunkHeader>();
  EXPECT_EQ(header.first_ns, 20);
  EXPECT_EQ(header.last_ns, 150);
}

TEST(Chunk, any_flipped_bit_in_a_header_is_noticed) {
  const std::string chunk = ChunkEncoder().encode(std::vector{kernel_at(1, 2)}, {});
  for (size_t bit = 0; bit < 8 * sizeof(ChunkHeader); ++bit) {
    std::string changed = chunk;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
    EXPECT_FALSE(parse_chunk_header(changed)) << bit;
  }
}

TEST(Chunk, unknown_kinds_are_skipped) {
  EXPECT_EQ(decoded(31, 1, "anything"), "skipped");
  EXPECT_EQ(decoded(999, 1, "anything"), "skipped");
}

TEST(Chunk, unknown_columns_are_skipped_whatever_their_encoding) {
  const Rows rows = std::vector{kernel_at(1, 2), kernel_at(3, 4)};
  const std::string later = column_bytes({900, static_cast<Encoding>(77), 200, 0, 5}, "not zstd");
  EXPECT_EQ(decoded(Work::kKind, 2, later + payload_of(rows) + later), text_of(rows));
}

TEST(Chunk, missing_columns_read_as_zero) {
  EXPECT_EQ(decoded(Work::kKind, 2, ""), text_of(std::vector<Work>(2)));
}

TEST(Chunk, malformed_columns_are_refused) {
  const auto refusal = [](uint16_t kind, uint32_t count, const std::string& payload) {
    return error_of([&] { decoded(kind, count, payload); });
  };
  const std::string two = payload_of(std::vector{kernel_at(1, 2), kernel_at(3, 4)});
  EXPECT_CONTAINS(refusal(Work::kKind, 3, two), "stated size");
  EXPECT_CONTAINS(refusal(Work::kKind, 2, two.substr(0, two.size() - 1)), "past the end");
  EXPECT_CONTAINS(refusal(Work::kKind, 1, column_bytes({1, Encoding::kDelta, 9, 0, 0})),
                  "encoding");
  EXPECT_CONTAINS(refusal(Note::kKind, 1, column_bytes({1, Encoding::kText, 0, 0, 1ULL << 40})),
                  "over 16 MiB");
  EXPECT_CONTAINS(refusal(Note::kKind, 2, payload_of(std::vector{Note{"one"}})), "past the end");
}

TEST(Chunk, impossible_rows_are_refused) {
  const auto refusal = [](const auto& row) {
    return error_of([&] { decoded(row.kKind, 1, payload_of(std::vector{row})); });
  };
  EXPECT_CONTAINS(refusal(kernel_at(-1, 1)), "impossible");
  EXPECT_CONTAINS(refusal(kernel_at(1, -1)), "impossible");
  EXPECT_CONTAINS(refusal(kernel_at(1, kDurationLimitNs)), "impossible");
  EXPECT_CONTAINS(refusal(Scope{5, 5, 1, 0}), "impossible");
  EXPECT_CONTAINS(refusal(Name{kIdLimit, "x", ""}), "impossible");
  EXPECT_CONTAINS(refusal(End{-1, 0}), "impossible");
}

}  // namespace
}  // namespace igt
