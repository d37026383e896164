#pragma once

#include "gpu/sensors/sample.h"

namespace igt {

// A card's latest sample.
struct CardStatus {
  const SensorFacts* facts = nullptr;
  SampleRow row;
  Usage usage;
  bool fresh = false;  // or else only its totals still hold
};

// Prometheus's text format, version 0.0.4. A reading that a card lacks has no line.
std::string prometheus_text(const std::vector<CardStatus>& cards);

}  // namespace igt
