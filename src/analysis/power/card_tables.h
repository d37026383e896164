// A card's energy and throttling, as both igt power and igt prof --power give them.
#pragma once

#include "analysis/table.h"
#include "gpu/sensors/sample.h"

namespace igt {

struct Card {
  SensorFacts facts;
  Usage usage;
  SensorCounters counted = {};  // over the recording
  std::optional<double> idle_w = {};
  std::string label{};  // in a trace, where the index is a device's id and is not shown
};

// To three decimals, and whole where it is.
Value sensor_value(std::optional<double> value);

// From its energy on; the caller says which card it is.
Fields<Card> usage_fields();

// Only in text: JSON has the same in the card's own row.
Table throttle_table(const std::vector<Card>& cards, const char* index_heading);

// Where its energy is not simply that of all the time, or is more than the GPU's.
std::vector<std::string> energy_warnings(const Card& card, const std::string& label);

std::optional<double> energy_of(const Card& card);

}  // namespace igt
