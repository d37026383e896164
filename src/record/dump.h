// A whole trace file, made from the chunks of a recording that goes on.
#pragma once

#include <functional>
#include <memory>

#include "base/file.h"
#include "format/file_writer.h"

namespace igt {

// Calls its argument with each whole chunk, in order. It may run on another thread, and throw.
using ChunkSource = std::function<void(const std::function<void(std::string_view)>&)>;

// The first `bytes` of a trace that is being written. It waits for those that are on their way.
ChunkSource chunks_in_file(Fd file, uint64_t bytes);

// What a dump says of itself.
struct DumpEnding {
  std::string reason;                      // empty for the end of an ordinary run
  std::optional<int64_t> from_ns;          // where the chunks before that time were dropped
  std::map<std::string, int64_t> tallied;  // by then
  std::vector<OpenRange> open_ranges;
  std::optional<int64_t> paused_since_ns;
};

class Dump {
 public:
  // It keeps nothing of the catalog's.
  Dump(ChunkSource source, const Catalog& catalog, const DumpEnding& ending);

  // Throws on failure.
  void write(const std::function<void(std::string_view)>& sink) const;
  void write_to(Fd file) const;

 private:
  ChunkSource source_;
  std::vector<std::string> closing_;
};

}  // namespace igt
