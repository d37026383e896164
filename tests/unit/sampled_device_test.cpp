#include "model/counters/sampled_device.h"

#include <cmath>

#include "base/clock.h"
#include "format/counter_messages.h"
#include "unit/counter_fixture.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

// Times are in microseconds, and a sample has ten.
class Sampling : public CounterFixture {
 protected:
  void poll(int64_t from, int64_t to, double bytes_in_each) {
    for (int64_t start = from; start < to; start += 10) {
      device.add(SampleMessage{start * kMicrosecond, 10 * kMicrosecond, 1, 1}, {bytes_in_each});
    }
  }

  Work work(const std::string& name, int64_t from, int64_t to) {
    Work made = kernel_at(from * kMicrosecond, (to - from) * kMicrosecond, id_of(name));
    made.shape = {1320, 1, 1, 256, 1, 1, 0};
    made.registers = 48;
    return made;
  }

  const DevicePlan plan =
      plan_of({recipe("bytes", "read", "launches"), recipe("rate", "1000*read", "ns"),
               recipe("waves", "launch__waves_per_multiprocessor*launches", "launches")});
  SampledDevice device{recording, readings, plan, std::nullopt};
};

TEST_F(Sampling, launches_add_up_to_one_reading_whether_work_or_samples_come_first) {
  device.add(work("blur", 0, 50), true);
  poll(0, 50, 100);
  poll(100, 150, 300);
  device.add(work("blur", 100, 150), true);
  device.finish();
  EXPECT_DOUBLE_EQ(value_of("blur", "bytes"), 1000);
  EXPECT_DOUBLE_EQ(value_of("blur", "rate"), 20);
  const Reading reading = only_reading("blur", "rate");
  EXPECT_EQ(reading.flags, Reading::kSampled);
  EXPECT_EQ(reading.launches.value(), 2);
  EXPECT_EQ(reading.duration_ns, 150 * kMicrosecond);
}

TEST_F(Sampling, a_launch_that_was_sampled_in_part_counts_in_part) {
  poll(0, 50, 100);
  device.add(work("blur", 0, 200), true);
  device.finish();
  EXPECT_EQ(only_reading("blur", "bytes").launches.value(), 0.25);
  EXPECT_DOUBLE_EQ(value_of("blur", "bytes"), 2000);
  EXPECT_DOUBLE_EQ(value_of("blur", "rate"), 10);
}

TEST_F(Sampling, a_fact_of_the_launch_is_exact) {
  poll(0, 50, 100);
  device.add(work("blur", 0, 50), true);
  device.finish();
  EXPECT_DOUBLE_EQ(value_of("blur", "waves"), 2);
  EXPECT_EQ(only_reading("blur", "waves").flags, 0);
}

TEST_F(Sampling, copies_and_work_that_is_not_kept_take_their_share_and_get_no_reading) {
  poll(0, 150, 100);
  Work copy = work("copy", 0, 45);
  copy.kind = WorkKind::kCopy;
  device.add(copy, true);
  device.add(work("blur", 45, 105), true);
  device.add(work("hidden", 105, 150), false);
  device.finish();
  EXPECT_DOUBLE_EQ(value_of("blur", "bytes"), 600);
  EXPECT_EQ(recorded<Reading>().size(), plan.ids.size());
}

TEST_F(Sampling, settling_leaves_a_running_neighbour_its_part_and_reads_each_launch_once) {
  poll(0, 100, 100);
  device.add(work("second", 45, 100), true);
  device.add(work("first", 0, 45), true);
  device.settle(45 * kMicrosecond);
  EXPECT_TRUE(readings_of("second", "bytes").empty());
  device.finish();
  EXPECT_DOUBLE_EQ(value_of("first", "bytes"), 450);
  EXPECT_DOUBLE_EQ(value_of("second", "bytes"), 550);
}

TEST_F(Sampling, doubts_become_flags) {
  poll(0, 110, 100);
  device.add(work("left", 0, 100), true);
  device.add(work("right", 0, 100), true);
  device.add(work("tiny", 101, 102), true);
  device.add(work("small", 103, 110), true);
  device.finish();
  constexpr int kShort = Reading::kSampled | Reading::kTooShort;
  EXPECT_EQ(only_reading("left", "rate").flags, Reading::kSampled | Reading::kOverlapped);
  EXPECT_EQ(only_reading("small", "rate").flags, kShort);
  EXPECT_EQ(only_reading("tiny", "rate").flags, kShort | Reading::kBelowResolution);
}

TEST_F(Sampling, a_counter_that_is_no_count_spoils_no_other_sample) {
  poll(0, 10, NAN);
  poll(10, 20, -5);
  poll(20, 30, INFINITY);
  poll(30, 50, 100);
  device.add(work("blur", 0, 50), true);
  device.finish();
  EXPECT_DOUBLE_EQ(value_of("blur", "bytes"), 200);
}

}  // namespace
}  // namespace igt
