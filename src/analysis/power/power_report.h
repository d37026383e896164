// What igt power writes.
#pragma once

#include "analysis/power/card_tables.h"

namespace igt {

struct PowerRun {
  std::string version, host;
  int64_t interval_ns = 0;
  int64_t started_ns = 0;  // on the calendar
  std::vector<std::string> command;
  std::optional<int> exit_status;
  int64_t cpu_ns = 0, peak_memory_bytes = 0;  // igt's own
  std::vector<Card> cards;
  std::vector<std::string> warnings;
};

// Visits the samples of the card at that place, in order.
using SampleSource = std::function<void(size_t card, const std::function<void(const SampleRow&)>&)>;

// The igt.power/1 report. It points into the run, which must outlive it.
Report make_power_report(const PowerRun& run, const SampleSource& samples);

struct CardSample {
  const SensorFacts& facts;
  const SampleRow& row;
};

// The columns of a CSV file for those cards.
Fields<CardSample> csv_sample_fields(const std::vector<Card>& cards);

// Empty where the card's readings change at least that often, or it does not say.
std::string interval_warning(const SensorFacts& facts, int64_t interval_ns);

}  // namespace igt
