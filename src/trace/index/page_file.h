#pragma once

#include <array>
#include <bitset>

#include "base/file.h"
#include "format/ids.h"
#include "trace/index/lod_node.h"

namespace igt {

constexpr size_t kLeafEntries = 32, kPartEntries = 4 * kLeafEntries,
                 kPageEntries = 8 * kPartEntries;

// A set that may hold more names than were put in, and never fewer.
using NameSieve = std::bitset<1024>;
inline void add_name(NameSieve& sieve, NameId name) { sieve[name % sieve.size()] = true; }

// What stays in memory of a page of entries.
struct Page {
  LodNode all;
  // With these, a picture reads few pages of the file, which may have left the system's cache.
  std::array<LodNode, kPageEntries / kPartEntries> parts;
  int64_t last_start_ns = 0;
  uint32_t first_correlation = UINT32_MAX, last_correlation = 0;
  NameSieve names;
  uint64_t offset = 0, checksum = 0;
  uint32_t bytes = 0;
};

// Pages of entries in a scratch file, each behind a node for every few of them.
class PageFile {
 public:
  PageFile();
  // Only to read: one that begins with a copy of another.
  explicit PageFile(Fd copy) : file_(std::move(copy)) {}

  // Up to kPageEntries, by their start. They can be read after flush().
  Page write(const Datum* entries, size_t count);
  void flush();

  uint64_t size() const { return flushed_bytes_; }
  bool copy_to(int fd) const;

  // Any thread may call these.
  std::vector<Datum> entries(const Page& page) const;
  void add_nodes(const Page& page, const Window& window, std::vector<LodNode>& nodes) const;

 private:
  std::string read(const Page& page) const;

  Fd file_;
  uint64_t flushed_bytes_ = 0;
  std::string waiting_;
};

}  // namespace igt
