#include "present/prometheus.h"

#include <fmt/core.h>

#include <functional>

#include "base/unicode.h"

namespace igt {
namespace {

struct GaugeMetric {
  Gauge gauge;
  const char* name;
  double scale;  // to Prometheus's base unit
  const char* help;
};

constexpr std::array<GaugeMetric, 9> kMetrics{{
    {Gauge::kPower, "power_watts", 1, "Mean power over the last interval."},
    {Gauge::kPowerLimit, "power_limit_watts", 1, "The power limit in force."},
    {Gauge::kTemperature, "temperature_celsius", 1, "Temperature of the GPU."},
    {Gauge::kMemoryTemperature, "memory_temperature_celsius", 1, "Temperature of its memory."},
    {Gauge::kSmClock, "sm_clock_hertz", 1e6, "Clock of the multiprocessors."},
    {Gauge::kMemoryClock, "memory_clock_hertz", 1e6, "Clock of the memory."},
    {Gauge::kUtilization, "utilization_ratio", 0.01, "Share of the time in which work ran."},
    {Gauge::kMemoryUtilization, "memory_utilization_ratio", 0.01,
     "Share of the time in which memory was read or written."},
    {Gauge::kMemoryUsed, "memory_used_bytes", 1, "Memory in use."},
}};

std::string label(const char* name, const std::string& value) {
  std::string text = std::string(name) + "=\"";
  for (const char c : valid_utf8(value)) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + "\"";
}

class Page {
 public:
  using Add = std::function<void(std::optional<double> value, const std::string& more_labels)>;

  explicit Page(const std::vector<CardStatus>& cards) : cards_(cards) {}

  // `lines` is called with each card, and an Add.
  template <class Lines>
  void family(const std::string& name, const char* type, const char* help, Lines lines) {
    std::string body;
    for (const CardStatus& card : cards_) {
      const SensorFacts& facts = *card.facts;
      const std::string labels = label("gpu", std::to_string(facts.index)) + "," +
                                 label("name", facts.name) + "," + label("uuid", facts.uuid);
      lines(card, [&](std::optional<double> value, const std::string& more) {
        if (!value) return;
        body += fmt::format("igt_gpu_{}{{{}{}{}}} {:.12g}\n", name, labels, more.empty() ? "" : ",",
                            more, *value);
      });
    }
    if (body.empty()) return;
    text +=
        fmt::format("# HELP igt_gpu_{0} {1}\n# TYPE igt_gpu_{0} {2}\n{3}", name, help, type, body);
  }

  std::string text;

 private:
  const std::vector<CardStatus>& cards_;
};

}  // namespace

std::string prometheus_text(const std::vector<CardStatus>& cards) {
  using Card = const CardStatus&;
  using Add = const Page::Add&;
  Page page(cards);
  page.family("up", "gauge", "1 where the card gave a reading in the last interval.",
              [](Card card, Add add) {
                const auto& values = card.row.gauges.each;
                const bool any = std::any_of(values.begin(), values.end(),
                                             [](const auto& value) { return value.has_value(); });
                if (card.usage.samples > 0) add(card.fresh && any ? 1 : 0, "");
              });
  for (const GaugeMetric& metric : kMetrics) {
    page.family(metric.name, "gauge", metric.help, [&](Card card, Add add) {
      const auto& value = card.row.gauges[metric.gauge];
      if (card.fresh && value) add(*value * metric.scale, "");
    });
  }
  page.family("rail_power_watts", "gauge", "Power of one rail. Some feed others.",
              [](Card card, Add add) {
                for (size_t i = 0; card.fresh && i < card.facts->rails.size(); ++i)
                  add(card.row.gauges.rail_w[i], label("rail", card.facts->rails[i]));
              });
  page.family("throttled", "gauge", "1 while that cause lowers the clocks.",
              [](Card card, Add add) {
                const auto causes = card.row.gauges.causes();
                for (size_t cause = 0; card.fresh && causes && cause < kCauseNames.size(); ++cause)
                  add(has_cause(*causes, cause) ? 1 : 0, label("cause", kCauseNames[cause]));
              });
  page.family("energy_joules_total", "counter", "Integrated power since igt started.",
              [](Card card, Add add) {
                if (card.usage.measured_ns > 0) add(card.usage.energy_j, "");
              });
  page.family("throttled_seconds_total", "counter",
              "Sampled time under that cause since igt started.", [](Card card, Add add) {
                for (size_t cause = 0; card.usage.watched_ns > 0 && cause < kCauseNames.size();
                     ++cause) {
                  add(static_cast<double>(card.usage.throttled_by[cause].time_ns) / 1e9,
                      label("cause", kCauseNames[cause]));
                }
              });
  return page.text;
}

}  // namespace igt
