#include "format/file_writer.h"

#include <algorithm>
#include <random>

#include "base/bytes.h"

namespace igt {
namespace {

constexpr size_t kSegmentBytes = 1 << 20;
constexpr size_t kStateBytesPerChunk = 1 << 20;

template <class Map>
auto values_of(const Map& map) {
  std::vector<typename Map::mapped_type> values;
  values.reserve(map.size());
  for (const auto& entry : map) values.push_back(entry.second);
  return values;
}

std::vector<ClockPair> latest_pair_of_each_clock(const Catalog::Clocks& clocks) {
  std::vector<ClockPair> latest;
  for (auto end = clocks.end(); end != clocks.begin();) {
    latest.push_back(std::prev(end)->second);
    end = clocks.lower_bound({latest.back().device, 0});
  }
  return latest;
}

}  // namespace

FileWriter::FileWriter(const Catalog& catalog, Output output)
    : catalog_(catalog), output_(std::move(output)), recording_(std::random_device()()) {
  output_(std::string(bytes_of(make_file_header())));
  start_segment({}, 0);
}

template <class Row>
void FileWriter::need(Needed<Row>& table, uint32_t id,
                      const Row* (Catalog::*find)(decltype(Row::id)) const) {
  if (id < table.stated.size() && table.stated[id]) return;
  const Row* row = (catalog_.*find)(id);
  if (row == nullptr) return;
  if (id >= table.stated.size()) table.stated.resize(id + 1);
  table.stated[id] = true;
  need_references(row, 1);
  table.rows.push_back(*row);
}

template <class Row>
void FileWriter::need_references(const Row* rows, size_t count) {
  Row::columns([&](int, auto field, Coding coding) {
    constexpr Coding kTable = kCodingOf<std::decay_t<decltype(field(*rows))>>;
    if constexpr (kTable != Coding::kPlain) {
      if (coding == Coding::kDelta) return;  // its own id
      uint32_t previous = 0;
      for (size_t i = 0; i < count; ++i) {
        const uint32_t id = field(rows[i]);
        if (id == 0 || id == std::exchange(previous, id)) continue;
        if constexpr (kTable == Coding::kName) need(names_, id, &Catalog::find_name);
        if constexpr (kTable == Coding::kScope) need(scopes_, id, &Catalog::find_scope);
        if constexpr (kTable == Coding::kFrame) need(frames_, id, &Catalog::find_frame);
        if constexpr (kTable == Coding::kProcess) need(processes_, id, &Catalog::find_process);
        if constexpr (kTable == Coding::kDevice) need(devices_, id, &Catalog::find_device);
      }
    }
  });
}

template <class Row>
void FileWriter::emit_state(std::vector<Row> rows) {
  std::vector<Row> piece;
  size_t bytes = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    bytes += bytes_in(rows[i]);
    piece.push_back(std::move(rows[i]));
    if (bytes >= kStateBytesPerChunk || piece.size() == kChunkRowLimit || i + 1 == rows.size()) {
      emit(std::exchange(piece, {}), 0);
      bytes = 0;
    }
  }
}

void FileWriter::emit(const Rows& rows, uint16_t run) {
  ChunkHeader header{};
  header.run = run;
  header.sequence = sequence_++;
  header.recording = recording_;
  std::string chunk = encoder_.encode(rows, header);
  const bool restated = run == 0 || std::holds_alternative<std::vector<OpenRange>>(rows);
  (restated ? segment_state_bytes_ : segment_event_bytes_) += chunk.size();
  if (!output_(std::move(chunk))) {
    ++dropped_chunks_;
    segment_has_gap_ = true;
  }
}

void FileWriter::write(const Rows& rows, uint16_t run) {
  std::visit(
      [&](const auto& table) {
        if (table.empty()) return;
        need_references(table.data(), table.size());
        emit_state(std::exchange(names_.rows, {}));
        emit_state(std::exchange(scopes_.rows, {}));
        emit_state(std::exchange(frames_.rows, {}));
        emit_state(std::exchange(processes_.rows, {}));
        emit_state(std::exchange(devices_.rows, {}));
        if constexpr (kIsState<RowOf<decltype(table)>>) {
          emit_state(table);
        } else if (table.size() <= kChunkRowLimit) {
          emit(rows, run);
        } else {
          for (size_t at = 0; at < table.size(); at += kChunkRowLimit) {
            const auto* first = &table[at];
            emit(std::vector(first, first + std::min(kChunkRowLimit, table.size() - at)), run);
          }
        }
      },
      rows);
}

// Restating never takes more than about a tenth of a file.
bool FileWriter::segment_is_full() const {
  return segment_has_gap_ ||
         segment_event_bytes_ >= std::max(kSegmentBytes, 10 * segment_state_bytes_);
}

void FileWriter::start_segment(std::vector<OpenRange> open_ranges, uint16_t run) {
  names_ = {};
  scopes_ = {};
  frames_ = {};
  processes_ = {};
  devices_ = {};
  segment_event_bytes_ = segment_state_bytes_ = 0;
  segment_has_gap_ = false;
  emit_state(std::vector{Segment{segment_++}});
  emit_state(values_of(catalog_.facts()));
  emit_state(values_of(catalog_.runs()));
  emit_state(values_of(catalog_.tallies()));
  emit_state(catalog_.notes());
  write(values_of(catalog_.absences()), 0);
  emit_state(latest_pair_of_each_clock(catalog_.clocks()));
  open_ranges.resize(std::min(open_ranges.size(), kChunkRowLimit));
  write(std::move(open_ranges), run);
}

}  // namespace igt
