#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "format/catalog.h"
#include "format/file_reader.h"

namespace igt {

// A saved recording. Its state is held in memory; its events are read a chunk at a time.
// Whatever is wrong with the file shows in the catalog, as tallies and notes.
class Trace {
 public:
  // Throws where the file is not a trace at all.
  Trace(Fd file, std::string name);

  const std::string& name() const { return name_; }
  const Catalog& catalog() const { return catalog_; }
  // The same for files that hold the same rows in the same chunks.
  uint64_t fingerprint() const { return fingerprint_; }

  // Every batch of events, in no particular order of time. This is the fast way to sums.
  void read(const std::function<void(const Rows&, uint16_t run)>& visit);
  void read_numbered(const std::function<void(const Rows&, size_t batch)>& visit);

  // The file as it is.
  void copy_bytes(const std::function<void(std::string_view)>& sink) const {
    file_.copy_bytes(sink);
  }

  // Batches by number. Null where one is damaged; otherwise good until the next load.
  size_t batch_count() const { return chunks_.size() + (open_ranges_.empty() ? 0 : 1); }
  const Rows* load(size_t batch);
  // One that has been read. Any thread may call this. Throws where the file has changed since.
  const Rows& load_again(size_t batch, ChunkDecoder& decoder) const;
  uint16_t run_of(size_t batch) const;
  uint16_t kind_of(size_t batch) const;

 private:
  const Rows* unless_bad(const ChunkLocation& chunk, const std::function<const Rows*()>& decode);
  void take_chunk(const ChunkLocation& chunk, std::string_view payload);
  void charge_for_state(const ChunkHeader& header, std::string_view payload);
  void report(const Damage& damage);
  void report_bad_chunk(uint64_t offset, const std::string& reason);
  void recover_open_ranges();

  std::string name_;
  FileReader file_;
  Catalog catalog_;
  uint64_t fingerprint_ = file_.size();
  uint64_t state_bytes_ = 0;  // decoded so far, restated and refused rows included
  ChunkDecoder decoder_;
  std::vector<ChunkLocation> chunks_;
  std::set<uint64_t> bad_chunks_;
  std::optional<ChunkLocation> last_open_ranges_;
  std::vector<Range> open_ranges_;
  Rows open_range_rows_;
};

}  // namespace igt
