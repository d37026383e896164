#include "model/recording.h"

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "base/demangle.h"
#include "base/saturate.h"

namespace igt {
namespace {

constexpr std::array<size_t, 3> kNameByteCaps{32 << 20, 16 << 20, 32 << 20};
constexpr size_t kBytesPerName = 160;
constexpr size_t kScopeCap = 1 << 18, kFrameCap = 1 << 19;
constexpr size_t kRecursionDepth = 32;  // from here on, a range inside its namesake adds no level
constexpr size_t kNoteCap = 100;
constexpr size_t kFactCap = 100;

}  // namespace

Recording::Recording(Source source) : source_(source) { add_calendar_time(); }

void Recording::add_calendar_time() {
  if (source_ == Source::kProgram) add(ClockPair{now_ns(), read_clock_ns(CLOCK_REALTIME), 0});
}

NameId Recording::name_id(NameKind kind, std::string_view text) {
  text = text.substr(0, kStoredTextLimit);
  NameTable& table = names_[static_cast<size_t>(kind)];
  if (const auto known = table.ids.find(text); known != table.ids.end()) return known->second;
  if (table.bytes >= kNameByteCaps[static_cast<size_t>(kind)]) {
    count(LossStat::kNamesOverCap);
    return kOtherName;
  }
  Name name{++last_name_, std::string(text), {}};
  if (auto readable = kind == NameKind::kSymbol ? demangle(name.text) : std::nullopt) {
    name.symbol = std::exchange(name.text, std::move(*readable));
  }
  table.bytes += kBytesPerName + name.text.size() + name.symbol.size();
  catalog_.add(name);  // the writer states it when a chunk first refers to it
  const Name& kept = *catalog_.find_name(name.id);
  table.ids.emplace(kept.symbol.empty() ? kept.text : kept.symbol, name.id);
  return name.id;
}

ScopeId Recording::scope_id(ScopeId parent, NameId name, NameId domain) {
  const uint64_t key = (uint64_t{parent} * kIdLimit + name) * kIdLimit + domain;
  if (const auto known = scope_ids_.find(key); known != scope_ids_.end()) return known->second;
  if (scope_ids_.size() >= kScopeCap) {
    count(LossStat::kRangesTooDeep);
    return parent;
  }
  return scope_ids_[key] = new_scope(parent, name, domain);
}

ScopeId Recording::new_scope(ScopeId parent, NameId name, NameId domain) {
  const auto path = catalog_.path(parent);
  if (path.size() >= kRecursionDepth && std::any_of(path.begin(), path.end(), [&](auto* step) {
        return step->name == name && step->domain == domain;
      })) {
    return parent;
  }
  if (path.size() == Scope::kDepthLimit) {
    count(LossStat::kRangesTooDeep);
    return parent;
  }
  catalog_.add(Scope{++last_scope_, parent, name, domain});
  return last_scope_;
}

bool Recording::has_spare_frames() const { return frame_ids_.size() < kFrameCap / 2; }

FrameId Recording::frame_id(Frame frame) {
  const std::array<uint64_t, 8> key{frame.parent,  frame.name, frame.file,   frame.line,
                                    frame.library, frame.kind, frame.offset, frame.inputs};
  if (const auto known = frame_ids_.find(key); known != frame_ids_.end()) return known->second;
  if (frame_ids_.size() >= kFrameCap || frame_depths_[frame.parent] == Frame::kDepthLimit) {
    count(LossStat::kStacksOverCap);
    return frame.parent;
  }
  frame.id = static_cast<uint32_t>(frame_depths_.size());
  frame_depths_.push_back(static_cast<uint16_t>(frame_depths_[frame.parent] + 1));
  catalog_.add(frame);
  return frame_ids_[key] = frame.id;
}

void Recording::count(LossStat loss, int64_t amount) {
  if (amount > 0) add_to(counts_[static_cast<size_t>(loss)], amount);
}

void Recording::note(const std::string& warning) {
  const Note row{warning.substr(0, kStoredTextLimit)};
  const auto& notes = catalog_.notes();
  const auto same = [&](const Note& note) { return note.text == row.text; };
  if (notes.size() < kNoteCap && std::none_of(notes.begin(), notes.end(), same)) add(row);
}

void Recording::state(Fact fact) {
  if (catalog_.facts().size() >= kFactCap || catalog_.facts().count(fact.key) != 0) return;
  fact.value.resize(std::min(fact.value.size(), kStoredTextLimit));
  add(fact);
}

void Recording::begin_run(uint16_t run) {
  flush();
  run_ = run;
}

void Recording::emit(Rows& rows) {
  std::visit(
      [&](auto& table) {
        if (table.empty()) return;
        if (writer_) writer_->write(rows, run_);
        if (observer_ && !kIsState<RowOf<decltype(table)>>) observer_(rows, run_);
        table.clear();
      },
      rows);
}

void Recording::add_tallies() {
  if (writer_) counts_[static_cast<size_t>(LossStat::kUnwrittenChunks)] = writer_->dropped_chunks();
  for (size_t i = 0; i < kLossStatCount; ++i) {
    if (std::exchange(tallied_[i], counts_[i]) == counts_[i]) continue;
    add(Tally{std::string(kLossStats[i].name), counts_[i], kLossStats[i].is_loss});
  }
}

void Recording::flush(const OpenRanges& open_ranges) {
  add_tallies();
  for (Rows& rows : waiting_) emit(rows);
  if (open_ranges && writer_ &&
      (std::exchange(ends_segment_, false) || writer_->segment_is_full())) {
    add_calendar_time();
    writer_->start_segment(muted_ ? std::vector<OpenRange>() : open_ranges(), run_);
  }
}

}  // namespace igt
