#include "gpu/sensors/search.h"

#include <charconv>

#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kShortestUuidStart = 4;

// Tools write one UUID in several ways.
std::string plain(std::string id) {
  id = lower_case(std::move(id));
  return starts_with(id, "gpu-") || starts_with(id, "mig-") ? id.substr(4) : id;
}

bool is_known_as(const SensorFacts& facts, const std::string& id) {
  const auto same = [wanted = plain(id)](const std::string& own) {
    return !own.empty() && plain(own) == wanted;
  };
  return same(facts.uuid) || same(facts.bus) ||
         std::any_of(facts.aliases.begin(), facts.aliases.end(), same);
}

template <class Condition>
Sensors those(const Sensors& all, Condition condition) {
  Sensors found;
  std::copy_if(all.begin(), all.end(), std::back_inserter(found),
               [&](const auto& sensor) { return condition(sensor->facts); });
  return found;
}

Sensors fitting(const Sensors& all, const std::string& choice) {
  int64_t index = -1;
  const char* end = choice.data() + choice.size();
  if (std::from_chars(choice.data(), end, index).ptr != end) index = -1;
  Sensors found = those(all, [&](const SensorFacts& each) {
    return each.index == index || is_known_as(each, choice);
  });
  if (!found.empty() || choice.size() < kShortestUuidStart || plain(choice).empty()) return found;
  return those(
      all, [&](const SensorFacts& each) { return starts_with(plain(each.uuid), plain(choice)); });
}

std::string list_of(const Sensors& sensors) {
  std::vector<std::string> items;
  for (const auto& sensor : sensors) {
    const SensorFacts& facts = sensor->facts;
    const std::string& id = facts.uuid.empty() ? facts.bus : facts.uuid;
    items.push_back(std::to_string(facts.index) + " (" + facts.name +
                    (id.empty() ? "" : ", " + id) + ")");
  }
  return join(items, ", ");
}

}  // namespace

SensorSearch find_sensors(const std::string& sysfs) {
  SensorSearch nvml;
  find_nvml_sensors(nvml);
  SensorSearch search{{}, nvml.tried, nvml.unreadable};
  find_hwmon_sensors(sysfs, search);
  const size_t cards = search.sensors.size();
  find_jetson_sensor(sysfs, search);
  if (search.sensors.size() > cards) {  // a Jetson's NVML lists the same GPU, with no power
    nvml.sensors = those(nvml.sensors, [](auto& facts) { return facts.has(Gauge::kPower); });
  }
  int64_t next = nvml.sensors.empty() ? 0 : nvml.sensors.back()->facts.index + 1;
  for (const auto& sensor : search.sensors) sensor->facts.index = next++;
  search.sensors.insert(search.sensors.begin(), nvml.sensors.begin(), nvml.sensors.end());
  return search;
}

std::string what_was_tried(const SensorSearch& search) {
  std::vector<std::string> tried = search.tried;
  tried.insert(tried.end(), search.unreadable.begin(), search.unreadable.end());
  return join(tried, "; ");
}

Error no_sensor_error(const SensorSearch& search) {
  return Error("no GPU sensor was found. Tried: " + what_was_tried(search), kSensorAdvice);
}

Sensors choose_sensors(const Sensors& all, const std::vector<std::string>& choices) {
  if (choices.empty()) return all;
  std::vector<const SensorFacts*> chosen;
  for (const std::string& choice : choices) {
    const Sensors found = fitting(all, choice);
    if (found.empty()) {
      throw Error("no GPU has the index or UUID '" + choice + "'",
                  "Choose from: " + list_of(all) + ".");
    }
    if (found.size() > 1) {
      throw Error("'" + choice + "' fits several GPUs", "Choose from: " + list_of(found) + ".");
    }
    chosen.push_back(&found[0]->facts);
  }
  return those(all, [&](const SensorFacts& each) {
    return std::find(chosen.begin(), chosen.end(), &each) != chosen.end();
  });
}

const Sensor* sensor_of_device(const Sensors& all, const std::string& uuid,
                               const std::string& name) {
  Sensors found = those(all, [&](const SensorFacts& each) { return is_known_as(each, uuid); });
  if (found.empty()) {
    found = those(all, [&](const SensorFacts& each) {
      return std::any_of(each.name_hints.begin(), each.name_hints.end(),
                         [&](const std::string& hint) { return contains(name, hint); });
    });
  }
  return found.size() == 1 ? found[0].get() : nullptr;
}

}  // namespace igt
