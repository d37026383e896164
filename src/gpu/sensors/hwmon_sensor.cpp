// AMD's and Intel's cards, and any other whose driver has hwmon. The units are those of the
// kernel's hwmon/sysfs-interface, gpu/amdgpu/thermal and ABI/testing/sysfs-driver-intel-*-hwmon.
#include <set>

#include "base/clock.h"
#include "base/file.h"
#include "base/strings.h"
#include "gpu/sensors/energy_counter.h"
#include "gpu/sensors/sources.h"
#include "gpu/sensors/sysfs.h"

namespace igt {
namespace {

// i915 has one more for each tile, which the card's own includes.
std::string hwmon_of(const std::string& card) {
  for (const std::string& folder : sysfs_entries(card, "device/hwmon/hwmon*")) {
    if (!contains(sysfs_text(folder + "/name"), "_gt")) return folder;
  }
  return {};
}

// An MI250 or MI250X is two GPUs. The first die's power is that of both, and the second's is 0 or
// cannot be read.
bool is_one_of_two_dies(const std::string& device) {
  const std::string id = sysfs_text(device + "/device");
  return sysfs_text(device + "/vendor") == "0x1002" && (id == "0x7408" || id == "0x740c");
}

class HwmonSensor final : public SysfsSensor {
 public:
  HwmonSensor(std::string card, std::string hwmon)
      : card_(std::move(card)), device_(card_ + "/device"), hwmon_(std::move(hwmon)) {
    identify();
    choose_files();
    if (is_one_of_two_dies(device_) && !asleep()) tell_the_dies_apart();
    note_what_it_lacks("its driver has no file for it");
    if (energy_file_) facts.lacks[Gauge::kPower].clear();
    if (files_[Gauge::kPowerLimit].read() == 0.0 && !asleep()) {
      facts.lacks[Gauge::kPowerLimit] = "it is switched off";
    }
    if (is_second_die_) {
      facts.lacks[Gauge::kPower] = facts.lacks[Gauge::kPowerLimit] =
          "it is the second die of its card, and the first die's reading covers both";
    }
  }

  SensorReading read(int64_t time_ns) override {
    SensorReading reading;
    if (const char* absence = why_absent()) {
      energy_.interrupt();
      reading.faults.emplace_back(absence);
      return reading;
    }
    read_files(reading);
    if (gives_instants_) reading.basis = PowerBasis::kInstants;
    if (reading.gauges[Gauge::kPowerLimit] == 0.0) reading.gauges[Gauge::kPowerLimit].reset();
    const double most_watts = most_watts_under(reading.gauges[Gauge::kPowerLimit]);
    if (reading.gauges[Gauge::kPower] > most_watts) {
      reading.gauges[Gauge::kPower].reset();
      reading.faults.emplace_back("it gave an impossible power");
    }
    if (!energy_file_) return reading;
    const auto joules = energy_file_.read(reading.faults);
    if (!joules) energy_.interrupt();
    const auto step =
        joules ? energy_.add(time_ns, *joules, most_watts, reading.faults) : std::nullopt;
    if (files_[Gauge::kPower]) return reading;
    reading.steps = step ? std::vector{*step} : std::vector<PowerStep>();
    if (step) reading.gauges[Gauge::kPower] = step->watts;
    return reading;
  }

  SensorCounters read_counters() override {
    return {why_absent() != nullptr || energy_.broken() ? std::nullopt : energy_file_.read()};
  }

 private:
  // Reading a sensor would wake the card, and so change what it draws.
  bool asleep() const {
    return starts_with(sysfs_text(device_ + "/power/runtime_status"), "suspend");
  }

  const char* why_absent() {
    if (!path_exists(hwmon_)) {  // one that comes back gets another number
      const std::string found = hwmon_of(card_);
      if (found.empty()) return "it has vanished from sysfs";
      hwmon_ = found;
      energy_.interrupt();
      choose_files();
    }
    return asleep() ? "it is asleep, and igt does not wake it" : nullptr;
  }

  void identify() {
    const std::string driver = sysfs_text(hwmon_ + "/name");
    facts.source = "hwmon";
    facts.aliases = {file_name(card_)};
    if (!asleep()) facts.name = sysfs_text(device_ + "/product_name");
    if (facts.name.empty()) facts.name = trim(driver + " " + file_name(card_));
    facts.uuid = sysfs_text(device_ + "/unique_id");
    const std::string address = file_name(real_path(device_));
    if (contains(address, ":")) facts.bus = address;
    facts.memory_bytes = NumberFile(device_ + "/mem_info_vram_total", 1).read();
    const auto interval_ms = NumberFile(hwmon_ + "/update_interval", 1).read().value_or(0);
    facts.power_resolution_ns = facts.resolution_ns =
        static_cast<int64_t>(std::clamp(interval_ms, 0.0, 1e6)) * kMillisecond;
    if (driver == "amdgpu") facts.name_hints = {"gfx", "Radeon", "Instinct"};
    if (driver == "i915" || driver == "xe") facts.name_hints = {"Arc(TM)", "Data Center GPU"};
    // Only an APU has a northbridge.
    if (sysfs_text(hwmon_ + "/in1_label") == "vddnb") facts.covers = "the APU, with its CPU";
  }

