// Reading sysfs, whose files can fail, change and vanish at any time.
#pragma once

#include "gpu/sensors/sensor.h"

namespace igt {

constexpr double kMilli = 1e3, kMicro = 1e6;  // how many of them make a unit

// The first line of a small file. Empty where it cannot be read.
std::string sysfs_text(const std::string& path);

// The folders below `folder` that match, with card2 before card10.
std::vector<std::string> sysfs_entries(const std::string& folder, const std::string& pattern);

// A file that holds one whole number.
class NumberFile {
 public:
  NumberFile() = default;
  // The value is the file's, divided by `per_unit`.
  NumberFile(std::string path, double per_unit) : path_(std::move(path)), per_unit_(per_unit) {}

  // The first that exists. With `try_them`, one that the driver does not support is passed over.
  static NumberFile first_of(const std::vector<std::string>& paths, double per_unit,
                             bool try_them = true);

  explicit operator bool() const { return !path_.empty(); }

  // On failure, adds the cause to `faults`.
  std::optional<double> read(std::vector<std::string>& faults) const;
  std::optional<double> read() const;

 private:
  std::string path_;
  double per_unit_ = 1;
};

// A card whose gauges are files.
class SysfsSensor : public Sensor {
 protected:
  // Call once the files are chosen. `because` is for those that have none.
  void note_what_it_lacks(const std::string& because);
  void read_files(SensorReading& reading) const;

  ByGauge<NumberFile> files_;
  std::vector<std::pair<NumberFile, Cause>> throttle_files_;  // above 0 while the cause holds
};

}  // namespace igt
