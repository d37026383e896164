// Small files, with good checksums, that ask for much memory, time or stack. Where one guards
// against slowness, the fault would take many minutes.
#include "unit/support.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

constexpr size_t kLongText = 250'000;

Summary summary_of(const RawFile& file, bool range_tree = false) {
  Trace trace = trace_of(file.bytes());
  return summarize(trace, {std::nullopt, range_tree});
}

// Adds `count` rows, in as few chunks as will hold them.
template <class MakeRow>
void add_rows(RawFile& file, uint32_t count, MakeRow make_row, uint16_t run = 1) {
  std::vector<decltype(make_row(0))> rows;
  for (uint32_t i = 1; i <= count; ++i) {
    rows.push_back(make_row(i));
    if (rows.size() == kChunkRowLimit || i == count) file.add(std::exchange(rows, {}), run);
  }
}

size_t depth_of(const RangeNode& root) {
  size_t depth = 0;
  for (std::vector<const RangeNode*> level{&root};; ++depth) {
    std::vector<const RangeNode*> next;
    for (const RangeNode* node : level) {
      for (const auto& [label, child] : node->children) next.push_back(&child);
    }
    if (next.empty()) return depth;
    level = next;
  }
}

TEST(HostileFile, a_long_chain_of_scopes_makes_no_tree_deeper_than_the_limit) {
  constexpr uint32_t kScopes = 3000;
  RawFile file;
  add_rows(file, kScopes, [](uint32_t i) { return Scope{i, i - 1, kOtherName, 0}; });
  add_rows(file, kScopes, [](uint32_t i) {
    Work work = kernel_at(i, 1);
    work.scope = kScopes + 1 - i;
    return work;
  });
  const Summary summary = summary_of(file, true);
  EXPECT_EQ(depth_of(summary.range_tree), Scope::kDepthLimit);
  EXPECT_EQ(kernel(summary, "(other)").calls(), kScopes);
}

TEST(HostileFile, text_that_expands_out_of_all_proportion_is_refused) {
  RawFile file;
  // Rows that replace others add no entry, and still cost memory and time.
  add_rows(file, 640, [](uint32_t i) { return Process{i, i, 0, Ending::kClean, ""}; });
  for (uint32_t id = 1; id <= 640;) {
    std::vector<Process> rows(64, {0, 1, 0, Ending::kClean, std::string(kLongText, 'x')});
    for (Process& row : rows) row.id = id++;
    file.add(rows);
  }
  ASSERT_LT(file.bytes().size(), 30'000U);
  EXPECT_CONTAINS(error_of([&] { trace_of(file.bytes()); }), "more than igt ever writes");
}

TEST(HostileFile, state_rows_that_expand_out_of_all_proportion_are_refused) {
  RawFile file;
  for (int i = 0; i < 100; ++i) file.add_payload(Fact::kKind, kChunkRowLimit, "");
  EXPECT_CONTAINS(error_of([&] { trace_of(file.bytes()); }), "more than igt ever writes");
}

TEST(HostileFile, a_command_of_millions_of_words_is_refused) {
  std::string payload;
  ColumnEncoder encoder;
  encoder.texts(1, {"command"}, payload);
  encoder.texts(2, {std::string(4 << 20, '\0')}, payload);
  RawFile file;
  file.add_payload(Fact::kKind, 1, payload);
  const Summary summary = summary_of(file);
  EXPECT_TRUE(summary.facts.texts.empty());
  EXPECT_EQ(tally(summary, "bad_chunks"), 1);
}

TEST(HostileFile, millions_of_devices_are_refused) {
  RawFile file;
  add_rows(file, 60'000, [](uint32_t i) {
    return MemoryEvent{i, 1, 1, 1, i, 1, 0, MemoryAction::kAllocate, MemoryKind::kDevice};
  });
  add_rows(file, 60'000, [](uint32_t i) {
    Work work = kernel_at(i, 1);
    work.device = i;
    return work;
  });
  const Summary summary = summary_of(file);
  EXPECT_TRUE(summary.devices.empty());
  EXPECT_EQ(tally(summary, "bad_chunks"), 2);
}

