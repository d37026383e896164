#pragma once

#include "model/counters/device_plan.h"
#include "model/counters/readings.h"
#include "unit/h100.h"
#include "unit/recording_fixture.h"

namespace igt {

inline Recipe recipe(const char* name, const char* numerator, const char* denominator,
                     const char* unit = "") {
  return {name, unit, Formula(numerator), Formula(denominator)};
}

// A recording with a plan for device 1, whose readings the test can look at.
class CounterFixture : public RecordingFixture {
 protected:
  uint32_t id_of(const std::string& name) {
    return recording.name_id(Recording::NameKind::kSymbol, name);
  }

  DevicePlan plan_of(const std::vector<Recipe>& recipes) {
    DevicePlan made{1, kH100, {}, {}};
    for (const Recipe& each : recipes) {
      made.recipes.add(each);
      made.ids.push_back({id_of(each.name), id_of(each.unit)});
    }
    return made;
  }

  std::vector<Reading> readings_of(const std::string& kernel, const std::string& metric) {
    readings.store();
    std::vector<Reading> found;
    for (const Reading& each : recorded<Reading>()) {
      if (name_of(each.kernel) == kernel && name_of(each.metric) == metric) found.push_back(each);
    }
    return found;
  }

  Reading only_reading(const std::string& kernel, const std::string& metric) {
    const auto found = readings_of(kernel, metric);
    EXPECT_EQ(found.size(), 1U) << kernel << " " << metric;
    return found.empty() ? Reading() : found[0];
  }

  double value_of(const std::string& kernel, const std::string& metric) {
    const Reading reading = only_reading(kernel, metric);
    return reading.numerator.value() / reading.denominator.value();
  }

  Readings readings{recording};
};

}  // namespace igt
