// What a card's sensors can tell, the same for every vendor.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace igt {

enum class Gauge : uint8_t {
  kPower,
  kPowerLimit,
  kTemperature,
  kMemoryTemperature,
  kSmClock,
  kMemoryClock,
  kUtilization,
  kMemoryUtilization,
  kMemoryUsed,
  kThrottle  // a Causes
};

struct GaugeFacts {
  Gauge gauge;
  const char* name;  // of its curve in a trace
  const char* unit;
  const char* key;  // in JSON and CSV
  const char* words;
  double lowest, highest;  // any other value is a fault of the sensor
};

constexpr double kMostWatts = 100'000;

constexpr std::array<GaugeFacts, 10> kGauges{{
    {Gauge::kPower, "power", "W", "power_w", "power", 0, kMostWatts},
    {Gauge::kPowerLimit, "power_limit", "W", "power_limit_w", "power limit", 0, kMostWatts},
    {Gauge::kTemperature, "temperature", "C", "temperature_c", "temperature", -100, 250},
    {Gauge::kMemoryTemperature, "memory_temperature", "C", "memory_temperature_c",
     "memory temperature", -100, 250},
    {Gauge::kSmClock, "sm_clock", "MHz", "sm_clock_mhz", "SM clock", 0, 100'000},
    {Gauge::kMemoryClock, "memory_clock", "MHz", "memory_clock_mhz", "memory clock", 0, 100'000},
    {Gauge::kUtilization, "utilization", "%", "utilization_pct", "utilization", 0, 100},
    {Gauge::kMemoryUtilization, "memory_utilization", "%", "memory_utilization_pct",
     "memory utilization", 0, 100},
    {Gauge::kMemoryUsed, "memory_used", "bytes", "memory_used_bytes", "memory in use", 0, 0x1p50},
    {Gauge::kThrottle, "throttle", "", "throttle", "throttle reasons", 0, 255},
}};

inline const GaugeFacts& facts_of(Gauge gauge) { return kGauges[static_cast<size_t>(gauge)]; }

template <class T>
struct ByGauge {
  T& operator[](Gauge gauge) { return each[static_cast<size_t>(gauge)]; }
  const T& operator[](Gauge gauge) const { return each[static_cast<size_t>(gauge)]; }

  std::array<T, kGauges.size()> each{};
};

// Why a card lowers its clocks. The numbers are stored in traces.
enum class Cause : uint8_t {
  kPowerCap,
  kThermal,
  kHardwareThermal,
  kPowerBrake,
  kHardwareSlowdown,
  kSyncBoost,
  kClockSetting
};
using Causes = uint8_t;  // a bit for each

constexpr std::array kCauseNames{"power_cap",    "thermal",           "hardware_thermal",
                                 "power_brake",  "hardware_slowdown", "sync_boost",
                                 "clock_setting"};

template <class T>
using ByCause = std::array<T, kCauseNames.size()>;

constexpr Causes bit_of(Cause cause) { return 1U << static_cast<unsigned>(cause); }
constexpr bool has_cause(Causes causes, size_t cause) { return (causes >> cause & 1) != 0; }

inline std::vector<std::string> names_of(Causes causes) {
  std::vector<std::string> names;
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    if (has_cause(causes, cause)) names.emplace_back(kCauseNames[cause]);
  }
  return names;
}

// The name of the curve that is 1 while a cause holds.
inline std::string curve_of_cause(size_t cause) {
  return std::string("throttled_") + kCauseNames[cause];
}

constexpr size_t kRailLimit = 12;

// The values of one moment. Plain data, so it can be written out as it is.
struct Gauges : ByGauge<std::optional<double>> {
  std::array<std::optional<double>, kRailLimit> rail_w{};

  std::optional<Causes> causes() const {
    const auto& mask = (*this)[Gauge::kThrottle];
    return mask ? std::optional(static_cast<Causes>(*mask)) : std::nullopt;
  }
};

}  // namespace igt
