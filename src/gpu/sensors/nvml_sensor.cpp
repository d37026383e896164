#include <fmt/core.h>

#include "base/clock.h"
#include "base/library.h"
#include "gpu/sensors/energy_counter.h"
#include "gpu/sensors/nvml_abi.h"
#include "gpu/sensors/sources.h"

namespace igt {
namespace {

constexpr const char* kLibrary = "libnvidia-ml.so.1";
constexpr int64_t kResolutionNs = 100 * kMillisecond;
constexpr size_t kHistoryLimit = 1024;
constexpr int64_t kStaleNs = 500 * kMillisecond;  // of a history or a counter

class Nvml {
 public:
  template <class... Argument>
  int call(const char* name, Argument... arguments) const {
    auto* function = library_.find<int(Argument...)>(name);
    return function != nullptr ? function(arguments...) : nvml::kFunctionNotFound;
  }

  std::string text(const char* name, nvml::Handle device) const {
    std::array<char, 128> buffer{};
    const int result = call(name, device, buffer.data(), static_cast<unsigned>(buffer.size() - 1));
    return result == nvml::kSuccess ? buffer.data() : "";
  }

  std::string words_for(int result) const {
    auto* describe = library_.find<const char*(int)>("nvmlErrorString");
    const char* words = describe != nullptr ? describe(result) : nullptr;
    return words != nullptr ? words : "error " + std::to_string(result);
  }

  const Library& library() const { return library_; }

 private:
  Library library_{kLibrary};
};

double number_in(nvml::Value value, nvml::ValueType type) {
  switch (type) {
    case nvml::kDouble: return value.as_double;
    case nvml::kUnsigned: return value.as_unsigned;
    case nvml::kSigned: return value.as_signed;
    case nvml::kShort: return value.as_short;
    default: return static_cast<double>(value.as_unsigned64);
  }
}

// An idle card lowers its clocks too, which slows nothing.
Causes causes_in(uint64_t reasons) {
  constexpr std::array<std::pair<uint64_t, Cause>, 6> kCauses{
      {{nvml::kPowerCap, Cause::kPowerCap},
       {nvml::kThermal, Cause::kThermal},
       {nvml::kHardwareThermal, Cause::kHardwareThermal},
       {nvml::kPowerBrake, Cause::kPowerBrake},
       {nvml::kSyncBoost, Cause::kSyncBoost},
       {nvml::kApplicationClocks | nvml::kDisplayClocks, Cause::kClockSetting}}};
  Causes causes = 0;
  for (const auto& [bits, cause] : kCauses) causes |= (reasons & bits) != 0 ? bit_of(cause) : 0;
  // The driver sets this one beside the two that explain it.
  constexpr uint64_t kOfHardware =
      nvml::kHardwareSlowdown | nvml::kHardwareThermal | nvml::kPowerBrake;
  if ((reasons & kOfHardware) == nvml::kHardwareSlowdown)
    causes |= bit_of(Cause::kHardwareSlowdown);
  return causes;
}

bool is_lasting(int result) {
  return result == nvml::kNotSupported || result == nvml::kNoPermission ||
         result == nvml::kFunctionNotFound || result == nvml::kInvalidArgument;
}

class NvmlSensor final : public Sensor {
 public:
  NvmlSensor(Nvml api, nvml::Handle device, unsigned index)
      : api_(std::move(api)), device_(device) {
    facts.index = index;
    identify();
    double unused = 0;
    for (const nvml::FieldId id : {nvml::kInstantPower, nvml::kLastSecondsPower}) {
      if (field(id, unused) == nvml::kSuccess) power_field_ = id;
    }
    for (const GaugeFacts& each : kGauges) {
      const int result = measure(each.gauge, unused);
      if (!is_lasting(result)) continue;
      facts.lacks[each.gauge] =
          "NVML says: " + api_.words_for(result) + (facts.aliases.empty() ? "" : ", under MIG");
    }
    facts.power_resolution_ns = facts.resolution_ns = kResolutionNs;
    const auto history = history_since(0);
    has_history_ = history.size() > 1 && history.back().end_ns > history.front().end_ns;
    has_counter_ = !has_history_ && energy_j() > 0.0;
    if (!has_history_) return;
    const int64_t span_ns = history.back().end_ns - history.front().end_ns;
    const int64_t mean_ns = span_ns / static_cast<int64_t>(history.size() - 1);
    facts.power_resolution_ns =
        std::max<int64_t>(1, (mean_ns + kMillisecond / 2) / kMillisecond) * kMillisecond;
  }

