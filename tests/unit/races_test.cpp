// The logic that watched blocks run on the GPU, held against exact vector clocks.
#include <gtest/gtest.h>

#include <random>
#include <set>
#include <thread>

#include "collect/check/order/conflicts.h"

namespace igt::mem::order {
namespace {

class CellTable {
 public:
  explicit CellTable(uint32_t groups)
      : keys_(size_t{groups} * Cells::kGroup), cells_(keys_.size()) {
    table->keys = keys_.data();
    table->cells = cells_.data();
    table->groups = groups;
  }

  Lease join(uint32_t name, Word threads = 1) const {
    return lease_of(*table, join_launch(*table, name, threads));
  }

  const std::unique_ptr<Cells> table = std::make_unique<Cells>();

 private:
  std::vector<Pair> keys_;
  std::vector<Cell> cells_;
};

constexpr uint32_t kWarps = 3, kThreads = kWarps * kLanes, kBlocks = 2;
constexpr ptx::Watching kPlain{2, 2, true, false, false, true, false, 0};
constexpr ptx::Watching kEverything{2, 2, true, false, true, true, true, 0};
constexpr Word kShared = ptx::kSharedPlace;

// Threads are numbered through the grid.
class Grid {
 public:
  explicit Grid(ptx::Watching watching, uint32_t stated_blocks = kBlocks)
      : threads(size_t{kBlocks} * kThreads) {
    for (uint32_t i = 0; i < threads.size(); ++i) {
      begin(threads[i], watching, {i / kThreads, i % kThreads, 0}, stated_blocks, kThreads, 1);
      threads[i].lease = cells_.join(1, threads.size());
    }
  }

  Finding touch(uint32_t thread, Mode mode, Word place, uint32_t site = 1, uint8_t bytes = 4) {
    ptx::Touch what{};
    what.needed = 0xF;
    what.site = site;
    what.reads = !is_plain_write(mode);
    what.mode = mode;
    what.bytes = bytes;
    Thread& me = threads[thread];
    if (!me.watching.finds_races)
      return finding_of(me,
                        {mark_access(me, what, place) ? Finding::kNone : Finding::kUnwritten, 0});
    return finding_of(me, record_access(me, what, place, value != 0 ? value : thread));
  }

  void all(const std::vector<uint32_t>& some, Order order, uint32_t operand = 0) {
    for (const uint32_t each : some) synchronise(threads[each], order, operand);
  }

  std::vector<Thread> threads;
  uint32_t value = 0;  // that all store; with 0, each stores its own

 private:
  CellTable cells_{512};
};

std::vector<uint32_t> from(uint32_t first, uint32_t count, uint32_t mask = ~0U) {
  std::vector<uint32_t> some;
  for (uint32_t i = 0; i < count; ++i) {
    if ((mask >> i % kLanes & 1) != 0) some.push_back(first + i);
  }
  return some;
}

// A random schedule of a random program.
class Trial {
 public:
  Trial(uint32_t seed, bool has_everything)
      : random_(seed),
        has_everything_(has_everything),
        grid_(has_everything ? kEverything : kPlain) {
    for (size_t i = 0; i < clocks_.size(); ++i) clocks_[i][i] = 1;
  }

  // Until the first true race.
  void run() {
    for (int step = 0; step < 150 && !has_race; ++step) any(3) == 0 ? access() : order();
  }

  bool has_race = false, has_report = false, has_false_report = false;

 private:
  using Clock = std::array<uint32_t, size_t{kBlocks} * kThreads>;
  struct Made {
    uint32_t thread, time;
    Word place;
    bool writes;
  };

  uint32_t any(uint32_t count) { return random_() % count; }
  uint32_t any_thread() { return any(kBlocks * kWarps) * kLanes + any(4) * 8; }

