#include "model/range_tracker.h"
#include "unit/recording_fixture.h"

namespace igt {
namespace {

class Ranges : public RecordingFixture {
 protected:
  void send(RangeAction action, uint32_t thread, uint64_t id, std::string_view name,
            std::string_view domain = "") {
    tracker->on_event({time_ns += 10, id, thread, 0, action, collecting}, domain, name);
  }
  void push(uint32_t thread, std::string_view name, std::string_view domain = "") {
    send(RangeAction::kPush, thread, 0, name, domain);
  }
  void pop(uint32_t thread, std::string_view domain = "") {
    send(RangeAction::kPop, thread, 0, "", domain);
  }

  // The ranges that a launch from this thread is in.
  std::string launch(uint32_t thread) {
    Call call;
    call.thread = thread;
    call.category = Category::kLaunch;
    call.flags = Call::kKeepWork;
    return path_of(tracker->on_call(call));
  }

  // "name:duration", in the order they ended.
  std::string ended() {
    std::vector<std::string> ranges;
    for (const Range& range : recorded<Range>()) {
      ranges.push_back(name_of(range.name) + ":" + std::to_string(range.duration_ns));
    }
    return join(ranges, " ");
  }

  std::optional<RangeTracker> tracker{std::in_place, recording, 1};
  int64_t time_ns = 0;
  uint8_t collecting = 1;
};

TEST_F(Ranges, pushed_ranges_nest_and_hold_only_their_own_thread) {
  push(1, "训练");
  push(1, "forward");
  EXPECT_EQ(launch(1), "训练/forward");
  EXPECT_EQ(launch(2), "");
  pop(1);
  EXPECT_EQ(launch(1), "训练");
  pop(1);
  EXPECT_EQ(ended(), "forward:10 训练:30");
}

TEST_F(Ranges, the_range_that_nccl_leaves_open_holds_no_work) {
  push(1, "ncclCommInitRankConfig", "NCCL");
  push(1, "step");
  EXPECT_EQ(launch(1), "step");
  pop(1);
  EXPECT_EQ(launch(1), "");
  pop(1, "NCCL");
  EXPECT_EQ(ended(), "step:10 ncclCommInitRankConfig:30");
}

TEST_F(Ranges, a_pop_without_a_push_is_counted_and_closes_nothing) {
  push(1, "step");
  pop(2);
  pop(1, "another domain");
  send(RangeAction::kEnd, 1, 99, "");
  EXPECT_EQ(recording.counted(LossStat::kUnmatchedPops), 3);
  EXPECT_EQ(launch(1), "step");
}

TEST_F(Ranges, a_range_never_popped_lasts_until_the_end_and_is_counted) {
  push(1, "pushed");
  send(RangeAction::kStart, 1, 5, "started");
  std::vector<OpenRange> open;
  tracker->append_open_ranges(open);
  EXPECT_EQ(open.size(), 2U);
  tracker->finish(100);
  EXPECT_EQ(ended(), "pushed:90 started:80");
  EXPECT_EQ(recorded<Range>().at(0).flags, Range::kUnclosed);
  EXPECT_EQ(recording.counted(LossStat::kUnclosedRanges), 2);
}

TEST_F(Ranges, a_started_range_holds_every_thread_and_may_end_on_another) {
  send(RangeAction::kStart, 1, 5, "request");
  EXPECT_EQ(launch(3), "request");
  send(RangeAction::kEnd, 2, 5, "");
  EXPECT_EQ(launch(3), "");
  EXPECT_EQ(recorded<Range>().at(0).thread, 1U);
  EXPECT_EQ(recorded<Range>().at(0).end_thread, 2U);
}

TEST_F(Ranges, each_domain_nests_on_its_own) {
  push(1, "allreduce", "NCCL");
  push(1, "step");
  pop(1, "NCCL");
  EXPECT_EQ(launch(1), "step");
  EXPECT_EQ(ended(), "allreduce:20");
  EXPECT_EQ(name_of(recorded<Range>().at(0).domain), "NCCL");
}

TEST_F(Ranges, a_mark_knows_the_ranges_around_it) {
  push(1, "step");
  send(RangeAction::kMark, 1, 0, "");
  const Range mark = recorded<Range>().at(0);
  EXPECT_EQ(mark.flags, Range::kMark);
  EXPECT_EQ(name_of(mark.name), "(unnamed)");
  EXPECT_EQ(path_of(mark.scope), "step");
}

TEST_F(Ranges, an_end_before_the_start_gives_no_negative_duration) {
  time_ns = 1000;
  push(1, "step");
  time_ns = 0;
  pop(1);
  EXPECT_EQ(ended(), "step:0");
}

TEST_F(Ranges, deep_recursion_keeps_every_instance_and_a_short_path) {
  constexpr size_t kDepth = 1000;
  for (size_t i = 0; i < kDepth; ++i) push(1, "solve");
  push(1, "leaf");
  const auto path = split(launch(1), '/');
  EXPECT_LE(path.size(), Scope::kDepthLimit);
  EXPECT_EQ(path.back(), "leaf");
  for (size_t i = 0; i <= kDepth; ++i) pop(1);
  EXPECT_EQ(launch(1), "");
  EXPECT_EQ(recorded<Range>().size(), kDepth + 1);
  EXPECT_EQ(recording.counted(LossStat::kRangesTooDeep), 0);
}

TEST_F(Ranges, a_program_that_never_pops_holds_bounded_memory_and_loses_no_range) {
  constexpr size_t kPushes = 10'000;
  for (size_t i = 0; i < kPushes; ++i) push(1, "step " + std::to_string(i));
  EXPECT_EQ(split(launch(1), '/').size(), Scope::kDepthLimit);
  EXPECT_GT(recording.counted(LossStat::kRangesTooDeep), 0);
  std::vector<OpenRange> open;
  tracker->append_open_ranges(open);
  EXPECT_LT(open.size(), kPushes / 2);
  tracker->finish(time_ns);
  EXPECT_EQ(recorded<Range>().size(), kPushes);
}

TEST_F(Ranges, autograd_threads_are_in_the_ranges_of_the_thread_that_launched_last) {
  tracker->on_thread_name(2, "pt_autograd_0");
  push(1, "step");
  launch(1);
  push(1, "backward");
  push(2, "MulBackward");
  EXPECT_EQ(launch(2), "step/backward/MulBackward");
  pop(2);
  pop(1);
  EXPECT_EQ(launch(2), "step");
  tracker->on_thread_name(2, "worker");
  EXPECT_EQ(launch(2), "");
}

TEST_F(Ranges, while_collection_is_off_only_ranges_around_collected_calls_are_kept) {
  collecting = 0;
  push(1, "around");
  push(1, "warm-up");
  pop(1);
  launch(1);
  pop(1);
  EXPECT_EQ(ended(), "around:30");
}

TEST_F(Ranges, hundreds_of_threads_each_keep_their_own) {
  send(RangeAction::kStart, 1, 5, "all");
  for (uint32_t thread = 1; thread <= 600; thread += 2) push(thread, std::to_string(thread));
  for (uint32_t thread = 1; thread <= 600; ++thread) {
    ASSERT_EQ(launch(thread), thread % 2 == 1 ? "all/" + std::to_string(thread) : "all");
  }
}

TEST_F(Ranges, any_interleaving_agrees_with_a_plain_list_of_open_ranges) {
  struct Open {
    std::string name, domain;
    uint32_t thread;  // 0 for a started range
    uint64_t id;
  };
  for_all([&] {
    tracker.emplace(recording, 1);
    std::vector<Open> open;
    uint64_t last_id = 0;
    const auto close_latest = [&](auto matches) {
      const auto found = std::find_if(open.rbegin(), open.rend(), matches);
      if (found != open.rend()) open.erase(std::next(found).base());
    };
    for (size_t steps = any_index(80); steps > 0 && open.size() < 30; --steps) {
      const auto thread = static_cast<uint32_t>(any_between(1, 3));
      const std::string name(1, "abc"[any_index(3)]);
      const std::string domain = any_index(4) == 0 ? "d" : "";
      const size_t action = any_index(8);
      if (action < 2) {
        push(thread, name, domain);
        open.push_back({name, domain, thread, 0});
      } else if (action < 4) {
        pop(thread, domain);
        close_latest(
            [&](const Open& each) { return each.thread == thread && each.domain == domain; });
      } else if (action == 4) {
        send(RangeAction::kStart, thread, ++last_id, name);
        open.push_back({name, "", 0, last_id});
      } else if (action == 5) {
        const uint64_t id = 1 + any_index(last_id + 1);
        send(RangeAction::kEnd, thread, id, "");
        close_latest([&](const Open& each) { return each.id == id; });
      } else {
        std::vector<std::string> names;
        for (const Open& each : open) {
          if (each.thread == 0 || each.thread == thread) names.push_back(each.name);
        }
        HOLDS(launch(thread) == join(names, "/"));
      }
    }
  });
}

}  // namespace
}  // namespace igt
