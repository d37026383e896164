#pragma once

#include "base/error.h"
#include "gpu/sensors/sources.h"

namespace igt {

constexpr const char* kSysfs = "/sys";
constexpr const char* kSensorAdvice =
    "Install the GPU's driver. In a container, pass the GPU in (docker run --gpus all), or mount "
    "the host's /sys and name it with --sysfs.";

// NVIDIA's cards come first, with the numbers that nvidia-smi gives them.
SensorSearch find_sensors(const std::string& sysfs);

// For a search that found none.
std::string what_was_tried(const SensorSearch& search);
Error no_sensor_error(const SensorSearch& search);

// Each choice is an index, a UUID or the start of one, a PCI address or a name such as card1. With
// no choice, all of them. Throws where one fits no card, or several.
Sensors choose_sensors(const Sensors& all, const std::vector<std::string>& choices);

// The card that CUDA or OpenCL knows by that UUID and name. Null where that is not certain.
const Sensor* sensor_of_device(const Sensors& all, const std::string& uuid,
                               const std::string& name);

}  // namespace igt