  SensorReading read(int64_t time_ns) override {
    SensorReading reading;
    for (const GaugeFacts& each : kGauges) {
      if (!facts.has(each.gauge)) continue;
      double value = 0;
      const int result = measure(each.gauge, value);
      if (result == nvml::kSuccess) {
        reading.gauges[each.gauge] = value;
      } else if (result == nvml::kGpuIsLost) {
        return {{}, {}, {"it has fallen off the bus, or was removed"}};
      } else {
        reading.faults.push_back(
            fmt::format("for its {}, NVML says: {}", each.words, api_.words_for(result)));
      }
    }
    if (!reading.gauges[Gauge::kPower]) return reading;
    reading.basis =
        power_field_ == nvml::kLastSecondsPower ? PowerBasis::kLastSecond : PowerBasis::kInstants;
    if (has_history_) add_history(time_ns, reading);
    if (has_counter_) add_counted(time_ns, reading);
    return reading;
  }

  SensorCounters read_counters() override {
    SensorCounters counters{energy_j()};
    for (const auto& [cause, id] : {std::pair(Cause::kPowerCap, nvml::kPowerCapTime),
                                    std::pair(Cause::kThermal, nvml::kThermalTime),
                                    std::pair(Cause::kHardwareThermal, nvml::kHardwareThermalTime),
                                    std::pair(Cause::kPowerBrake, nvml::kPowerBrakeTime),
                                    std::pair(Cause::kSyncBoost, nvml::kSyncBoostTime)}) {
      double ns = 0;
      if (field(id, ns) == nvml::kSuccess && ns >= 0 && ns < 0x1p62) {
        counters.throttled_ns[static_cast<size_t>(cause)] = static_cast<int64_t>(ns);
      }
    }
    return counters;
  }

 private:
  void identify() {
    facts.source = "nvml";
    facts.name = api_.text("nvmlDeviceGetName", device_);
    facts.uuid = api_.text("nvmlDeviceGetUUID", device_);
    if (facts.name.empty()) facts.name = "NVIDIA GPU";
    nvml::PciInfo pci{};
    if (api_.call("nvmlDeviceGetPciInfo_v3", device_, &pci) == nvml::kSuccess) {
      facts.bus = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
    }
    if (double mhz = 0;
        number("nvmlDeviceGetMaxClockInfo", mhz, nvml::kSmClock) == nvml::kSuccess) {
      facts.max_sm_clock_mhz = mhz;
    }
    nvml::Memory memory;
    if (api_.call("nvmlDeviceGetMemoryInfo_v2", device_, &memory) == nvml::kSuccess) {
      facts.memory_bytes = static_cast<double>(memory.total);
    }
    unsigned mig = 0, pending = 0, slices = 0;
    api_.call("nvmlDeviceGetMigMode", device_, &mig, &pending);
    if (mig != 0) api_.call("nvmlDeviceGetMaxMigDeviceCount", device_, &slices);
    for (unsigned i = 0; i < slices; ++i) {
      nvml::Handle slice = nullptr;
      if (api_.call("nvmlDeviceGetMigDeviceHandleByIndex", device_, i, &slice) == nvml::kSuccess)
        facts.aliases.push_back(api_.text("nvmlDeviceGetUUID", slice));
    }
    if (mig != 0) facts.covers = "the card, with all its MIG slices";
  }

