#include "model/counters/exact_ledger.h"
#include "base/clock.h"
#include "unit/counter_fixture.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

using Which = ExactLedger::Which;

constexpr double kUnread = NAN;
constexpr int64_t kLaunchNs = 100 * kMicrosecond;

class Ledger : public CounterFixture {
 protected:
  Ledger() { work.shape = {8, 1, 1, 256, 1, 1, 0}; }

  void launch(int count = 1) {
    for (; count > 0; --count) ledger.add_launch(work);
  }

  // One launch. The counters are hits, lookups and operations.
  void measure(std::vector<double> counters, uint8_t flags = 0, double control = 1000,
               double patched_control = kUnread) {
    ledger.add_measurement(
        work, {{0, work.duration_ns, control, patched_control, 1, 0, flags}, std::move(counters)});
    launch();
  }

  int flags_of(const std::string& metric) { return only_reading("blur", metric).flags; }

  const DevicePlan plan =
      plan_of({recipe("hit_rate", "100*hits", "lookups"), recipe("rate", "hits", "ns"),
               recipe("operations", "operations", "launches")});
  ExactLedger ledger{readings, plan};
  Work work = kernel_at(kSecond, kLaunchNs, id_of("blur"));
};

TEST_F(Ledger, passes_from_different_launches_combine_and_stand_for_all_launches) {
  measure({30, kUnread, kUnread});
  measure({kUnread, 80, 7});
  measure({50, kUnread, kUnread});
  launch(7);
  ledger.settle(Which::kAll);
  EXPECT_DOUBLE_EQ(value_of("blur", "hit_rate"), 50);
  EXPECT_DOUBLE_EQ(value_of("blur", "rate"), 40.0 / kLaunchNs);
  const Reading reading = only_reading("blur", "operations");
  EXPECT_EQ(reading.numerator.value(), 70);
  EXPECT_EQ(reading.launches.value(), 10);
  EXPECT_EQ(reading.kernel_ns.value(), 10 * kLaunchNs);
  EXPECT_EQ(reading.flags, 0);
}

TEST_F(Ledger, the_first_launch_gives_only_the_metrics_that_later_ones_do_not) {
  measure({10, 100, 5}, Measurement::kFirst);
  measure({90, kUnread, 7});
  ledger.settle(Which::kAll);
  EXPECT_DOUBLE_EQ(value_of("blur", "operations"), 7);
  EXPECT_DOUBLE_EQ(value_of("blur", "hit_rate"), 10);  // both of its sides
}

TEST_F(Ledger, a_metric_that_lacks_a_pass_is_missing_and_the_others_are_not) {
  measure({30, kUnread, 7});
  launch();
  ledger.settle(Which::kAll);
  EXPECT_EQ(flags_of("hit_rate"), Reading::kMissing);
  EXPECT_EQ(only_reading("blur", "hit_rate").launches.value(), 2);
  EXPECT_EQ(flags_of("operations"), 0);
}

TEST_F(Ledger, one_launch_shape_does_not_stand_for_another) {
  measure({30, 60, 7});
  work.shape.grid_x = 16;
  launch(3);
  ledger.settle(Which::kAll);
  const auto found = readings_of("blur", "operations");
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].numerator.value(), 7);
  EXPECT_EQ(found[1].flags, Reading::kMissing);
  EXPECT_EQ(found[1].launches.value(), 3);
}

TEST_F(Ledger, the_control_counter_shows_that_passes_saw_different_work) {
  measure({30, kUnread, 7}, 0, 1000);
  measure({kUnread, 60, kUnread}, 0, 1050);
  ledger.settle(Which::kAll);
  EXPECT_EQ(flags_of("hit_rate"), Reading::kDifferentWork);
}

TEST_F(Ledger, a_control_counter_that_only_wavers_is_the_same_work) {
  measure({30, kUnread, 7}, 0, 1000);
  measure({kUnread, 60, kUnread}, 0, 1010);
  ledger.settle(Which::kAll);
  EXPECT_EQ(flags_of("hit_rate"), 0);
}

TEST_F(Ledger, different_work_is_no_doubt_where_each_launch_was_read_whole) {
  measure({30, 60, 10}, 0, 1000);
  measure({30, 60, 30}, 0, 3000);
  ledger.settle(Which::kAll);
  EXPECT_DOUBLE_EQ(value_of("blur", "operations"), 20);
  EXPECT_EQ(flags_of("operations"), 0);
}

TEST_F(Ledger, times_show_that_launches_which_were_not_measured_did_different_work) {
  measure({30, 60, 7});
  work.duration_ns *= 4;
  launch(5);
  ledger.settle(Which::kAll);
  EXPECT_EQ(flags_of("operations"), Reading::kDifferentWork);
}

TEST_F(Ledger, the_control_of_a_patched_pass_puts_only_its_own_counters_in_doubt) {
  measure({30, 60, kUnread});
  measure({kUnread, kUnread, 7}, 0, kUnread, 500);
  measure({kUnread, kUnread, 7}, 0, kUnread, 900);
  ledger.settle(Which::kAll);
  EXPECT_EQ(flags_of("operations"), Reading::kDifferentWork);
  EXPECT_EQ(flags_of("hit_rate"), 0);
}

TEST_F(Ledger, each_scope_gets_a_reading_for_its_own_launches) {
  measure({30, 60, 7});
  work.scope = recording.scope_id(0, id_of("step"), 0);
  launch(3);
  ledger.settle(Which::kAll);
  const auto found = readings_of("blur", "operations");
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(path_of(found[1].scope), "step");
  EXPECT_EQ(found[1].numerator.value(), 21);
}

TEST_F(Ledger, a_kernel_is_settled_once_it_is_known_well_and_no_launch_twice) {
  measure({30, 60, 7});
  ledger.settle(Which::kKnownWell);
  EXPECT_TRUE(readings_of("blur", "operations").empty());
  measure({30, 60, 7}, Measurement::kLast);
  ledger.settle(Which::kKnownWell);
  EXPECT_EQ(only_reading("blur", "operations").launches.value(), 2);
  launch(3);
  ledger.settle(Which::kAll);
  EXPECT_EQ(readings_of("blur", "operations").at(1).launches.value(), 3);
}

TEST_F(Ledger, a_hurry_settles_only_what_has_been_measured) {
  launch();
  ledger.settle(Which::kMeasured);
  EXPECT_TRUE(readings_of("blur", "operations").empty());
  measure({30, 60, 7});
  ledger.settle(Which::kMeasured);
  EXPECT_EQ(only_reading("blur", "operations").numerator.value(), 14);
}

}  // namespace
}  // namespace igt
