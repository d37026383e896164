#include "cli/options/sensor_options.h"

#include "base/file.h"
#include "base/strings.h"

namespace igt {

void add_sensor_options(CommandLine& line, SensorOptions& options, const std::string& device_option,
                        const std::string& device_help) {
  line.option(device_option, "GPU", device_help, [&](const std::string& list) {
    for (const std::string& each : split(list, ',')) options.devices.emplace_back(trim(each));
  });
  line.option("--sysfs", "FOLDER", "Where sysfs is mounted (default: /sys)",
              [&](const std::string& folder) {
                if (!path_exists(folder + "/.")) {
                  throw Error("'" + folder + "' is not a folder",
                              "Name the top of a sysfs mount: the folder that holds class/.");
                }
                options.sysfs = folder;
              });
}

}  // namespace igt