  void access() {
    const uint32_t thread = any_thread();
    const bool is_shared = any(4) != 0, writes = any(4) == 0;
    const Word offset = Word{4} * any(3);
    const Made own{thread, clocks_[thread][thread],
                   offset + (is_shared ? (1 + thread / kThreads) << 8 : 0), writes};
    const auto races = [&](const Made& other) {
      return other.place == own.place && (writes || other.writes) &&
             clocks_[thread][other.thread] < other.time;
    };
    has_race = std::any_of(made_.begin(), made_.end(), races);
    // So that a schedule gets far before its race.
    if (has_race && any(8) != 0) return void(has_race = false);
    const Finding found = grid_.touch(thread, writes ? Mode::kWrite : Mode::kRead,
                                      offset + (is_shared ? kShared : 4096), made_.size());
    has_report = found.kind == Finding::kRace;
    has_false_report |= found.kind != Finding::kNone &&
                        (!races(made_.at(found.site)) ||
                         made_[found.site].thread != found.block * kThreads + found.thread);
    made_.push_back(own);
  }

  void release(const std::vector<uint32_t>& some, Clock& channel) {
    for (const uint32_t each : some) {
      join(channel, clocks_[each]);
      ++clocks_[each][each];
    }
  }

  void meet(const std::vector<uint32_t>& some) {
    Clock all{};
    release(some, all);
    for (const uint32_t each : some) join(clocks_[each], all);
  }

  static void join(Clock& into, const Clock& other) {
    for (size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], other[i]);
  }

  void order() {
    const uint32_t thread = any_thread(), warp = thread - thread % kLanes,
                   block = thread - thread % kThreads;
    const uint32_t kind = any(has_everything_ ? 12 : 2);
    if (kind == 0) {
      meet(from(block, kThreads));
      grid_.all(from(block, kThreads), Order::kBarrier);
    } else if (!has_everything_) {
      meet(from(warp, kLanes));
      grid_.all(from(warp, kLanes), Order::kWarpSync);
    } else if (kind <= 3) {
      const uint32_t mask = std::array{~0U, 0xFFFFU, 0xFFFF0000U, 0x00FFFF00U}[any(4)];
      meet(from(warp, kLanes, mask));
      grid_.all(from(warp, kLanes, mask), Order::kReleaseToLanes);
      grid_.all(from(warp, kLanes, mask), Order::kAcquireFromLanes, mask);
    } else if (kind == 4) {
      const std::vector<uint32_t> two_warps = from(block + any(2) * kLanes, 2 * kLanes);
      meet(two_warps);
      grid_.all(two_warps, Order::kRelease, Channel::kNamedBarrier);
      grid_.all(two_warps, Order::kAcquire, Channel::kNamedBarrier);
    } else {
      pass_message(thread, kind);
    }
  }

  // Through a flag of the whole grid, or one of two mbarriers.
  void pass_message(uint32_t thread, uint32_t kind) {
    const bool is_far = kind >= 8;
    const uint32_t channel = is_far ? Channel::kMemory : 8 * any(2);
    Clock& there = channels_[is_far ? 0 : 1 + channel + thread / kThreads];
    if (kind % 2 == 0) {
      release({thread}, there);
      grid_.all({thread}, Order::kRelease, channel);
      if (is_far) grid_.all({thread}, Order::kReleaseToGrid);
    } else {
      join(clocks_[thread], there);
      grid_.all({thread}, Order::kAcquire, channel);
      if (is_far) grid_.all({thread}, Order::kAcquireFromGrid);
    }
  }

  std::mt19937 random_;
  const bool has_everything_;
  Grid grid_;
  std::vector<Clock> clocks_ = std::vector<Clock>(size_t{kBlocks} * kThreads);
  std::map<uint32_t, Clock> channels_;
  std::vector<Made> made_;
};

TEST(Races, with_barriers_and_warp_syncs_the_first_race_is_found_and_none_is_false) {
  int races = 0;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    Trial trial(seed, false);
    trial.run();
    ASSERT_FALSE(trial.has_false_report) << seed;
    ASSERT_EQ(trial.has_report, trial.has_race) << seed;
    races += trial.has_race ? 1 : 0;
  }
  EXPECT_GT(races, 50);
}

