#include "base/units.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "base/clock.h"
#include "base/error.h"
#include "base/strings.h"

namespace igt {
namespace {

// Four significant digits, in the largest unit that leaves a whole part.
template <size_t N>
std::string scaled(double value, double step, const std::array<const char*, N>& units) {
  size_t unit = 0;
  for (; unit + 1 < N && std::abs(value) >= step - 0.05; ++unit) value /= step;
  const double size = std::abs(value);
  const int decimals = unit == 0 || size >= 999.95 ? 0
                       : size >= 99.995            ? 1
                       : size >= 9.9995            ? 2
                                                   : 3;
  return fmt::format("{:.{}f}{}", value, decimals, units[unit]);
}

}  // namespace

int64_t parse_duration_ns(std::string_view text, int64_t default_unit_ns) {
  const std::array<std::pair<std::string_view, int64_t>, 9> units{{{"", default_unit_ns},
                                                                   {"ns", 1},
                                                                   {"us", kMicrosecond},
                                                                   {"µs", kMicrosecond},
                                                                   {"ms", kMillisecond},
                                                                   {"s", kSecond},
                                                                   {"m", 60 * kSecond},
                                                                   {"min", 60 * kSecond},
                                                                   {"h", 3600 * kSecond}}};
  const std::string whole(trim(text));
  char* rest = nullptr;
  const double number = std::strtod(whole.c_str(), &rest);
  for (const auto& [name, unit_ns] : units) {
    if (rest == whole.c_str() || trim(rest) != name) continue;
    const double ns = number * static_cast<double>(unit_ns);
    if (ns >= 0 && ns <= 365.0 * 24 * 3600 * kSecond) return std::llround(ns);
    throw Error("'" + whole + "' is out of range", "Give a time between 0 and a year.");
  }
  throw Error("'" + whole + "' is not a time", "Write it like 2, 0.5, 500ms, 10s, 5min or 1h.");
}

int64_t parse_positive_duration_ns(std::string_view text, int64_t default_unit_ns) {
  const int64_t ns = starts_with(trim(text), "-") ? 0 : parse_duration_ns(text, default_unit_ns);
  if (ns == 0)
    throw Error(fmt::format("'{}' is not above zero", text), "Write it like 500ms or 2s.");
  return ns;
}

int64_t parse_bytes(std::string_view text) {
  const std::string whole(trim(text));
  char* rest = nullptr;
  double bytes = std::strtod(whole.c_str(), &rest);
  std::string unit(trim(rest));
  for (char& c : unit) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    const bool named = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (named && rest != whole.c_str() && bytes >= 0 && bytes <= 0x1p50) return std::llround(bytes);
    bytes *= 1024;
  }
  throw Error("'" + whole + "' is not a size", "Write it like 512, 64K, 256M or 2G.");
}

std::string format_duration(double ns) {
  return scaled(ns, 1000, std::array{"ns", "us", "ms", "s"});
}

std::string format_bytes(double bytes) {
  return scaled(bytes, 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string format_energy(double joules) {
  if (joules == 0) return "0J";
  return scaled(joules * 1e9, 1000, std::array{"nJ", "uJ", "mJ", "J", "kJ", "MJ"});
}

std::string format_power(double watts) {
  return fmt::format("{:.{}f}W", watts, watts < 10 ? 2 : 1);
}

std::string format_rate(double bytes_per_second) {
  return scaled(bytes_per_second, 1000, std::array{"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
}

std::string format_flops(double per_second) {
  return scaled(per_second, 1000, std::array{"", "k", "M", "G", "T", "P"});
}

std::string count_of(int64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  if (plural.empty()) return fmt::format("{} {}s", count, singular);
  return fmt::format("{} {}", count, plural);
}

}  // namespace igt
