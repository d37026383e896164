#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "format/catalog.h"
#include "format/file_writer.h"
#include "format/losses.h"

namespace igt {

// One recording in the making: it gives names their ids and gathers rows into chunks, which go to
// the file and to an observer. Both see the same rows, so their summaries agree.
class Recording {
 public:
  using Observer = std::function<void(const Rows& events, uint16_t run)>;

  // Each has a byte cap of its own, so that a flood of range names cannot crowd out the kernels.
  enum class NameKind { kSymbol, kLabel, kPlace };

  // The times of another tool's file say nothing about this machine's calendar.
  enum class Source { kProgram, kFile };

  explicit Recording(Source source = Source::kProgram);

  void observe(Observer observer) { observer_ = std::move(observer); }
  void save_to(FileWriter::Output output) { writer_.emplace(catalog_, std::move(output)); }
  void stop_saving() { writer_.reset(); }

  NameId name_id(NameKind kind, std::string_view text);

  // The scope of a range that opens inside `parent`.
  ScopeId scope_id(ScopeId parent, NameId name, NameId domain);

  // The id of that frame inside its parent. Its own id is not read.
  FrameId frame_id(Frame frame);

  // False once stacks that matter less should leave the rest of the room to others.
  bool has_spare_frames() const;

  template <class Row>
  void add(const Row& row) {
    if constexpr (Row::kRole == RowRole::kEvent || std::is_same_v<Row, Run> ||
                  std::is_same_v<Row, HostSample>) {
      if (muted_) return;
    }
    Rows& rows = waiting_[index_of<Row>()];
    if (rows.index() != index_of<Row>()) rows = std::vector<Row>();
    auto& table = std::get<std::vector<Row>>(rows);
    table.push_back(row);
    if constexpr (kIsState<Row>) catalog_.add(row);
    if (table.size() == kRowsPerChunk) emit(rows);
  }

  void count(LossStat loss, int64_t amount = 1);
  void note(const std::string& warning);

  // The first value that is stated for a fact holds.
  template <class Key>
  void state(const Key& key, const typename Key::Value& value) {
    state(fact_row(key, value));
  }
  void state(Fact fact);

  // While muted, runs and their events are dropped: they only repeat the first, for its counters.
  void mute(bool muted) { muted_ = muted; }
  bool muted() const { return muted_; }

  // The events that follow belong to this run.
  void begin_run(uint16_t run);

  // Emits every waiting row. A new segment may follow, which restates the open ranges.
  using OpenRanges = std::function<std::vector<OpenRange>()>;
  void flush(const OpenRanges& open_ranges = {});

  // Makes the next such flush start a segment.
  void end_segment() { ends_segment_ = true; }
  void forget_before(int64_t time_ns) { catalog_.forget_before(time_ns); }

  const Catalog& catalog() const { return catalog_; }
  int64_t counted(LossStat loss) const { return counts_[static_cast<size_t>(loss)]; }

 private:
  static constexpr size_t kRowsPerChunk = 8192;  // decoded, they stay in the processor's cache

  template <class Row, size_t Index = 0>
  static constexpr size_t index_of() {
    if constexpr (std::is_same_v<std::variant_alternative_t<Index, Rows>, std::vector<Row>>) {
      return Index;
    } else {
      return index_of<Row, Index + 1>();
    }
  }

  struct NameTable {
    std::unordered_map<std::string_view, uint32_t> ids;  // the text is the catalog's
    size_t bytes = 0;
  };

  void emit(Rows& rows);
  void add_tallies();
  void add_calendar_time();
  ScopeId new_scope(ScopeId parent, NameId name, NameId domain);

  const Source source_;
  Catalog catalog_;
  Observer observer_;
  std::optional<FileWriter> writer_;
  std::array<Rows, std::variant_size_v<Rows>> waiting_;
  std::array<NameTable, 3> names_;
  uint32_t last_name_ = kOtherName;
  std::unordered_map<uint64_t, uint32_t> scope_ids_;
  uint32_t last_scope_ = 0;
  std::map<std::array<uint64_t, 8>, FrameId> frame_ids_;
  std::vector<uint16_t> frame_depths_{0};  // by id
  bool ends_segment_ = false;
  std::array<int64_t, kLossStatCount> counts_{};
  std::array<int64_t, kLossStatCount> tallied_{};
  uint16_t run_ = 0;
  bool muted_ = false;
};

}  // namespace igt
