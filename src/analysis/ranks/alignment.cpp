#include "analysis/ranks/alignment.h"

#include <algorithm>
#include <cmath>

#include "base/clock.h"

namespace igt {
namespace {

// The calendar's nanoseconds have more digits than a double.
using Time = long double;

constexpr size_t kWindows = 8;
constexpr Time kUsualDrift = 1e-4, kMostDrift = 1e-3;  // two crystals are within the first
constexpr Time kMostContradictionNs = 100 * kMicrosecond;
constexpr Time kFarthestNs = Time{1e18};

// What to add to a time of one clock to get the first clock's.
struct Fit {
  Time at_ns = 0, offset_ns = 0, drift = 0;
  ClockAlignment::Method method = ClockAlignment::kSameClock;
  std::optional<Time> error_ns = 0;

  Time apply(Time ns) const { return ns + offset_ns + drift * (ns - at_ns); }
};

// Each rank left the meeting after the other had entered it, which bounds the offset.
struct Bounds {
  Time at_ns, low_ns, high_ns;

  Time middle_ns() const { return (low_ns + high_ns) / 2; }
};

// Empty where the two did not go through the same collectives.
std::vector<Bounds> bounds_between(const FileClock& first, const FileClock& other) {
  std::vector<Bounds> all;
  auto theirs = first.meetings.begin();
  for (const Meeting& own : other.meetings) {
    while (theirs != first.meetings.end() && theirs->number < own.number) ++theirs;
    if (theirs == first.meetings.end() || theirs->number != own.number) continue;
    if (theirs->name_hash != own.name_hash) return {};
    all.push_back({static_cast<Time>(own.end_ns), static_cast<Time>(theirs->start_ns) - own.end_ns,
                   static_cast<Time>(theirs->end_ns) - own.start_ns});
  }
  return all;
}

// The tightest bounds in each part of the run, less the drift since its first meeting.
std::vector<Bounds> by_window(const std::vector<Bounds>& all, Time drift) {
  const size_t count = std::clamp<size_t>(all.size() / kWindows, 1, kWindows);
  std::vector<Bounds> windows(count, {0, -HUGE_VALL, HUGE_VALL});
  for (size_t i = 0; i < all.size(); ++i) {
    Bounds& window = windows[i * count / all.size()];
    const Time drifted_ns = drift * (all[i].at_ns - all[0].at_ns);
    window = {all[i].at_ns, std::max(window.low_ns, all[i].low_ns - drifted_ns),
              std::min(window.high_ns, all[i].high_ns - drifted_ns)};
  }
  return windows;
}

std::optional<Fit> fit_with(const std::vector<Bounds>& all, Time drift) {
  const std::vector<Bounds> windows = by_window(all, drift);
  Time lowest_ns = HUGE_VALL, highest_ns = -HUGE_VALL;
  for (const Bounds& each : windows) {
    if (each.low_ns - each.high_ns > kMostContradictionNs) return std::nullopt;
    lowest_ns = std::min({lowest_ns, each.low_ns, each.high_ns});
    highest_ns = std::max({highest_ns, each.low_ns, each.high_ns});
  }
  // A window's bounds hold at one of its meetings. Beyond the outermost, the drift's error adds.
  const Time error_ns = (highest_ns - lowest_ns) / 2, first_end_ns = windows[0].at_ns;
  const Time last_start_ns = windows.size() > 1 ? windows[windows.size() - 2].at_ns : first_end_ns;
  const Time beyond_ns = std::max(first_end_ns - all[0].at_ns, all.back().at_ns - last_start_ns);
  const Time drift_error =
      std::min(kUsualDrift + std::abs(drift),
               2 * (error_ns + 1) / std::max<Time>(last_start_ns - first_end_ns, 1));
  return Fit{all[0].at_ns, (lowest_ns + highest_ns) / 2, drift, ClockAlignment::kCollectives,
             error_ns + drift_error * beyond_ns};
}

// Drift is taken into account only where that makes the error smaller.
std::optional<Fit> fit_to_meetings(const std::vector<Bounds>& all) {
  if (all.empty()) return std::nullopt;
  std::optional<Fit> best = fit_with(all, 0);
  const std::vector<Bounds> rough = by_window(all, 0);
  const Time apart_ns = rough.back().at_ns - rough.front().at_ns;
  if (apart_ns <= 0) return best;
  const Time drift = (rough.back().middle_ns() - rough.front().middle_ns()) / apart_ns;
  const auto drifting = std::abs(drift) < kMostDrift ? fit_with(all, drift) : std::nullopt;
  return drifting && (!best || drifting->error_ns < best->error_ns) ? drifting : best;
}

Fit fit(const FileClock& first, const FileClock& other) {
  const std::optional<Fit> met = fit_to_meetings(bounds_between(first, other));
  Fit rough{0, static_cast<Time>(first.origin_ns) - other.origin_ns, 0, ClockAlignment::kNone, {}};
  if (first.to_calendar_ns && other.to_calendar_ns) {
    rough.offset_ns = static_cast<Time>(*other.to_calendar_ns) - *first.to_calendar_ns;
    rough.method = ClockAlignment::kCalendar;
    if (first.calendar_error_ns && other.calendar_error_ns)
      rough.error_ns = static_cast<Time>(*first.calendar_error_ns) + *other.calendar_error_ns;
  }
  return met && (!rough.error_ns || met->error_ns <= rough.error_ns) ? *met : rough;
}

int64_t whole_ns(Time ns) { return std::llround(std::clamp(ns, -kFarthestNs, kFarthestNs)); }

}  // namespace

AlignedClocks align(const std::vector<FileClock>& clocks) {
  // Of the files that share a clock, the one with the most meetings speaks for all.
  std::map<std::string, const FileClock*> speakers;
  for (const FileClock& each : clocks) {
    const FileClock*& known = speakers[each.id];
    if (known == nullptr || each.meetings.size() > known->meetings.size()) known = &each;
  }
  const auto speaker_of = [&](const FileClock& each) {
    return each.id.empty() ? &each : speakers[each.id];
  };

  AlignedClocks aligned;
  aligned.error_ns = 0;
  std::map<const FileClock*, Fit> fits;
  std::vector<Time> starts_ns;
  for (const FileClock& each : clocks) {
    const FileClock *first = speaker_of(clocks[0]), *speaker = speaker_of(each);
    const auto [known, is_new] = fits.try_emplace(speaker);
    if (is_new && speaker != first) known->second = fit(*first, *speaker);
    const Fit& own = known->second;
    aligned.method = std::max(aligned.method, own.method);
    aligned.error_ns = aligned.error_ns && own.error_ns
                           ? std::optional(std::max(*aligned.error_ns, whole_ns(*own.error_ns)))
                           : std::nullopt;
    starts_ns.push_back(own.apply(static_cast<Time>(each.origin_ns)));
    aligned.files.push_back({0, static_cast<double>(own.drift)});
  }
  const auto earliest = std::min_element(starts_ns.begin(), starts_ns.end());
  for (size_t i = 0; i < starts_ns.size(); ++i)
    aligned.files[i].offset_ns = whole_ns(starts_ns[i] - *earliest);
  return aligned;
}

}  // namespace igt
