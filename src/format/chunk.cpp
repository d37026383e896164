#include "format/chunk.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "base/bytes.h"
#include "format/validate.h"

namespace igt {
namespace {

template <class Header>
uint32_t header_checksum(const Header& header) {
  return static_cast<uint32_t>(checksum_of(bytes_of(header).substr(0, offsetof(Header, checksum))));
}

template <class Row, class Access>
using FieldOf = std::decay_t<std::invoke_result_t<Access, Row&>>;

template <class Row>
void decode_rows(const std::vector<StoredColumn>& stored, size_t count, ColumnDecoder& decoder,
                 std::vector<Row>& rows) {
  const auto find = [&](int tag) -> const StoredColumn* {
    const auto found = std::find_if(stored.begin(), stored.end(),
                                    [&](const auto& column) { return column.header.tag == tag; });
    return found != stored.end() ? &*found : nullptr;
  };
  // Most columns are constant: they go into one row, which is then copied.
  Row shared{};
  Row::columns([&](int tag, auto field, Coding) {
    using Field = FieldOf<Row, decltype(field)>;
    if constexpr (!std::is_same_v<Field, std::string>) {
      const StoredColumn* column = find(tag);
      // One that is left out is zero, whatever the row starts with.
      field(shared) = static_cast<Field>(column != nullptr ? column->header.base : 0);
    }
  });
  rows.assign(count, shared);
  Row::columns([&](int tag, auto field, Coding) {
    using Field = FieldOf<Row, decltype(field)>;
    const StoredColumn* column = find(tag);
    if (column == nullptr) return;
    if constexpr (std::is_same_v<Field, std::string>) {
      const auto texts = decoder.texts(*column, count);
      for (size_t i = 0; i < count; ++i) field(rows[i]) = texts[i];
    } else if (column->header.encoding != Encoding::kConstant) {
      const uint64_t* value = decoder.numbers(*column, count).data();
      for (Row& row : rows) field(row) = static_cast<Field>(*value++);
    }
  });
  if (!std::all_of(rows.begin(), rows.end(), [](const Row& row) { return is_valid(row); })) {
    throw Error("a row holds an impossible time, size or id");
  }
}

// A row whose bits are set where the rows differ. One pass over whole rows is far quicker than one
// for each column. Nothing for state, which holds text.
template <class Row>
std::optional<Row> varying_bits(const std::vector<Row>& rows) {
  if constexpr (kIsState<Row>) {
    return std::nullopt;
  } else {
    using Bytes = std::array<uint8_t, sizeof(Row)>;
    const auto first = ByteReader(bytes_of(rows.front())).template read<Bytes>();
    Bytes varying{};
    for (const Row& row : rows) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(&row);
      for (size_t i = 0; i < varying.size(); ++i) varying[i] |= bytes[i] ^ first[i];
    }
    return ByteReader(bytes_of(varying)).template read<Row>();
  }
}

template <size_t Index = 0, class Tables>
Rows* table_of_kind(uint16_t kind, Tables& tables) {
  if constexpr (Index == std::variant_size_v<Rows>) {
    return nullptr;
  } else {
    if (RowOf<std::variant_alternative_t<Index, Rows>>::kKind != kind) {
      return table_of_kind<Index + 1>(kind, tables);
    }
    if (tables[Index].index() != Index) tables[Index].template emplace<Index>();
    return &tables[Index];
  }
}

}  // namespace

uint64_t checksum_of(std::string_view bytes) {
  return bytes.empty() ? XXH3_64bits("", 0) : XXH3_64bits(bytes.data(), bytes.size());
}

FileHeader make_file_header(uint32_t version) {
  FileHeader header{{}, version, 0};
  kFileMagic.copy(header.magic.data(), header.magic.size());
  header.checksum = header_checksum(header);
  return header;
}

std::optional<ChunkHeader> parse_chunk_header(std::string_view bytes) {
  if (bytes.size() < sizeof(ChunkHeader)) return std::nullopt;
  const auto header = ByteReader(bytes).read<ChunkHeader>();
  const bool good = bytes_of(header.sync) == kSyncMarker &&
                    header.checksum == header_checksum(header) && header.rows <= kChunkRowLimit &&
                    header.payload_bytes <= kChunkByteLimit && valid_time(header.first_ns) &&
                    header.last_ns >= header.first_ns &&
                    header.last_ns < kTimeLimitNs + kDurationLimitNs;
  return good ? std::optional(header) : std::nullopt;
}

std::string seal_chunk(ChunkHeader header, std::string_view payload) {
  kSyncMarker.copy(header.sync.data(), header.sync.size());
  header.payload_bytes = static_cast<uint32_t>(payload.size());
  header.payload_checksum = checksum_of(payload);
  header.checksum = header_checksum(header);
  return std::string(bytes_of(header)).append(payload);
}

std::string ChunkEncoder::encode(const Rows& rows, ChunkHeader header) {
  std::string payload;
  std::visit(
      [&](const auto& table) {
        using Row = RowOf<decltype(table)>;
        header.kind = Row::kKind;
        header.rows = static_cast<uint32_t>(table.size());
        if constexpr (!kIsState<Row>) {
          header.first_ns = kTimeLimitNs;
          for (const Row& row : table) {
            header.first_ns = std::min(header.first_ns, row.start_ns);
            header.last_ns = std::max(header.last_ns, end_of(row));
          }
        }
        const std::optional<Row> varying = varying_bits(table);
        Row::columns([&](int tag, auto field, Coding coding) {
          if constexpr (std::is_same_v<FieldOf<Row, decltype(field)>, std::string>) {
            std::vector<std::string_view> texts(table.size());
            std::transform(table.begin(), table.end(), texts.begin(), field);
            columns_.texts(static_cast<uint16_t>(tag), texts, payload);
          } else {
            // One value stands for a constant column, as most are.
            values_.resize(
                varying && field(*varying) == FieldOf<Row, decltype(field)>{} ? 1 : table.size());
            std::transform(table.data(), table.data() + values_.size(), values_.begin(),
                           [&](const Row& row) { return static_cast<uint64_t>(field(row)); });
            columns_.numbers(static_cast<uint16_t>(tag), coding == Coding::kDelta, values_,
                             payload);
          }
        });
      },
      rows);
  return seal_chunk(header, payload);
}

const Rows* ChunkDecoder::decode(const ChunkHeader& header, std::string_view payload) {
  Rows* rows = table_of_kind(header.kind, tables_);
  if (rows == nullptr) return nullptr;
  const auto stored = split_columns(payload);
  std::visit([&](auto& table) { decode_rows(stored, header.rows, columns_, table); }, *rows);
  return rows;
}

}  // namespace igt