  void tell_the_dies_apart() {
    is_second_die_ = !(files_[Gauge::kPower].read() > 0.0);
    if (!is_second_die_) facts.covers = "the card, with both its dies";
    choose_files();
  }

  // The inputs of one kind that have those labels, in the order of the labels.
  std::vector<std::string> labelled(const std::string& kind,
                                    std::initializer_list<const char*> labels) const {
    std::vector<std::string> paths;
    const auto inputs = sysfs_entries(hwmon_, kind + "[0-9]*_input");
    for (const char* label : labels) {
      for (const std::string& input : inputs) {
        if (sysfs_text(input.substr(0, input.rfind('_')) + "_label") == label)
          paths.push_back(input);
      }
    }
    return paths;
  }

  void choose_files() {
    const auto first = [awake = !asleep()](const std::vector<std::string>& paths, double per_unit) {
      return NumberFile::first_of(paths, per_unit, awake);
    };
    const std::string own = hwmon_ + "/", xe = device_ + "/tile0/gt0/freq0/";
    files_[Gauge::kPower] = first({own + "power1_average"}, kMicro);
    // Channel 1 is the card; some of Intel's have only channel 2, the package.
    energy_file_ = first({own + "energy1_input", own + "energy2_input"}, kMicro);
    gives_instants_ = !files_[Gauge::kPower] && !energy_file_;
    if (gives_instants_) files_[Gauge::kPower] = first({own + "power1_input"}, kMicro);
    if (!files_[Gauge::kPower] && energy_file_ && !path_exists(own + "energy1_input")) {
      facts.covers = "the GPU's package";
    }
    files_[Gauge::kPowerLimit] =
        first({own + "power1_cap", own + "power1_max", own + "power2_max"}, kMicro);
    if (is_second_die_) files_[Gauge::kPower] = files_[Gauge::kPowerLimit] = energy_file_ = {};
    files_[Gauge::kTemperature] = first(labelled("temp", {"edge", "pkg", "junction", ""}), kMilli);
    files_[Gauge::kMemoryTemperature] = first(labelled("temp", {"mem", "vram"}), kMilli);
    files_[Gauge::kSmClock] = first({own + "freq1_input"}, kMicro);
    if (!files_[Gauge::kSmClock]) {
      files_[Gauge::kSmClock] = first({xe + "act_freq", card_ + "/gt_act_freq_mhz"}, 1);
    }
    files_[Gauge::kMemoryClock] = first({own + "freq2_input"}, kMicro);
    files_[Gauge::kUtilization] = first({device_ + "/gpu_busy_percent"}, 1);
    files_[Gauge::kMemoryUtilization] = first({device_ + "/mem_busy_percent"}, 1);
    files_[Gauge::kMemoryUsed] = first({device_ + "/mem_info_vram_used"}, 1);

    throttle_files_.clear();
    for (const auto& [reason, cause] :
         {std::pair("pl1", Cause::kPowerCap), std::pair("pl2", Cause::kPowerCap),
          std::pair("pl4", Cause::kPowerCap), std::pair("vr_tdc", Cause::kPowerCap),
          std::pair("thermal", Cause::kThermal), std::pair("ratl", Cause::kThermal),
          std::pair("prochot", Cause::kHardwareThermal),
          std::pair("vr_thermalert", Cause::kHardwareThermal)}) {
      const NumberFile file =
          first({xe + "throttle/reason_" + reason, card_ + "/gt/gt0/throttle_reason_" + reason}, 1);
      if (file) throttle_files_.emplace_back(file, cause);
    }
  }

  const std::string card_, device_;
  std::string hwmon_;
  NumberFile energy_file_;
  EnergyCounter energy_;
  bool is_second_die_ = false, gives_instants_ = false;
};

}  // namespace

void find_hwmon_sensors(const std::string& sysfs, SensorSearch& search) {
  const size_t before = search.sensors.size();
  std::set<std::string> devices;
  for (const std::string& card : sysfs_entries(sysfs, "class/drm/card[0-9]*")) {
    const std::string hwmon = contains(file_name(card), "-") ? "" : hwmon_of(card);  // a connector
    if (hwmon.empty() || !devices.insert(real_path(card + "/device")).second) continue;
    auto sensor = std::make_shared<HwmonSensor>(card, hwmon);
    if (sensor->facts.has(Gauge::kPower) || sensor->facts.has(Gauge::kTemperature)) {
      search.sensors.push_back(std::move(sensor));
    } else {
      search.unreadable.push_back(hwmon + " (no file for power, energy or temperature)");
    }
  }
  if (search.sensors.size() > before) return;
  search.tried.push_back("hwmon for AMD and Intel (" + sysfs + "/class/drm/card*/device/hwmon)");
}

}  // namespace igt
