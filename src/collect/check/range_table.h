#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "collect/check/range_layout.h"

namespace igt::mem {

// Keeps the layout of range_layout.h on the host. A change touches one leaf or two, so that a copy
// on the GPU is cheap to bring up to date however many ranges there are.
class RangeTable {
 public:
  using Leaf = std::array<Range, kLeafSlots>;

  // What a copy lacks.
  struct Changes {
    std::vector<DirectoryEntry> directory;  // empty where it is as before
    std::vector<std::pair<uint32_t, Leaf>> leaves;
  };

  // Ranges must not overlap.
  void add(Range range);
  void remove(uint64_t begin);

  // Some ranges are left out, for want of room.
  bool overflows() const { return !left_out_.empty(); }

  // How many leaves a copy needs room for. It never falls.
  size_t leaves() const { return pages_.size(); }

  // `version` is the copy's, from 0, and is brought up to date.
  Changes changes_since(uint64_t& version) const;

 private:
  struct Page {
    Leaf ranges{};
    uint32_t used = 0;
    uint64_t version = 1;
  };

  std::vector<DirectoryEntry>::iterator entry_for(uint64_t address);
  bool split(size_t place);

  std::vector<Page> pages_{1};
  std::vector<DirectoryEntry> directory_{{0, 0, 0}};
  std::vector<uint32_t> spare_;
  std::map<uint64_t, uint64_t> left_out_;
  uint64_t version_ = 1, directory_version_ = 1;
};

}  // namespace igt::mem
