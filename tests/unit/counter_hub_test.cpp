#include "format/collect_settings.h"
#include "format/counter_messages.h"
#include "record/decode/stream_decoder.h"
#include "unit/counter_fixture.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

constexpr int64_t kNowNs = 1000 * kSecond;
constexpr uint8_t kChosen = Call::kKeepWork | Call::kExpectsWork | Call::kSelected;

// One process, which has named a kernel and a GPU.
template <Mode kMode>
class Hub : public CounterFixture {
 protected:
  Hub() {
    send(Message::kName, NameMessage{2}, "blur");
    send(Message::kDevice, DeviceMessage{1, 0, Api::kCuda, {}, kH100}, "H100");
  }

  template <class Body>
  void send(Message type, const Body& body, std::string_view text = "") {
    decoder.on_message(type, std::string(bytes_of(body)).append(text));
  }

  void send_plan(Mode mode = kMode, const char* counter = "read") {
    send(Message::kRecipe, RecipeMessage{}, to_text(recipe("bytes", counter, "launches")));
    send(Message::kPlan, PlanMessage{1, 1, 3, mode});
  }

  void sample(int64_t start_ns, double bytes) {
    send(Message::kSample, SampleMessage{start_ns, 1000, 1, 1}, bytes_of(bytes));
  }

  void measure(uint32_t correlation, int64_t duration_ns, double bytes, uint8_t flags = 0) {
    send(Message::kMeasurement,
         MeasurementMessage{kNowNs + 50, duration_ns, 1, NAN, 1, correlation, flags},
         bytes_of(bytes));
  }

  // The driver gives no times for a launch that was measured.
  void run(uint32_t correlation, int64_t duration_ns = 0, uint8_t flags = kChosen) {
    send(Message::kCall,
         Call{kNowNs, 5, 0, 0, 1, correlation, 0, 0, 0, 0, Api::kCuda, Category::kLaunch, flags});
    Work work = kernel_at(duration_ns > 0 ? kNowNs : 0, duration_ns, 2);
    work.correlation = correlation;
    work.shape = {8, 1, 1, 256, 1, 1, 0};
    send(Message::kWork, work);
  }

  void report_in_use() { send(Message::kAbsence, AbsenceMessage{1, 1}, "\tin use\tStop it."); }

  // "metric: cause", after "!" where it warns.
  std::string absences_at_the_end() {
    hub.finish();
    std::vector<std::string> texts;
    for (const auto& [key, each] : recording.catalog().absences()) {
      texts.push_back((each.warns != 0 ? "!" : "") + each.metric + ": " + each.cause);
    }
    return join(texts, ", ");
  }

  int64_t refused() const { return recording.counted(LossStat::kBadRecords); }

  DeviceRegistry devices{recording};
  CounterHub hub{recording, {kMode, false, false, false, std::nullopt}};
  FrameIds frames{recording};
  KernelBuilds builds{recording};
  StreamDecoder decoder{recording, devices, hub, frames, builds, 7, kNowNs};
};
using ExactHub = Hub<Mode::kInject>;
using SamplingHub = Hub<Mode::kPoll>;

TEST_F(ExactHub, a_measured_launch_gets_its_time_and_flags_from_the_measurement) {
  send_plan();
  measure(1, 700, 64, Measurement::kFirst | Measurement::kReplayed);
  run(1);
  run(2, 650);
  measure(3, 680, 32);
  run(3);
  hub.finish();
  const auto work = recorded<Work>();
  ASSERT_EQ(work.size(), 3U);
  EXPECT_EQ(work[0].start_ns, kNowNs + 50);
  EXPECT_EQ(work[0].duration_ns, 700);
  EXPECT_EQ(work[0].flags, Work::kMeasured | Work::kReplayed);
  EXPECT_EQ(work[1].flags, 0);
  EXPECT_EQ(work[2].flags, Work::kMeasured);
  EXPECT_EQ(only_reading("blur", "bytes").numerator.value(), 3 * 32);
  EXPECT_EQ(hub.measured_launches(), 2);
  EXPECT_EQ(recording.catalog().facts().at("counters.passes").value, "3");
  EXPECT_TRUE(recording.catalog().tallies().empty());
}