TEST(Races, with_every_kind_of_order_none_is_false_and_most_are_found) {
  int races = 0, found = 0;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    Trial trial(seed, true);
    trial.run();
    ASSERT_FALSE(trial.has_false_report) << seed;
    races += trial.has_race ? 1 : 0;
    found += trial.has_report ? 1 : 0;
  }
  EXPECT_GT(found, races * 3 / 4);
}

TEST(Races, a_report_has_the_other_side) {
  Grid grid(kPlain);
  grid.touch(kThreads + 40, Mode::kRead, 4096, 77);
  const Finding found = grid.touch(3, Mode::kWrite, 4096);
  EXPECT_EQ(std::tuple(found.kind, found.mode, found.site, found.block, found.thread),
            std::tuple(Finding::kRace, Mode::kRead, 77U, 1U, 40U));
}

TEST(Races, stores_that_agree_are_only_noted) {
  Grid grid(kPlain);
  grid.value = 7;
  grid.touch(0, Mode::kWrite, kShared);
  EXPECT_EQ(grid.touch(1, Mode::kWrite, kShared).kind, Finding::kSameValue);
  grid.value = 8;
  EXPECT_EQ(grid.touch(2, Mode::kWrite, kShared).kind, Finding::kRace);
}

TEST(Races, atomics_race_with_plain_accesses_and_beyond_their_scope) {
  const auto second_of = [](Mode first, Mode second, uint32_t thread) {
    Grid grid(kPlain);
    grid.touch(0, first, 4096);
    return grid.touch(thread, second, 4096).kind;
  };
  EXPECT_EQ(second_of(Mode::kStrongWrite, Mode::kStrongWrite, kThreads), Finding::kNone);
  EXPECT_EQ(second_of(Mode::kStrongWrite, Mode::kStrongRead, kThreads), Finding::kNone);
  EXPECT_EQ(second_of(Mode::kBlockWrite, Mode::kBlockWrite, 40), Finding::kNone);
  EXPECT_EQ(second_of(Mode::kBlockWrite, Mode::kStrongWrite, kThreads), Finding::kRace);
  EXPECT_EQ(second_of(Mode::kStrongWrite, Mode::kRead, 40), Finding::kRace);
  EXPECT_EQ(second_of(Mode::kWrite, Mode::kStrongWrite, 40), Finding::kRace);
}

TEST(Races, a_copy_is_ordered_only_after_the_wait_for_its_group) {
  Grid grid(kPlain);
  for (const Word place : {kShared, kShared + 16}) {
    grid.touch(0, Mode::kAsyncWrite, place);
    grid.all({0}, Order::kCommitCopies);
  }
  grid.all({0}, Order::kWaitForCopies, 1);
  EXPECT_EQ(grid.touch(0, Mode::kRead, kShared).kind, Finding::kNone);
  EXPECT_EQ(grid.touch(40, Mode::kRead, kShared).kind, Finding::kRace);
  grid.all(from(0, kThreads), Order::kBarrier);
  EXPECT_EQ(grid.touch(40, Mode::kRead, kShared).kind, Finding::kNone);
  EXPECT_EQ(grid.touch(0, Mode::kRead, kShared + 16).kind, Finding::kRace);
}

TEST(Races, one_barrier_of_the_grid_does_not_order_what_comes_after_it) {
  Grid grid(kEverything);
  const auto arrive = [&](uint32_t leader) {
    grid.all(from(leader, kThreads), Order::kBarrier);
    grid.all({leader}, Order::kRelease, Channel::kMemory);
    grid.all({leader}, Order::kReleaseToGrid);
  };
  grid.touch(40, Mode::kWrite, 4096);
  for (const uint32_t leader : {0U, kThreads}) arrive(leader);
  for (const uint32_t leader : {0U, kThreads}) {
    grid.all({leader}, Order::kAcquireFromGrid);
    grid.all(from(leader, kThreads), Order::kBarrier);
  }
  grid.touch(40, Mode::kWrite, 4100);
  arrive(0);
  EXPECT_EQ(grid.touch(kThreads + 40, Mode::kRead, 4096).kind, Finding::kNone);
  EXPECT_EQ(grid.touch(kThreads + 40, Mode::kRead, 4100).kind, Finding::kRace);
}

