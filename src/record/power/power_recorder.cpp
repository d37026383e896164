#include "record/power/power_recorder.h"

#include "base/clock.h"
#include "format/device_label.h"
#include "format/validate.h"
#include "gpu/sensors/search.h"

namespace igt {
namespace {

constexpr int64_t kIntervalNs = 100 * kMillisecond;  // as often as NVIDIA's clocks change
constexpr int64_t kArrivalNs = 1500 * kMillisecond;  // by then the work of a moment has come
constexpr size_t kUnstoredLimit = 3000;
constexpr size_t kSettledRowLimit = 1 << 16;

}  // namespace

PowerRecorder::PowerRecorder(Recording& recording, DeviceRegistry& devices, Sensors sensors,
                             bool chosen)
    : recording_(recording), devices_(devices), sensors_(std::move(sensors)), chosen_(chosen) {
  for (const auto& sensor : sensors_)
    cards_.push_back({EnergyLedger(sensor->facts.max_sm_clock_mhz)});
}

void PowerRecorder::begin_run(int64_t start_ns, std::optional<int64_t> duration_ns) {
  start_ns_ = stored_ns_ = start_ns;
  end_ns_ = duration_ns ? start_ns + *duration_ns : INT64_MAX;
  sampler_.emplace(sensors_, Sampler::Options{kIntervalNs, std::nullopt, false});
}

PowerRecorder::Card* PowerRecorder::card_of(DeviceId device) {
  const auto [entry, is_new] = by_device_.emplace(device, nullptr);
  const Device* known = is_new ? recording_.catalog().find_device(device) : nullptr;
  if (known == nullptr) return entry->second;
  const Sensor* sensor = sensor_of_device(sensors_, known->uuid, known->name);
  // The user's word settles what a UUID cannot. Each of NVIDIA's cards has one.
  if (sensor == nullptr && chosen_ && sensors_.size() == 1 &&
      (!has_feature(known->api, ApiTraits::kNvmlDevices) || sensors_[0]->facts.source != "nvml")) {
    sensor = sensors_[0].get();
  }
  for (size_t i = 0; i < sensors_.size(); ++i) {
    if (sensors_[i].get() != sensor) continue;
    entry->second = &cards_[i];
    if (cards_[i].device == 0) cards_[i].device = device;
  }
  return entry->second;
}

void PowerRecorder::observe(const Rows& rows) {
  const auto* batch = std::get_if<std::vector<Work>>(&rows);
  if (batch == nullptr || !sampler_) return;
  for (const Work& work : *batch) {
    const bool on_host = work.kind == WorkKind::kMap || work.direction == Direction::kHostToHost;
    Card* card = on_host ? nullptr : card_of(work.device);
    if (card == nullptr || !work.timed()) continue;
    card->ledger.add(work, host_time_ns(recording_.catalog(), work.device, work.start_ns));
  }
}

void PowerRecorder::take(Sampler::Batch batch) {
  for (const std::string& warning : batch.warnings) recording_.note(warning);
  for (PowerSample& sample : batch.samples) {
    if (sample.end_ns <= start_ns_ || sample.start_ns >= end_ns_) continue;
    Card& card = cards_[sample.sensor];
    for (PowerStep& step : sample.steps) {
      step = {std::max(step.start_ns, start_ns_), std::min(step.end_ns, end_ns_), step.watts};
      if (step.length_ns() > 0) card.ledger.add(step);
    }
    card.ledger.add(sample.end_ns, sample.row.gauges);
    card.basis = sample.usage.basis;
    sample.start_ns = std::max(sample.start_ns, start_ns_);
    sample.end_ns = std::min(sample.end_ns, end_ns_);
    if (card.unstored.size() == kUnstoredLimit) card.unstored.pop_front();
    card.unstored.push_back(std::move(sample));
  }
}

void PowerRecorder::store_curves(size_t place) {
  Card& card = cards_[place];
  const SensorFacts& facts = sensors_[place]->facts;
  const auto point = [&](const auto& when, const std::string& name, const char* unit,
                         double value) {
    const auto id = [&](const std::string& text) {
      return text.empty() ? NameId() : recording_.name_id(Recording::NameKind::kSymbol, text);
    };
    if (when.end_ns <= when.start_ns) return;
    recording_.add(CurvePoint{when.start_ns, when.end_ns - when.start_ns, Real::of(value), id(name),
                              id(unit), card.device});
  };
  for (const PowerSample& sample : std::exchange(card.unstored, {})) {
    const Gauges& gauges = sample.row.gauges;
    for (const PowerStep& step : sample.steps)
      point(step, facts_of(Gauge::kPower).name, "W", step.watts);
    for (const GaugeFacts& each : kGauges) {
      const auto& value = gauges[each.gauge];
      if (!value || each.gauge == Gauge::kPower) continue;
      point(sample, each.name, each.unit, each.gauge == Gauge::kThrottle ? *value != 0 : *value);
    }
    for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
      if (has_cause(gauges.causes().value_or(0), cause))
        point(sample, curve_of_cause(cause), "", 1);
    }
    for (size_t i = 0; i < facts.rails.size(); ++i) {
      if (const auto& watts = gauges.rail_w[i])
        point(sample, "rail_" + facts.rails[i], "W", *watts);
    }
  }
}

