#include "collect/check/range_table.h"

#include <algorithm>
#include <cstddef>

namespace igt::mem {
namespace {

Range* first_from(Range* ranges, uint32_t count, uint64_t address) {
  return std::partition_point(ranges, ranges + count,
                              [&](const Range& range) { return range.begin < address; });
}

}  // namespace

std::vector<DirectoryEntry>::iterator RangeTable::entry_for(uint64_t address) {
  return std::prev(
      std::partition_point(directory_.begin(), directory_.end(),
                           [&](const auto& entry) { return entry.lowest <= address; }));
}

bool RangeTable::split(size_t place) {
  if (spare_.empty()) {
    if (pages_.size() == kLeafLimit) return false;
    spare_.push_back(static_cast<uint32_t>(pages_.size()));
    pages_.emplace_back();
  }
  constexpr uint32_t kHalf = kLeafSlots / 2;
  Page& lower = pages_[directory_[place].leaf];
  Page& upper = pages_[spare_.back()];
  std::swap_ranges(lower.ranges.begin() + kHalf, lower.ranges.end(), upper.ranges.begin());
  lower.used = upper.used = kHalf;
  directory_version_ = lower.version = upper.version = ++version_;
  directory_.insert(directory_.begin() + static_cast<ptrdiff_t>(place) + 1,
                    {upper.ranges[0].begin, spare_.back(), 0});
  spare_.pop_back();
  return true;
}

void RangeTable::add(Range range) {
  auto entry = entry_for(range.begin);
  if (pages_[entry->leaf].used == kLeafSlots) {
    if (!split(static_cast<size_t>(entry - directory_.begin()))) {
      left_out_[range.begin] = range.end;
      return;
    }
    entry = entry_for(range.begin);
  }
  // The GPU looks in one leaf only, so a range must end before the next leaf begins.
  const uint64_t end = range.end & ~kHasZones;
  for (auto next = entry + 1; next != directory_.end() && next->lowest < end; ++next) {
    next->lowest = end;
    directory_version_ = version_ + 1;
  }
  Page& page = pages_[entry->leaf];
  Range* const ranges = page.ranges.data();
  Range* const place = first_from(ranges, page.used, range.begin);
  std::copy_backward(place, ranges + page.used, ranges + page.used + 1);
  *place = range;
  ++page.used;
  page.version = ++version_;
}

void RangeTable::remove(uint64_t begin) {
  if (left_out_.erase(begin) > 0) return;
  const auto entry = entry_for(begin);
  Page& page = pages_[entry->leaf];
  Range* const end = page.ranges.data() + page.used;
  Range* const place = first_from(page.ranges.data(), page.used, begin);
  if (place == end || place->begin != begin) return;
  *std::copy(place + 1, end, place) = {};
  page.version = ++version_;
  if (--page.used > 0 || directory_.size() == 1) return;
  spare_.push_back(entry->leaf);
  directory_.erase(entry);
  directory_[0].lowest = 0;
  directory_version_ = version_;
}

RangeTable::Changes RangeTable::changes_since(uint64_t& version) const {
  Changes changes;
  if (version == version_) return changes;
  if (directory_version_ > version) {
    changes.directory = directory_;
    changes.directory[0].leaves = static_cast<uint32_t>(directory_.size());
  }
  for (uint32_t leaf = 0; leaf < pages_.size(); ++leaf) {
    if (pages_[leaf].version > version) changes.leaves.emplace_back(leaf, pages_[leaf].ranges);
  }
  version = version_;
  return changes;
}

}  // namespace igt::mem
