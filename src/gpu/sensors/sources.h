// Each source adds the cards that it finds, and says where it looked for those that it does not.
#pragma once

#include "gpu/sensors/sensor.h"

namespace igt {

struct SensorSearch {
  Sensors sensors;
  std::vector<std::string> tried;
  std::vector<std::string> unreadable;  // cards that are there, and why they give nothing
};

void find_nvml_sensors(SensorSearch& search);
void find_hwmon_sensors(const std::string& sysfs, SensorSearch& search);
void find_jetson_sensor(const std::string& sysfs, SensorSearch& search);

}  // namespace igt
