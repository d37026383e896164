#pragma once

#include "model/device_registry.h"
#include "model/energy_ledger.h"
#include "record/power/sampler.h"

namespace igt {

// igt prof --power: samples the cards while a program runs, and stores the curves and the energy
// of those that it uses.
class PowerRecorder {
 public:
  // `chosen`: the user named these sensors, so a single one is that of every device.
  PowerRecorder(Recording& recording, DeviceRegistry& devices, Sensors sensors, bool chosen);

  // Only the time from `start_ns` on is kept, and of that only `duration_ns`.
  void begin_run(int64_t start_ns, std::optional<int64_t> duration_ns);

  // With each batch of the recording's events.
  void observe(const Rows& rows);

  // A few times a second.
  void tick();

  // Call once the run's events have all been observed.
  void end_run();

 private:
  struct Card {
    EnergyLedger ledger;
    DeviceId device = 0;  // none until work runs on it
    std::deque<PowerSample> unstored = {};
    PowerBasis basis = PowerBasis::kMeans;
  };

  Card* card_of(DeviceId device);
  void take(Sampler::Batch batch);
  void store_curves(size_t place);
  void store_energy(Card& card);
  void keep_unused_cards();

  Recording& recording_;
  DeviceRegistry& devices_;
  const Sensors sensors_;
  const bool chosen_;
  std::vector<Card> cards_;
  std::map<uint32_t, Card*> by_device_;  // null for one with no sensor
  std::optional<Sampler> sampler_;
  int64_t start_ns_ = 0, end_ns_ = 0, stored_ns_ = 0;
};

}  // namespace igt
