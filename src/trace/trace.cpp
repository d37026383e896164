#include "trace/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/bytes.h"
#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"
#include "trace/read_ahead.h"

namespace igt {
namespace {

constexpr size_t kCatalogByteLimit = 512 << 20;

// What state may expand to. The allowance holds every name of a recording, however well they pack.
constexpr uint64_t kStateAllowanceBytes = 96 << 20;
constexpr uint64_t kStateBytesPerFileByte = 1024;

constexpr size_t kBadChunksNamed = 3;

}  // namespace

Trace::Trace(Fd file, std::string name) : name_(std::move(name)), file_(std::move(file)) {
  report(file_.scan([&](const auto& chunk, auto payload) { take_chunk(chunk, payload); }));
  if (!catalog_.end()) recover_open_ranges();
}

const Rows* Trace::unless_bad(const ChunkLocation& chunk,
                              const std::function<const Rows*()>& decode) {
  try {
    return decode();
  } catch (const Error& error) {
    report_bad_chunk(chunk.offset, error.what());
    return nullptr;
  }
}

void Trace::take_chunk(const ChunkLocation& chunk, std::string_view payload) {
  const uint16_t kind = chunk.header.kind;
  fingerprint_ = checksum_of(
      bytes_of(std::array<uint64_t, 6>{fingerprint_, kind, chunk.header.run, chunk.header.rows,
                                       chunk.header.sequence, chunk.header.payload_checksum}));
  if (kind == Segment::kKind) last_open_ranges_.reset();
  if (kind == OpenRange::kKind) {
    last_open_ranges_ = chunk;
    return;
  }
  if (!is_state(kind)) {
    chunks_.push_back(chunk);
    return;
  }
  charge_for_state(chunk.header, payload);
  const Rows* rows = unless_bad(chunk, [&] { return decoder_.decode(chunk.header, payload); });
  if (rows == nullptr) return;
  std::visit(
      [&](const auto& table) {
        if constexpr (kIsState<RowOf<decltype(table)>>) {
          for (const auto& row : table) catalog_.add(row);
        }
      },
      *rows);
  if (catalog_.bytes() > kCatalogByteLimit) {
    throw Error("its names and other state take over 512 MiB, more than igt ever writes");
  }
}

void Trace::charge_for_state(const ChunkHeader& header, std::string_view payload) {
  state_bytes_ += header.rows * bytes_in(Note{}) + text_bytes_in(payload);
  if (state_bytes_ > kStateAllowanceBytes + kStateBytesPerFileByte * file_.size()) {
    throw Error("its names and other state expand over a thousandfold, more than igt ever writes");
  }
}

void Trace::report(const Damage& damage) {
  const auto lose = [&](const char* name, int64_t count, const std::string& text) {
    if (count == 0) return;
    catalog_.add(Tally{name, count, 1});
    catalog_.add(Note{fmt::format("'{}' {}", name_, text)});
  };
  std::vector<std::string> places;
  for (const auto& stretch : damage.stretches) {
    places.push_back(fmt::format("{} to {}", stretch.offset, stretch.offset + stretch.bytes));
  }
  lose("unreadable_bytes", damage.unreadable_bytes,
       fmt::format("has {} in no whole chunk, at offset {}",
                   count_of(damage.unreadable_bytes, "byte"), join(places, ", ")));
  lose("missing_chunks", damage.missing_chunks,
       fmt::format("is missing {}. The rest is shown", count_of(damage.missing_chunks, "chunk")));
  lose("foreign_chunks", damage.foreign_chunks,
       fmt::format("holds {} of another recording, left out here. To add traces up, give them as "
                   "separate files",
                   count_of(damage.foreign_chunks, "chunk")));

  const auto& runs = catalog_.runs();
  int64_t last_ns = 0;
  for (const ChunkLocation& chunk : chunks_) {
    if (chunk.header.kind != Work::kKind) last_ns = std::max(last_ns, chunk.header.last_ns);
  }
  const int64_t covered_ns = runs.empty() ? 0 : last_ns - runs.begin()->second.start_ns;
  lose("file_cut", catalog_.end() ? 0 : 1,
       fmt::format("has no end: it was cut short, igt was killed, or it is still being written. "
                   "Whatever came after {} is missing",
                   covered_ns > 0 ? "the first " + format_duration(covered_ns)
                                  : fmt::format("byte {}", file_.size())));
}

void Trace::report_bad_chunk(uint64_t offset, const std::string& reason) {
  if (!bad_chunks_.insert(offset).second) return;
  catalog_.add(Tally{"bad_chunks", static_cast<int64_t>(bad_chunks_.size()), 1});
  if (bad_chunks_.size() > kBadChunksNamed) return;
  catalog_.add(Note{fmt::format("'{}' has a bad chunk at offset {}: {}", name_, offset, reason)});
}

// A range is stored when it ends. In a file that was cut, those that the last segment lists as
// open and that do not end in it would otherwise be lost.
void Trace::recover_open_ranges() {
  if (!last_open_ranges_) return;
  chunks_.push_back(*last_open_ranges_);
  const Rows* listed = load(chunks_.size() - 1);
  chunks_.pop_back();
  if (listed == nullptr) return;
  std::map<std::pair<uint32_t, uint64_t>, Range> open;
  for (const Range& range : std::get<std::vector<OpenRange>>(*listed)) {
    open[{range.process, range.id}] = range;
  }
  int64_t last_ns = 0;
  for (size_t i = 0; i < chunks_.size(); ++i) {
    const ChunkHeader& header = chunks_[i].header;
    if (header.kind != Work::kKind) last_ns = std::max(last_ns, header.last_ns);
    const bool later = chunks_[i].offset > last_open_ranges_->offset;
    if (const Rows* rows = later && header.kind == Range::kKind ? load(i) : nullptr) {
      for (const Range& ended : std::get<std::vector<Range>>(*rows)) {
        open.erase({ended.process, ended.id});
      }
    }
  }
  for (auto& [key, range] : open) {
    range.duration_ns = std::clamp<int64_t>(last_ns - range.start_ns, 0, kDurationLimitNs - 1);
    range.flags = Range::kUnclosed;
    open_ranges_.push_back(range);
  }
  open_range_rows_ = open_ranges_;
}

uint16_t Trace::run_of(size_t batch) const {
  if (batch < chunks_.size()) return chunks_[batch].header.run;
  return last_open_ranges_ ? last_open_ranges_->header.run : 0;
}

uint16_t Trace::kind_of(size_t batch) const {
  return batch < chunks_.size() ? chunks_[batch].header.kind : Range::kKind;
}

const Rows* Trace::load(size_t batch) {
  if (batch == chunks_.size()) return &open_range_rows_;
  const ChunkLocation& chunk = chunks_[batch];
  return unless_bad(chunk, [&] { return decoder_.decode(chunk.header, file_.payload_at(chunk)); });
}

const Rows& Trace::load_again(size_t batch, ChunkDecoder& decoder) const {
  if (batch == chunks_.size()) return open_range_rows_;
  return *decoder.decode(chunks_[batch].header, file_.payload_at(chunks_[batch]));
}

void Trace::read_numbered(const std::function<void(const Rows&, size_t)>& visit) {
  ReadAhead ahead(file_, chunks_);
  for (size_t batch = 0; batch < chunks_.size(); ++batch) {
    const Rows* rows = unless_bad(chunks_[batch], [&] { return ahead.next(); });
    if (rows != nullptr) visit(*rows, batch);
  }
  if (!open_ranges_.empty()) visit(open_range_rows_, chunks_.size());
}

void Trace::read(const std::function<void(const Rows&, uint16_t)>& visit) {
  read_numbered([&](const Rows& rows, size_t batch) { visit(rows, run_of(batch)); });
}

}  // namespace igt
