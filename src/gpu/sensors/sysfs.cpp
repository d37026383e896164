#include "gpu/sensors/sysfs.h"

#include <fcntl.h>

#include <charconv>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kTextLimit = 256;

// Opened afresh each time: a descriptor would outlive a card that was removed and came back.
// Nothing on failure, with errno set.
std::optional<std::string> small_file(const std::string& path) {
  Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  std::array<char, kTextLimit> buffer{};
  const ssize_t count = file ? read(file.get(), buffer.data(), buffer.size()) : -1;
  const int code = errno;
  file.reset();
  errno = code;
  if (count < 0) return std::nullopt;
  return std::string(buffer.data(), static_cast<size_t>(count));
}

bool is_unsupported(const std::string& path) {
  return !small_file(path) && (errno == EOPNOTSUPP || errno == EINVAL || errno == ENODATA);
}

}  // namespace

std::string sysfs_text(const std::string& path) {
  const std::string text = small_file(path).value_or("");
  return std::string(trim(text.substr(0, text.find_first_of(std::string_view("\n\0", 2)))));
}

std::vector<std::string> sysfs_entries(const std::string& folder, const std::string& pattern) {
  std::vector<std::string> paths = glob_in(folder, pattern);
  std::stable_sort(paths.begin(), paths.end(),
                   [](const auto& a, const auto& b) { return a.size() < b.size(); });
  return paths;
}

NumberFile NumberFile::first_of(const std::vector<std::string>& paths, double per_unit,
                                bool try_them) {
  for (const std::string& path : paths) {
    if (path_exists(path) && !(try_them && is_unsupported(path))) return {path, per_unit};
  }
  return {};
}

std::optional<double> NumberFile::read(std::vector<std::string>& faults) const {
  const auto text = small_file(path_);
  if (!text) {
    faults.push_back("cannot read " + path_ + ": " + errno_text());
    return std::nullopt;
  }
  std::string_view digits = trim(*text);
  const bool negative = starts_with(digits, "-");
  digits.remove_prefix(negative ? 1 : 0);
  uint64_t size = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), size);
  if (failure != std::errc() || end != digits.end()) {
    faults.push_back(path_ + " does not hold a whole number");
    return std::nullopt;
  }
  return (negative ? -1 : 1) * static_cast<double>(size) / per_unit_;
}

std::optional<double> NumberFile::read() const {
  std::vector<std::string> faults;
  return *this ? read(faults) : std::nullopt;
}

void SysfsSensor::note_what_it_lacks(const std::string& because) {
  for (const GaugeFacts& each : kGauges)
    facts.lacks[each.gauge] = files_[each.gauge] ? "" : because;
  if (!throttle_files_.empty()) facts.lacks[Gauge::kThrottle].clear();
}

void SysfsSensor::read_files(SensorReading& reading) const {
  for (const GaugeFacts& each : kGauges) {
    if (files_[each.gauge]) reading.gauges[each.gauge] = files_[each.gauge].read(reading.faults);
  }
  if (throttle_files_.empty()) return;
  Causes causes = 0;
  for (const auto& [file, cause] : throttle_files_) {
    const auto state = file.read(reading.faults);
    if (!state) return;
    causes |= *state > 0 ? bit_of(cause) : 0;
  }
  reading.gauges[Gauge::kThrottle] = causes;
}

}  // namespace igt
