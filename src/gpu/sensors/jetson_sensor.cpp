// A Jetson module: its INA3221 power monitors, thermal zones and devfreq.
#include <set>

#include "base/clock.h"
#include "base/file.h"
#include "base/strings.h"
#include "gpu/sensors/sources.h"
#include "gpu/sensors/sysfs.h"

namespace igt {
namespace {

constexpr int kChannels = 3;  // the files after those hold shunt voltages and sums

struct Rail {
  std::string label;
  NumberFile volts, amperes;
  bool counts = false;  // toward the module's power
};

std::vector<std::string> monitors_in(const std::string& sysfs) {
  std::vector<std::string> monitors;
  std::set<std::string> seen;
  for (const char* pattern : {"bus/i2c/drivers/ina3221/*/hwmon/hwmon*", "class/hwmon/hwmon*"}) {
    for (const std::string& folder : sysfs_entries(sysfs, pattern)) {
      if (sysfs_text(folder + "/name") == "ina3221" && seen.insert(real_path(folder)).second)
        monitors.push_back(folder);
    }
  }
  // Up to JetPack 4, NVIDIA's own driver is under IIO. Older releases name the folder iio_device.
  for (const std::string& folder :
       sysfs_entries(sysfs, "bus/i2c/drivers/ina3221x/*/iio[:_]device*"))
    monitors.push_back(folder);
  return monitors;
}

// Nothing where the channel is not in use. hwmon counts them from 1, and IIO from 0.
std::optional<Rail> rail_of(const std::string& monitor, int channel) {
  const bool is_iio = starts_with(file_name(monitor), "iio");
  const std::string number = std::to_string(is_iio ? channel - 1 : channel);
  const std::string in = monitor + (is_iio ? "/in_voltage" : "/in") + number;
  const std::string current = monitor + (is_iio ? "/in_current" : "/curr") + number + "_input";
  if (!path_exists(current) || sysfs_text(in + "_enable") == "0") return std::nullopt;
  std::string label = sysfs_text(is_iio ? monitor + "/rail_name_" + number : in + "_label");
  if (label.empty()) label = file_name(monitor) + "_in" + number;
  return Rail{label, {in + "_input", kMilli}, {current, kMilli}};
}

std::vector<Rail> rails_of(const std::vector<std::string>& monitors) {
  std::vector<Rail> rails;
  std::set<std::string> labels{"NC"};  // not connected
  for (const std::string& monitor : monitors) {
    for (int channel = 1; channel <= kChannels && rails.size() < kRailLimit; ++channel) {
      auto rail = rail_of(monitor, channel);
      if (rail && labels.insert(rail->label).second) rails.push_back(std::move(*rail));
    }
  }
  return rails;
}

bool is_total(const Rail& rail) {
  return rail.label == "VDD_IN" || rail.label == "POM_5V_IN" || rail.label == "VIN";
}

// No rail may count beside one that feeds it.
void choose_counted(std::vector<Rail>& rails) {
  const auto total = std::find_if(rails.begin(), rails.end(), is_total);
  const bool has_system = std::any_of(rails.begin(), rails.end(),
                                      [](const Rail& rail) { return rail.label == "VIN_SYS_5V0"; });
  for (Rail& rail : rails) {
    rail.counts =
        total != rails.end() ? &rail == &*total : !has_system || rail.label != "VDDQ_VDD2_1V8AO";
  }
}

// It is named after the GPU's address or its chip.
std::string gpu_devfreq(const std::string& sysfs) {
  for (const std::string& folder : sysfs_entries(sysfs, "class/devfreq/*")) {
    for (const char* part : {"gpu", ".ga10b", ".gv11b", ".gp10b"}) {
      if (contains(file_name(folder), part)) return folder;
    }
  }
  return {};
}

class JetsonSensor final : public SysfsSensor {
 public:
  JetsonSensor(const std::string& sysfs, const std::string& monitor, std::vector<Rail> rails)
      : rails_(std::move(rails)) {
    facts.source = "jetson";
    facts.name = sysfs_text(sysfs + "/firmware/devicetree/base/model");
    if (facts.name.empty()) facts.name = "Jetson";
    facts.name_hints = {"Orin", "Xavier", "Thor", "Tegra"};
    facts.covers = "the module, with its CPU";
    for (const Rail& rail : rails_) facts.rails.push_back(rail.label);
    const auto interval_ms = NumberFile(monitor + "/update_interval", 1).read().value_or(0);
    facts.power_resolution_ns =
        static_cast<int64_t>(std::clamp(interval_ms, 0.0, 1e6)) * kMillisecond;
    choose_counted(rails_);
    choose_files(sysfs);
    note_what_it_lacks("this Jetson has no file for it");
    facts.lacks[Gauge::kPower].clear();
  }

