#pragma once

#include <functional>
#include <string>
#include <vector>

#include "format/catalog.h"
#include "format/chunk.h"

namespace igt {

// Turns rows into the bytes of an .igt file. Before a chunk it states whatever the chunk refers
// to that its segment has not stated yet, so that every prefix of the file is a valid trace.
class FileWriter {
 public:
  // Takes the next bytes of the file; false where it had to drop them.
  using Output = std::function<bool(std::string)>;

  FileWriter(const Catalog& catalog, Output output);

  // State rows must be in the catalog already.
  void write(const Rows& rows, uint16_t run);

  bool segment_is_full() const;
  void start_segment(std::vector<OpenRange> open_ranges, uint16_t run);

  int64_t dropped_chunks() const { return dropped_chunks_; }

 private:
  // The rows of one table that the next chunk needs and this segment has not stated.
  template <class Row>
  struct Needed {
    std::vector<bool> stated;
    std::vector<Row> rows;
  };

  template <class Row>
  void need_references(const Row* rows, size_t count);
  template <class Row>
  void need(Needed<Row>& table, uint32_t id, const Row* (Catalog::*find)(decltype(Row::id)) const);
  template <class Row>
  void emit_state(std::vector<Row> rows);
  void emit(const Rows& rows, uint16_t run);

  const Catalog& catalog_;
  Output output_;
  ChunkEncoder encoder_;
  Needed<Name> names_;
  Needed<Scope> scopes_;
  Needed<Frame> frames_;
  Needed<Process> processes_;
  Needed<Device> devices_;
  uint32_t recording_;
  uint32_t sequence_ = 0;
  uint32_t segment_ = 0;
  size_t segment_event_bytes_ = 0;
  size_t segment_state_bytes_ = 0;
  bool segment_has_gap_ = false;
  int64_t dropped_chunks_ = 0;
};

}  // namespace igt