  template <class... Argument>
  int number(const char* function, double& value, Argument... arguments) const {
    unsigned whole = 0;
    const int result = api_.call(function, device_, arguments..., &whole);
    value = whole;
    return result;
  }

  int field(nvml::FieldId id, double& value) const {
    nvml::Field asked{};
    asked.id = id;
    const int result = api_.call("nvmlDeviceGetFieldValues", device_, 1, &asked);
    value = number_in(asked.value, asked.type);
    return result != nvml::kSuccess ? result : asked.result;
  }

  // It takes milliseconds.
  std::optional<double> energy_j() const {
    uint64_t millijoules = 0;
    if (api_.call("nvmlDeviceGetTotalEnergyConsumption", device_, &millijoules) != nvml::kSuccess)
      return std::nullopt;
    return static_cast<double>(millijoules) / 1e3;
  }

  int measure(Gauge gauge, double& value) const {
    int result = nvml::kNotSupported;
    switch (gauge) {
      case Gauge::kPower:
        result =
            power_field_ ? field(*power_field_, value) : number("nvmlDeviceGetPowerUsage", value);
        value /= 1e3;
        return result;
      case Gauge::kPowerLimit:
        result = number("nvmlDeviceGetEnforcedPowerLimit", value);
        value /= 1e3;
        return result;
      case Gauge::kTemperature:
        return number("nvmlDeviceGetTemperature", value, nvml::kGpuTemperature);
      case Gauge::kMemoryTemperature:  // some cards with no such sensor answer 0
        result = field(nvml::kMemoryTemperature, value);
        return result == nvml::kSuccess && value == 0 ? nvml::kNotSupported : result;
      case Gauge::kSmClock: return number("nvmlDeviceGetClockInfo", value, nvml::kSmClock);
      case Gauge::kMemoryClock: return number("nvmlDeviceGetClockInfo", value, nvml::kMemoryClock);
      case Gauge::kUtilization:
      case Gauge::kMemoryUtilization: {
        nvml::Utilization use{};
        result = api_.call("nvmlDeviceGetUtilizationRates", device_, &use);
        value = gauge == Gauge::kUtilization ? use.gpu : use.memory;
        return result;
      }
      case Gauge::kMemoryUsed: {
        nvml::Memory memory;
        result = api_.call("nvmlDeviceGetMemoryInfo_v2", device_, &memory);
        value = static_cast<double>(memory.used);
        return result;
      }
      case Gauge::kThrottle: {
        uint64_t reasons = 0;
        result = api_.call("nvmlDeviceGetCurrentClocksEventReasons", device_, &reasons);
        if (result == nvml::kFunctionNotFound)
          result = api_.call("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &reasons);
        value = causes_in(reasons);
        return result;
      }
    }
    return result;
  }

  // Only their ends are set.
  std::vector<PowerStep> history_since(int64_t after_ns) {
    const int64_t to_calendar_ns = read_clock_ns(CLOCK_REALTIME) - now_ns();
    const uint64_t after_us = after_ns > 0 ? (after_ns + to_calendar_ns) / kMicrosecond : 0;
    auto count = static_cast<unsigned>(samples_.size());
    nvml::ValueType type{};
    std::vector<PowerStep> steps;
    if (api_.call("nvmlDeviceGetSamples", device_, nvml::kPowerSamples, after_us, &type, &count,
                  samples_.data()) != nvml::kSuccess) {
      return steps;
    }
    for (size_t i = 0; i < std::min<size_t>(count, samples_.size()); ++i) {
      const auto end_ns = static_cast<int64_t>(samples_[i].time_us * kMicrosecond);
      if (end_ns <= 0) continue;
      steps.push_back({0, end_ns - to_calendar_ns, number_in(samples_[i].value, type) / 1e3});
    }
    return steps;
  }

  // The instant reading is a glimpse every 100 ms, which a periodic load can fool by half. The
  // history leaves no time out: each of its samples is the mean since the one before.
  void add_history(int64_t time_ns, SensorReading& reading) {
    if (history_ns_ == 0) history_ns_ = asked_ns_ = time_ns;
    std::vector<PowerStep> steps;
    if (time_ns - asked_ns_ >= facts.power_resolution_ns / 2) {  // it costs more than all the rest
      asked_ns_ = time_ns;
      for (PowerStep step : history_since(history_ns_ + kMillisecond)) {
        if (step.end_ns <= history_ns_ || step.end_ns > time_ns) continue;
        step.start_ns = std::max(history_ns_, step.end_ns - 4 * facts.power_resolution_ns);
        history_ns_ = step.end_ns;
        latest_w_ = step.watts;
        steps.push_back(step);
      }
    }
    if (time_ns - history_ns_ > kStaleNs + facts.power_resolution_ns) return;
    hand_out(std::move(steps), PowerBasis::kMeans, reading);
  }

  // The counter leaves no time out either, but does not say when it last moved.
  void add_counted(int64_t time_ns, SensorReading& reading) {
    if (history_ns_ == 0) history_ns_ = time_ns;
    std::vector<PowerStep> steps;
    if (time_ns - asked_ns_ >= kResolutionNs * 9 / 10) {
      asked_ns_ = time_ns;
      const auto joules = energy_j();
      const double most_watts = most_watts_under(reading.gauges[Gauge::kPowerLimit]);
      if (const auto step =
              joules ? counter_.add(time_ns, *joules, most_watts, reading.faults) : std::nullopt) {
        history_ns_ = time_ns;
        latest_w_ = step->watts;
        steps.push_back(*step);
      }
    }
    if (time_ns - history_ns_ <= kStaleNs)
      hand_out(std::move(steps), PowerBasis::kCoarseCounter, reading);
  }

  void hand_out(std::vector<PowerStep> steps, PowerBasis basis, SensorReading& reading) const {
    reading.steps = std::move(steps);
    if (!latest_w_) return;
    reading.gauges[Gauge::kPower] = latest_w_;
    reading.basis = basis;
  }

  Nvml api_;
  nvml::Handle device_;
  std::optional<nvml::FieldId> power_field_;
  bool has_history_ = false, has_counter_ = false;  // the second only in place of the first
  EnergyCounter counter_;
  std::vector<nvml::Sample> samples_{kHistoryLimit};
  int64_t history_ns_ = 0;  // up to which it has been handed out
  int64_t asked_ns_ = 0;
  std::optional<double> latest_w_;
};

}  // namespace

void find_nvml_sensors(SensorSearch& search) {
  const Nvml api;
  if (!api.library()) {
    search.tried.push_back("NVML for NVIDIA (" + api.library().error() + ")");
    return;
  }
  unsigned count = 0;
  int result = api.call("nvmlInit_v2");
  if (result == nvml::kSuccess) result = api.call("nvmlDeviceGetCount_v2", &count);
  if (result != nvml::kSuccess || count == 0) {
    search.tried.push_back(fmt::format(
        "NVML for NVIDIA ({})", result != nvml::kSuccess ? api.words_for(result) : "no card"));
  }
  for (unsigned index = 0; index < count; ++index) {
    nvml::Handle device = nullptr;
    result = api.call("nvmlDeviceGetHandleByIndex_v2", index, &device);
    if (result == nvml::kSuccess) {
      auto sensor = std::make_shared<NvmlSensor>(api, device, index);
      const SensorFacts& facts = sensor->facts;
      if (facts.has(Gauge::kPower) || facts.has(Gauge::kTemperature) ||
          facts.has(Gauge::kSmClock)) {
        search.sensors.push_back(std::move(sensor));
        continue;
      }
      result = nvml::kNotSupported;
    }
    search.unreadable.push_back(
        fmt::format("NVIDIA's card {} (NVML says: {})", index, api.words_for(result)));
  }
}

}  // namespace igt