  SensorReading read(int64_t /*time_ns*/) override {
    SensorReading reading;
    read_files(reading);
    std::optional<double> total_w = 0;
    for (size_t i = 0; i < rails_.size(); ++i) {
      const auto watts = reading.gauges.rail_w[i] = read_rail(rails_[i], reading.faults);
      if (rails_[i].counts)
        total_w = watts && total_w ? std::optional(*total_w + *watts) : std::nullopt;
    }
    reading.gauges[Gauge::kPower] = total_w;
    return reading;
  }

 private:
  static std::optional<double> read_rail(const Rail& rail, std::vector<std::string>& faults) {
    constexpr double kNoiseWatts = 0.5;  // a rail that is off can read a step or two below zero
    const auto volts = rail.volts.read(faults), amperes = rail.amperes.read(faults);
    if (!volts || !amperes) return std::nullopt;
    const double watts = *volts * *amperes;
    if (watts >= -kNoiseWatts && watts <= kMostWatts) return std::max(0.0, watts);
    faults.push_back("its rail " + rail.label + " gave an impossible value");
    return std::nullopt;
  }

  void choose_files(const std::string& sysfs) {
    for (const std::string& zone : sysfs_entries(sysfs, "class/thermal/thermal_zone*")) {
      const std::string type = sysfs_text(zone + "/type");
      if (starts_with(type, "GPU-therm") || starts_with(type, "gpu-therm"))
        files_[Gauge::kTemperature] = {zone + "/temp", kMilli};
    }
    for (const std::string& folder : sysfs_entries(sysfs, "class/devfreq/*emc*")) {
      files_[Gauge::kMemoryClock] = NumberFile::first_of({folder + "/cur_freq"}, kMicro);
    }
    const std::string gpu = gpu_devfreq(sysfs);
    if (gpu.empty()) return;
    files_[Gauge::kSmClock] = NumberFile::first_of({gpu + "/cur_freq"}, kMicro);
    files_[Gauge::kUtilization] = NumberFile::first_of({gpu + "/device/load"}, 10);  // per mille
    facts.max_sm_clock_mhz = NumberFile(gpu + "/max_freq", kMicro).read();
    for (const std::string& cooler : sysfs_entries(sysfs, "class/thermal/cooling_device*")) {
      if (sysfs_text(cooler + "/type") == "devfreq-" + file_name(gpu))
        throttle_files_.emplace_back(NumberFile(cooler + "/cur_state", 1), Cause::kThermal);
    }
  }

  std::vector<Rail> rails_;
};

}  // namespace

void find_jetson_sensor(const std::string& sysfs, SensorSearch& search) {
  const auto monitors = monitors_in(sysfs);
  std::vector<Rail> rails = rails_of(monitors);
  // Other boards have this monitor too, on rails that feed no GPU.
  const bool feeds_gpu = std::any_of(rails.begin(), rails.end(), [](const Rail& rail) {
    return is_total(rail) || contains(rail.label, "GPU");
  });
  if (!rails.empty() && (feeds_gpu || !gpu_devfreq(sysfs).empty())) {
    search.sensors.push_back(std::make_shared<JetsonSensor>(sysfs, monitors[0], std::move(rails)));
  } else {
    search.tried.push_back("INA3221 for Jetson (" + sysfs + "/bus/i2c/drivers/ina3221* and " +
                           sysfs + "/class/hwmon)");
  }
}

}  // namespace igt
