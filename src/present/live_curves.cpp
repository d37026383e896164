#include "present/live_curves.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "base/clock.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr int64_t kShortestColumnNs = 90 * kMillisecond;
constexpr size_t kColumnsKept = 500;
constexpr size_t kLabelWidth = 16, kNarrowestCurve = 12, kScaleWidth = 11;
constexpr size_t kTallestPower = 4;
constexpr std::array kBars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

struct Curve {
  Gauge gauge;
  const char* label;
  const char* colour;
};

// In the order in which they get room.
constexpr std::array<Curve, 5> kCurves{{{Gauge::kPower, "Power", "33"},
                                        {Gauge::kSmClock, "Clock", "36"},
                                        {Gauge::kThrottle, "Throttled", "31"},
                                        {Gauge::kTemperature, "Heat", "35"},
                                        {Gauge::kUtilization, "Use", "32"}}};

std::string value_text(Gauge gauge, std::optional<double> value) {
  if (!value) return "-";
  if (gauge == Gauge::kThrottle) return *value != 0 ? "yes" : "no";
  if (gauge == Gauge::kPower) return format_power(*value);
  return fmt::format("{:.0f}{}", *value, facts_of(gauge).unit);
}

// Every curve starts at zero, so that a small change looks small.
double top_of(Gauge gauge, const SensorFacts& facts, const Usage& usage) {
  const double peak = usage.peaks[gauge].value_or(0);
  switch (gauge) {
    case Gauge::kPower: return std::max({1.0, peak, usage.peaks[Gauge::kPowerLimit].value_or(0)});
    case Gauge::kSmClock: return std::max({1.0, peak, facts.max_sm_clock_mhz.value_or(0)});
    case Gauge::kThrottle: return 1;
    default: return std::max(100.0, peak);
  }
}

// `row` counts from the bottom. Only a gap is blank in the lowest.
const char* bar(std::optional<double> value, double top, size_t row, size_t rows) {
  if (!value) return kBars[0];
  const auto steps = static_cast<int64_t>(kBars.size() - 1);
  const int64_t level =
      std::llround(std::clamp(*value / top, 0.0, 1.0) * static_cast<double>(rows * steps));
  return kBars[std::clamp<int64_t>(level - static_cast<int64_t>(row) * steps, row == 0 ? 1 : 0,
                                   steps)];
}

}  // namespace

LiveCurves::LiveCurves(const Sensors& sensors) {
  for (const auto& sensor : sensors) tracks_.push_back({&sensor->facts});
}

void LiveCurves::add(const PowerSample& sample) {
  Track& track = tracks_[sample.sensor];
  if (track.columns.empty() || sample.start_ns - track.column_start_ns >= kShortestColumnNs) {
    if (track.columns.size() == kColumnsKept) track.columns.pop_front();
    track.columns.emplace_back();
    track.column_start_ns = sample.start_ns;
    track.column_start_j = track.usage.energy_j;
    track.column_measured_ns = track.usage.measured_ns;
  }
  track.usage = sample.usage;
  Gauges& column = track.columns.back() = sample.row.gauges;
  if (const int64_t ns = track.usage.measured_ns - track.column_measured_ns; ns > 0) {
    column[Gauge::kPower] =
        (track.usage.energy_j - track.column_start_j) * 1e9 / static_cast<double>(ns);
  }
}

std::vector<std::string> LiveCurves::lines_of(const Track& track, const TextOptions& options,
                                              size_t height) {
  const SensorFacts& facts = *track.facts;
  const Gauges latest = track.columns.empty() ? Gauges() : track.columns.back();
  std::string title = printable(facts.label());
  if (height == 1) title += "  " + value_text(Gauge::kPower, latest[Gauge::kPower]);
  if (track.usage.measured_ns > 0) title += "  " + format_energy(track.usage.energy_j);
  title += fmt::format(" in {:.0f}s", static_cast<double>(track.usage.duration_ns) / 1e9);
  if (const Causes causes = latest.causes().value_or(0); causes != 0)
    title += "  " + join(names_of(causes), "+");
  std::vector<std::string> lines{elide(title, options.width - 1, options.width / 2)};
  if (options.width < kLabelWidth + kNarrowestCurve + kScaleWidth) return lines;

  const size_t width = std::min(options.width - kLabelWidth - kScaleWidth - 2, kColumnsKept);
  const size_t shown = std::min(width, track.columns.size());
  const auto curves = static_cast<size_t>(std::count_if(
      kCurves.begin(), kCurves.end(), [&](const Curve& curve) { return facts.has(curve.gauge); }));
  for (const Curve& curve : kCurves) {
    if (!facts.has(curve.gauge) || lines.size() >= height) continue;
    const size_t spare = height - std::min(height, 1 + curves);
    const size_t rows = curve.gauge == Gauge::kPower ? std::min(1 + spare, kTallestPower) : 1;
    const double top = top_of(curve.gauge, facts, track.usage);
    for (size_t row = rows; row-- > 0;) {
      std::string bars;
      for (size_t i = track.columns.size() - shown; i < track.columns.size(); ++i)
        bars += bar(track.columns[i][curve.gauge], top, row, rows);
      if (options.color) bars = fmt::format("\x1b[{}m{}\x1b[0m", curve.colour, bars);
      std::string label;
      if (row == 0) {
        const std::string value = value_text(curve.gauge, latest[curve.gauge]);
        label = fmt::format("  {}{:>{}}", curve.label, value,
                            kLabelWidth - 2 - std::strlen(curve.label));
      }
      const bool scaled = row + 1 == rows && curve.gauge != Gauge::kThrottle;
      lines.push_back(fmt::format("{:<{}} {}{}{}", label, kLabelWidth, bars,
                                  std::string(width - shown, ' '),
                                  scaled ? " " + value_text(curve.gauge, top) : ""));
    }
  }
  return lines;
}

std::vector<std::string> LiveCurves::lines(const TextOptions& options, size_t height) const {
  std::vector<std::string> all;
  if (options.width < kLabelWidth) return all;
  for (const Track& track : tracks_) {
    const auto own = lines_of(track, options, std::max<size_t>(1, height / tracks_.size()));
    all.insert(all.end(), own.begin(), own.end());
  }
  all.resize(std::min(all.size(), height));
  return all;
}

}  // namespace igt
