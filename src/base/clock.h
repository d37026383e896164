#pragma once

#include <array>
#include <cstdint>
#include <ctime>
#include <string>

namespace igt {

constexpr int64_t kMicrosecond = 1'000;
constexpr int64_t kMillisecond = 1'000'000;
constexpr int64_t kSecond = 1'000'000'000;

inline int64_t read_clock_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

// The host clock of every record. NTP neither steps nor slews it, so durations stay true.
inline int64_t now_ns() { return read_clock_ns(CLOCK_MONOTONIC_RAW); }

inline timespec to_timespec(int64_t ns) { return {ns / kSecond, ns % kSecond}; }

// Like 2026-01-31T23:59:59, in UTC.
inline std::string utc_text(std::time_t seconds) {
  std::tm parts{};
  std::array<char, 32> text{};
  if (gmtime_r(&seconds, &parts) == nullptr) return {};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", &parts)};
}

// May return early, on a signal.
inline void sleep_ns(int64_t ns) {
  const timespec time = to_timespec(ns);
  nanosleep(&time, nullptr);
}

// Asks `is_done` until it says yes, with a pause in between. False where the time ran out first.
template <class Check>
bool wait_until(Check is_done, int64_t timeout_ns, int64_t pause_ns) {
  for (const int64_t until_ns = now_ns() + timeout_ns; !is_done(); sleep_ns(pause_ns)) {
    if (now_ns() > until_ns) return false;
  }
  return true;
}

// Tells a polling loop when a periodic job is due.
class Period {
 public:
  explicit Period(int64_t interval_ns) : interval_ns_(interval_ns) {}
  bool due(int64_t time_ns) {
    if (time_ns < next_ns_) return false;
    next_ns_ = time_ns + interval_ns_;
    return true;
  }

 private:
  int64_t interval_ns_;
  int64_t next_ns_ = 0;
};

}  // namespace igt