TEST(HostileFile, ending_contexts_does_not_walk_the_blocks_of_others) {
  constexpr uint32_t kBlocks = 200'000;
  RawFile file;
  add_rows(file, 2 * kBlocks, [](uint32_t i) {
    const auto action = i <= kBlocks ? MemoryAction::kAllocate : MemoryAction::kDestroyContext;
    return MemoryEvent{i, 1, i, 1, 1, i <= kBlocks ? 1U : 2U, 0, action, MemoryKind::kDevice};
  });
  EXPECT_EQ(summary_of(file).devices.begin()->second.peak_bytes, kBlocks);
}

TEST(HostileFile, a_long_name_is_not_copied_for_each_failed_launch) {
  RawFile file;
  file.add(std::vector{Name{2, std::string(kLongText, 'x'), ""}});
  add_rows(file, 1'000'000, [](uint32_t) { return FailedLaunch{1, {}, 2, 2, 2}; });
  EXPECT_EQ(summary_of(file).failed_launches.begin()->second, 1'000'000);
}

TEST(HostileFile, runs_share_one_cap_on_copies_of_long_names) {
  constexpr uint32_t kRanges = 800;
  RawFile file;
  file.add(std::vector{Name{2, std::string(kLongText, 'x'), ""}});
  for (uint16_t run = 1; run <= 3; ++run) {
    add_rows(file, kRanges, [&](uint32_t i) { return Range{1, 1, i, 2, kRanges * run + i}; }, run);
  }
  size_t bytes = 0;
  int64_t calls = 0;
  for (const auto& [label, stats] : summary_of(file).ranges) {
    bytes += label.name.size();
    calls += stats.time.count;
  }
  EXPECT_LT(bytes, 300U << 20);
  EXPECT_EQ(calls, 3 * kRanges);
}

TEST(HostileFile, errors_of_many_calls_become_other_and_stay_counted) {
  constexpr uint32_t kCalls = 200'000;
  RawFile file;
  add_rows(file, kCalls,
           [](uint32_t i) { return Call{1, 1, 2 + i / 50, 1, 1, 0, 0, 0, 2 + i % 50}; });
  size_t entries = 0;
  int64_t failures = 0;
  for (const auto& [name, stats] : summary_of(file).calls) {
    entries += stats.errors.size();
    for (const auto& [error, count] : stats.errors) failures += count;
  }
  EXPECT_LT(entries, kCalls / 2);
  EXPECT_EQ(failures, kCalls);
}

TEST(HostileFile, times_of_every_size_for_many_names_cost_percentiles_and_not_gigabytes) {
  constexpr uint32_t kNames = 16'000;
  RawFile file;
  for (int round = 0; round < 280; ++round) {
    const int bit = 6 + round % 40;
    add_rows(file, kNames, [&](uint32_t i) { return Call{1, int64_t{1} << bit, 1 + i}; });
  }
  const Summary summary = summary_of(file);
  ReportOptions options;
  options.top = 1;
  const Report report = make_summary_report(summary, options);
  EXPECT_EQ(column(report, "api", "calls"), "280");
  EXPECT_EQ(column(report, "api", "max_ns"), std::to_string(int64_t{1} << 45));
  options.top = kNames;
  EXPECT_TRUE(contains(column(make_summary_report(summary, options), "api", "p50_ns"), "null"));
  const auto lacks_median = [](const auto& call) {
    return !call.second.histogram.percentile_ns(50, call.second.time);
  };
  EXPECT_TRUE(std::any_of(summary.calls.begin(), summary.calls.end(), lacks_median));
}

TEST(HostileFile, trace_patterns_are_not_tried_on_a_flood_of_names) {
  RawFile file;
  file.add(std::vector{Fact{"option.trace", join(std::vector<std::string>(1000, "*?z"), ",")}});
  add_rows(file, 50'000, [](uint32_t i) { return Call{1, 1, 1 + i}; });
  file.add(std::vector{End{}});
  const Summary summary = summary_of(file);
  EXPECT_EQ(make_summary_report(summary, {}).warnings.size(), 0U);
}

TEST(HostileFile, chunks_that_each_claim_the_rest_of_the_file_are_refused) {
  constexpr size_t kClaimed = 400'000;
  const std::string header =
      seal_chunk({}, std::string(kClaimed, 'x')).substr(0, sizeof(ChunkHeader));
  std::string file = RawFile().bytes();
  while (file.size() < 2 * kClaimed) file += header;
  EXPECT_CONTAINS(error_of([&] { trace_of(file); }), "overlap");
}

}  // namespace
}  // namespace igt
