#include "collect/check/range_table.h"

#include <gtest/gtest.h>

#include "property.h"

namespace igt::mem {
namespace {

// The GPU's copy.
struct Copy {
  size_t update(const RangeTable& table) {
    const auto changes = table.changes_since(version);
    std::copy(changes.directory.begin(), changes.directory.end(), directory.begin());
    for (const auto& [leaf, slots] : changes.leaves)
      std::copy(slots.begin(), slots.end(), &ranges[leaf * kLeafSlots]);
    return changes.leaves.size();
  }

  bool allows(uint64_t address) const {
    const Range& range = ranges[slot_for(directory.data(), ranges.data(), address)];
    return address >= range.begin && address < range.end;
  }

  // A hint may point at any slot, so none may be stale.
  size_t slots_in_use() const {
    return static_cast<size_t>(std::count_if(ranges.begin(), ranges.end(),
                                             [](const Range& range) { return range.end != 0; }));
  }

  uint64_t version = 0;
  std::vector<DirectoryEntry> directory{kLeafLimit};
  std::vector<Range> ranges{kLeafLimit * kLeafSlots};
};

TEST(RangeTable, a_copy_allows_just_the_live_ranges_however_seldom_it_is_updated) {
  for_all([] {
    constexpr uint64_t kSpace = 2000;
    RangeTable table;
    Copy copy;
    std::map<uint64_t, uint64_t> live;
    for (int round = 0; round < 6; ++round) {
      // Runs of neighbours, so that leaves fill, split and empty.
      const auto from = static_cast<uint64_t>(any_between(1, kSpace));
      const uint64_t to = from + static_cast<uint64_t>(any_between(1, 900));
      const auto bytes =
          static_cast<uint64_t>(any_between(0, 3) == 0 ? any_between(1, 300) : any_between(1, 3));
      for (auto each = live.begin(); each != live.end();) {
        const bool overlaps = each->first < to + bytes && each->second > from;
        if (overlaps) table.remove(each->first);
        each = overlaps ? live.erase(each) : std::next(each);
      }
      for (uint64_t at = any_between(0, 3) > 0 ? from : to; at < to; at += bytes + at % 2)
        table.add({at, live[at] = at + bytes});
      if (round == 5 || any_between(0, 1) == 0) copy.update(table);
    }
    HOLDS(copy.slots_in_use() == live.size());
    for (uint64_t address = 0; address < 2 * kSpace; ++address) {
      const auto after = live.upper_bound(address);
      HOLDS(copy.allows(address) == (after != live.begin() && address < std::prev(after)->second));
    }
  });
}

TEST(RangeTable, one_change_among_many_ranges_sends_one_leaf) {
  RangeTable table;
  Copy copy;
  for (uint64_t i = 1; i <= 10'000; ++i) table.add({i * 16, i * 16 + 8});
  copy.update(table);
  table.remove(80'000);
  EXPECT_EQ(copy.update(table), 1U);
  EXPECT_EQ(copy.update(table), 0U);
}

TEST(RangeTable, it_says_while_it_overflows) {
  RangeTable table;
  uint64_t count = 0;
  for (; !table.overflows(); ++count) table.add({16 + count * 16, 24 + count * 16});
  EXPECT_GT(count, 1'000'000U);
  table.remove(count * 16);
  EXPECT_FALSE(table.overflows());
}

}  // namespace
}  // namespace igt::mem
