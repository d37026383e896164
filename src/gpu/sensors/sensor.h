#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gpu/sensors/gauges.h"

namespace igt {

struct SensorFacts {
  int64_t index = 0;
  std::string source;  // "nvml", "hwmon" or "jetson"
  std::string name, uuid, bus;
  std::vector<std::string> aliases;  // "card1", or the UUIDs of its MIG slices
  std::string covers = "the card";   // what its power is that of
  std::vector<std::string> rails;
  ByGauge<std::string> lacks;  // why it has no such reading; empty where it has
  std::optional<double> max_sm_clock_mhz, memory_bytes;

  // How often its power changes, and its other readings; 0 where the driver does not say.
  int64_t power_resolution_ns = 0, resolution_ns = 0;

  // Where the card has no UUID in common with CUDA or OpenCL: parts of the names they give it.
  std::vector<std::string> name_hints;

  bool has(Gauge gauge) const { return lacks[gauge].empty(); }
  std::string label() const { return "GPU " + std::to_string(index) + " (" + name + ")"; }
};

// The mean power over a stretch of the host's clock.
struct PowerStep {
  int64_t start_ns = 0, end_ns = 0;
  double watts = 0;

  int64_t length_ns() const { return end_ns - start_ns; }
  double joules() const { return watts * static_cast<double>(length_ns()) / 1e9; }
};

// What a card's power is worked out from, the best first.
enum class PowerBasis : uint8_t { kMeans, kCoarseCounter, kLastSecond, kInstants };
constexpr size_t kPowerBasisCount = 4;

struct SensorReading {
  Gauges gauges;

  // From a sensor that keeps a history or counts energy: the steps since the last reading. They
  // may be none, where it has nothing new. Any other's power is that of this moment.
  std::optional<std::vector<PowerStep>> steps;

  // Why something that it has is missing now. The same fault always has the same words.
  std::vector<std::string> faults;

  PowerBasis basis = PowerBasis::kMeans;
};

// Running totals that the card keeps itself, from any origin.
struct SensorCounters {
  std::optional<double> energy_j;
  ByCause<std::optional<int64_t>> throttled_ns{};
};

// One card. It never changes a setting.
class Sensor {
 public:
  Sensor() = default;
  Sensor(const Sensor&) = delete;
  Sensor& operator=(const Sensor&) = delete;
  virtual ~Sensor() = default;

  virtual SensorReading read(int64_t time_ns) = 0;

  // May take milliseconds.
  virtual SensorCounters read_counters() { return {}; }

  SensorFacts facts;
};

using Sensors = std::vector<std::shared_ptr<Sensor>>;

}  // namespace igt