void PowerRecorder::store_energy(Card& card) {
  const auto store = [&](auto& rows) {
    for (auto& row : rows) {
      row.device = card.device;
      if (is_valid(row)) recording_.add(row);
    }
  };
  auto settled = card.ledger.take();
  store(settled.shares);
  store(settled.launches);
}

void PowerRecorder::tick() {
  if (!sampler_) return;
  take(sampler_->take());
  const int64_t time_ns = now_ns();
  const bool due =
      time_ns - stored_ns_ >= std::clamp((time_ns - start_ns_) / 20, kSecond, 60 * kSecond);
  if (due) stored_ns_ = time_ns;
  for (size_t i = 0; i < cards_.size(); ++i) {
    Card& card = cards_[i];
    if (card.device == 0) continue;
    store_curves(i);
    card.ledger.settle(time_ns - kArrivalNs);
    if (due || card.ledger.settled_rows() >= kSettledRowLimit) store_energy(card);
  }
}

// Where igt cannot tell which card did the work, the curves of all are better than none.
void PowerRecorder::keep_unused_cards() {
  bool keeps_all = chosen_ || by_device_.empty();
  for (const auto& [id, card] : by_device_) {
    const Device* device = recording_.catalog().find_device(id);
    if (card != nullptr || device == nullptr) continue;
    keeps_all = true;
    recording_.note("No sensor is known to be that of " + device->name +
                    ", so its work has no energy. If it is one of those that 'igt power' lists, "
                    "name it with --power-device");
  }
  for (size_t i = 0; keeps_all && i < cards_.size(); ++i) {
    if (cards_[i].device != 0) continue;
    const SensorFacts& facts = sensors_[i]->facts;
    cards_[i].device = devices_.add({0, Api::kNone, facts.name.substr(0, kDeviceTextLimit),
                                     facts.uuid.substr(0, kDeviceTextLimit)});
  }
}

void PowerRecorder::end_run() {
  if (!sampler_) return;
  take(sampler_->stop());
  sampler_.reset();
  keep_unused_cards();
  for (size_t i = 0; i < cards_.size(); ++i) {
    Card& card = cards_[i];
    card.ledger.settle_all();
    if (card.device == 0) continue;
    store_curves(i);
    store_energy(card);
    const SensorFacts& facts = sensors_[i]->facts;
    recording_.state(fact::kPowerCovers.of(card.device), facts.covers);
    if (card.basis != PowerBasis::kMeans)
      recording_.state(fact::kPowerBasis.of(card.device), static_cast<int>(card.basis));
    for (const Gauge gauge : {Gauge::kPower, Gauge::kThrottle}) {
      if (!facts.has(gauge))
        recording_.note(device_title(recording_.catalog(), card.device) + " gives no " +
                        facts_of(gauge).words + ": " + facts.lacks[gauge]);
    }
  }
  recording_.flush();
}

}  // namespace igt
