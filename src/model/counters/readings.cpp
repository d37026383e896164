#include "model/counters/readings.h"

#include <utility>

#include "base/saturate.h"
#include "format/validate.h"

namespace igt {
namespace {

constexpr size_t kHeldCap = 1 << 16;

}  // namespace

void Readings::add(const Reading& reading) {
  if (!is_valid(reading)) return;
  const auto [entry, is_new] = readings_.try_emplace(
      {reading.metric, reading.kernel, reading.scope, reading.device, reading.flags}, reading);
  if (!is_new) {
    Reading& sum = entry->second;
    const int64_t end_ns = std::max(end_of(sum), end_of(reading));
    sum.start_ns = std::min(sum.start_ns, reading.start_ns);
    sum.duration_ns = end_ns - sum.start_ns;
    for (const auto member :
         {&Reading::numerator, &Reading::denominator, &Reading::launches, &Reading::kernel_ns}) {
      sum.*member = Real::of((sum.*member).value() + (reading.*member).value());
    }
  }
  if (readings_.size() == kHeldCap) store();
}

void Readings::add(const Stall& stall) {
  const auto [entry, is_new] = stalls_.try_emplace(
      {stall.function, stall.file, stall.line, stall.offset, stall.reason}, stall);
  if (!is_new) add_to(entry->second.samples, stall.samples);
  if (stalls_.size() == kHeldCap) store();
}

void Readings::store() {
  for (const auto& [key, reading] : std::exchange(readings_, {})) {
    if (is_valid(reading)) recording_.add(reading);
  }
  for (const auto& [key, stall] : std::exchange(stalls_, {})) recording_.add(stall);
}

}  // namespace igt