TEST_F(ExactHub, a_measurement_with_no_time_is_not_blamed_on_the_driver) {
  send_plan();
  measure(1, 0, 64);
  run(1);
  EXPECT_EQ(recorded<Work>().at(0).flags, Work::kMeasured | Work::kUntimed);
  EXPECT_EQ(recording.counted(LossStat::kUntimedWork), 0);
}

TEST_F(ExactHub, values_stand_only_for_the_launches_that_were_chosen) {
  send_plan();
  measure(1, 700, 64);
  run(1);
  run(2, 700, Call::kKeepWork);
  hub.finish();
  EXPECT_EQ(only_reading("blur", "bytes").launches.value(), 1);
}

TEST_F(ExactHub, a_run_that_repeats_the_first_gives_counters_and_no_launches) {
  send_plan();
  run(1, 700);
  recording.mute(true);
  measure(2, 700, 64);
  run(2);
  recording.mute(false);
  hub.finish();
  EXPECT_EQ(recorded<Work>().size(), 1U);
  EXPECT_EQ(only_reading("blur", "bytes").numerator.value(), 64);
}

TEST_F(ExactHub, counters_that_fit_no_plan_are_refused) {
  measure(1, 700, 64);
  EXPECT_EQ(refused(), 1);
  send_plan(Mode::kPoll);
  EXPECT_EQ(refused(), 2);
  send_plan();
  send_plan();  // as a second process does
  EXPECT_EQ(refused(), 2);
  send_plan(Mode::kInject, "written");
  EXPECT_EQ(refused(), 3);
  sample(kNowNs, 64);
  EXPECT_EQ(refused(), 4);
  send(Message::kMeasurement, MeasurementMessage{kNowNs, 700, 1, NAN, 1, 1, 0});
  EXPECT_EQ(refused(), 5);
}

TEST_F(ExactHub, counters_that_another_process_of_the_run_holds_are_named_as_such) {
  report_in_use();
  send_plan();
  EXPECT_CONTAINS(absences_at_the_end(), "!: one process at a time");
}

TEST_F(SamplingHub, counters_that_another_process_of_the_run_samples_are_no_absence) {
  send_plan();
  EXPECT_FALSE(hub.samples_for_others());
  report_in_use();
  EXPECT_TRUE(hub.samples_for_others());
  EXPECT_EQ(absences_at_the_end(), "");
}

TEST_F(SamplingHub, counters_that_another_program_holds_are_a_warning) {
  report_in_use();
  EXPECT_EQ(absences_at_the_end(), "!: in use");
}

TEST_F(SamplingHub, a_default_metric_that_the_chip_lacks_is_no_warning) {
  send(Message::kAbsence, AbsenceMessage{1, 0}, "l2_hit_rate\tnot on this chip");
  EXPECT_EQ(absences_at_the_end(), "l2_hit_rate: not on this chip");
}

TEST_F(SamplingHub, work_waits_for_its_samples_and_is_stored_before_the_run_ends) {
  send_plan();
  hub.advance(kNowNs, false);
  run(1, 3000);
  hub.advance(kNowNs + kSecond, false);
  for (int64_t i = 0; i < 3; ++i) sample(kNowNs + i * 1000, 64);
  hub.advance(kNowNs + 2 * kSecond, false);
  EXPECT_EQ(value_of("blur", "bytes"), 3 * 64);
}

TEST_F(SamplingHub, a_hurry_stores_all_that_has_its_samples) {
  send_plan();
  run(1, 1000);
  sample(kNowNs, 64);
  hub.advance(kNowNs + 2000, true);
  EXPECT_EQ(value_of("blur", "bytes"), 64);
}

TEST_F(SamplingHub, stalls_at_one_place_add_up) {
  for (const int64_t samples : {3, 4})
    send(Message::kStall, StallMessage{{kNowNs, samples, 16, 2, 0, 0, 2}});
  hub.finish();
  const auto stalls = recorded<Stall>();
  ASSERT_EQ(stalls.size(), 1U);
  EXPECT_EQ(name_of(stalls[0].function), "blur");
  EXPECT_EQ(stalls[0].samples, 7);
}

}  // namespace
}  // namespace igt