TEST(Races, a_flag_with_no_fence_orders_only_the_reads_before_it) {
  Grid grid(kEverything);
  grid.touch(0, Mode::kRead, 4096);
  grid.touch(0, Mode::kWrite, 4100);
  grid.all({0}, Order::kRelease, Channel::kNone);
  grid.all({0}, Order::kReleaseReadsToGrid);
  grid.all({kThreads}, Order::kAcquireFromGrid);
  EXPECT_EQ(grid.touch(kThreads, Mode::kWrite, 4096).kind, Finding::kNone);
  EXPECT_EQ(grid.touch(kThreads, Mode::kRead, 4100).kind, Finding::kRace);
}

TEST(Races, a_count_that_runs_out_says_so_and_gives_no_false_race) {
  Grid grid(kEverything, 1 << 24);
  grid.touch(0, Mode::kWrite, kShared);
  for (int i = 0; i < 300; ++i) {
    grid.all({0, 40}, Order::kBarrier);
    ASSERT_EQ(grid.touch(i % 2 == 0 ? 40 : 0, Mode::kWrite, kShared + 4).kind, Finding::kNone);
    ASSERT_EQ(grid.touch(40, Mode::kRead, kShared).kind, Finding::kNone);
  }
  EXPECT_TRUE(grid.threads[0].has_run_out);
}

TEST(UnwrittenShared, only_padding_may_be_unwritten) {
  for (const bool finds_races : {false, true}) {
    Grid grid({2, 2, finds_races, true, false, false, false, 0});
    EXPECT_EQ(grid.touch(0, Mode::kStrongWrite, kShared + 32).kind, Finding::kUnwritten);
    grid.touch(0, Mode::kWrite, kShared);
    grid.touch(0, Mode::kWrite, kShared + 20);
    EXPECT_EQ(grid.touch(0, Mode::kRead, kShared, 1, 16).kind, Finding::kNone);
    EXPECT_EQ(grid.touch(0, Mode::kRead, kShared + 16, 1, 16).kind, Finding::kUnwritten);
    EXPECT_EQ(grid.touch(kThreads, Mode::kRead, kShared).kind, Finding::kUnwritten);
  }
}

TEST(Cells, threads_that_come_at_once_get_one_cell_for_each_number) {
  const CellTable cells(256);
  std::array<std::vector<Cell*>, 4> found;
  std::vector<std::thread> threads;
  threads.reserve(found.size());
  for (auto& own : found) {
    threads.emplace_back([&] {
      Lease lease = cells.join(5, found.size());
      for (Word number = 0; number < 700; ++number) own.push_back(cell_of(lease, number * 3, true));
    });
  }
  for (std::thread& each : threads) each.join();
  for (const auto& own : found) EXPECT_EQ(own, found[0]);
  EXPECT_EQ(std::set(found[0].begin(), found[0].end()).size(), 700U);
}

TEST(Cells, those_of_a_launch_are_taken_only_once_it_has_ended) {
  const CellTable cells(1);
  Lease first = cells.join(1), beside = cells.join(2);
  cell_of(first, 0, true)->clocks[0] = 9;
  EXPECT_EQ(cell_of(beside, 0, true), nullptr);
  EXPECT_EQ(beside.groups, 0U);
  for (const Lease& each : {first, beside}) leave_launch(*cells.table, *each.launch);
  Lease replay = cells.join(1);
  EXPECT_EQ(cell_of(replay, 0, true)->clocks[0], 0U);
}

}  // namespace
}  // namespace igt::mem::order
