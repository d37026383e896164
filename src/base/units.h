#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace igt {

// "1.5", "200ms", "2 min": a bare number counts in `default_unit_ns`. Throws on anything else.
int64_t parse_duration_ns(std::string_view text, int64_t default_unit_ns);

// The same, for one that must be above zero.
int64_t parse_positive_duration_ns(std::string_view text, int64_t default_unit_ns);

// "512", "64K", "1.5 GiB": units are powers of 1024. Throws on anything else.
int64_t parse_bytes(std::string_view text);

std::string format_duration(double ns);
inline std::string format_duration(int64_t ns) { return format_duration(static_cast<double>(ns)); }
std::string format_bytes(double bytes);
inline std::string format_bytes(int64_t bytes) { return format_bytes(static_cast<double>(bytes)); }
std::string format_energy(double joules);
std::string format_power(double watts);
std::string format_rate(double bytes_per_second);
std::string format_flops(double per_second);  // "612.0T"

// "1 kernel", "2 kernels"
std::string count_of(int64_t count, std::string_view singular, std::string_view plural = {});

}  // namespace igt
