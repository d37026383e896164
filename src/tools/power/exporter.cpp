#include "tools/power/exporter.h"

#include "base/clock.h"

namespace igt {
namespace {

std::vector<CardStatus> cards_of(const Sensors& sensors) {
  std::vector<CardStatus> cards;
  for (const auto& sensor : sensors) cards.push_back({&sensor->facts, {}, {}});
  return cards;
}

}  // namespace

Exporter::Exporter(const ListenAddress& address, const Sensors& sensors, int64_t interval_ns)
    : stale_after_ns_(2 * interval_ns + 5 * kSecond),
      cards_(cards_of(sensors)),
      server_(address, 1, [this](const HttpRequest& request) { return answer(request); }) {}

void Exporter::add(const PowerSample& sample) {
  const std::lock_guard lock(mutex_);
  cards_[sample.sensor].row = sample.row;
  cards_[sample.sensor].usage = sample.usage;
  latest_ns_ = sample.end_ns;
}

HttpResponse Exporter::answer(const HttpRequest& request) {
  constexpr const char* kType = "text/plain; version=0.0.4; charset=utf-8";
  if (!request.only_reads) return {405, kType, "Only GET and HEAD are served.\n"};
  if (request.path != "/metrics") return {404, kType, "The readings are at /metrics.\n"};
  const std::lock_guard lock(mutex_);
  for (CardStatus& card : cards_) card.fresh = now_ns() - latest_ns_ < stale_after_ns_;
  return {200, kType, prometheus_text(cards_)};
}

}  // namespace igt
