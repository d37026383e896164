#include "analysis/mem/ledger.h"

#include <gtest/gtest.h>

#include "analysis/mem/growth.h"
#include "analysis/mem/verdict.h"
#include "analysis/summary/summarizer.h"
#include "base/clock.h"
#include "property.h"
#include "record/decode/stream_decoder.h"

namespace igt {
namespace {

using BytesByStack = std::map<uint32_t, int64_t>;

BytesByStack by_stack(const std::vector<MemoryLedger::Held>& holders) {
  BytesByStack sums;
  for (const MemoryLedger::Held& held : holders) sums[held.site] += held.bytes;
  return sums;
}

MemoryEvent allocation(uint64_t id, int64_t bytes, uint32_t site) {
  return {0,    bytes, 0, 1, 1, 0, 0, MemoryAction::kAllocate, MemoryKind::kDevice, Memory::kDevice,
          site, id,    1};
}

MemoryEvent ended(MemoryEvent event, MemoryAction action = MemoryAction::kFree) {
  event.action = action;
  return event;
}

TEST(MemLedger, the_peaks_holders_are_those_of_a_copy_made_at_the_peak) {
  for_all([] {
    MemoryLedger ledger(MemoryLedger::Sums::kByProcess, 100);
    std::vector<MemoryEvent> live;
    BytesByStack now, at_peak;
    int64_t bytes = 0, peak = 0;
    for (uint64_t id = 1, end = static_cast<uint64_t>(any_between(1, 60)); id <= end; ++id) {
      const bool adds = live.empty() || any_between(0, 1) == 0;
      if (adds) {
        live.push_back(
            allocation(id, any_between(1, 100), static_cast<uint32_t>(any_between(1, 4))));
        ledger.add(live.back());
      } else {
        std::swap(live[any_index(live.size())], live.back());
        ledger.add(ended(live.back()));
      }
      const int64_t change = live.back().bytes * (adds ? 1 : -1);
      if ((now[live.back().site] += change) == 0) now.erase(live.back().site);
      if (!adds) live.pop_back();
      if ((bytes += change) > peak) std::tie(peak, at_peak) = std::pair(bytes, now);
    }
    HOLDS(ledger.peaks().at(0).bytes == peak);
    HOLDS(by_stack(ledger.peaks().at(0).holders) == at_peak);
    HOLDS(by_stack(ledger.left(1)) == now);
  });
}

TEST(MemLedger, what_went_with_its_context_is_a_leak_and_holds_nothing) {
  MemoryLedger ledger(MemoryLedger::Sums::kByProcess, 100);
  const MemoryEvent made = allocation(1, 100, 5);
  ledger.add(made);
  ledger.add(ended(made, MemoryAction::kAbandon));
  EXPECT_EQ(ledger.now(made).bytes, 0);
  EXPECT_EQ(by_stack(ledger.left(1)), (BytesByStack{{5, 100}}));
}

TEST(GrowthWatch, names_what_each_step_keeps_and_neither_weights_nor_activations) {
  for_all([] {
    MemoryLedger ledger(MemoryLedger::Sums::kByProcess, 10'000);
    GrowthWatch watch;
    uint64_t id = 0;
    const auto allocate = [&](int64_t bytes, uint32_t site) {
      const MemoryEvent made = allocation(++id, bytes, site);
      ledger.add(made);
      watch.add(made, ledger);
      return made;
    };
    const int64_t layers = any_between(1, 20), kept_bytes = any_between(0, 1) * any_between(1, 999);
    for (int64_t i = 0; i < layers; ++i) allocate(4096, 1);
    for (int64_t step = any_between(20, 60); step > 0; --step) {
      std::vector<MemoryEvent> activations;
      for (int64_t i = 0; i < layers; ++i) activations.push_back(allocate(1000, 2));
      if (kept_bytes != 0) allocate(kept_bytes, 3);
      for (const MemoryEvent& each : activations) ledger.add(ended(each));
    }
    const std::vector<GrowthWatch::Growth> found = watch.result();
    HOLDS(found.size() == (kept_bytes != 0 ? 1U : 0U));
    for (const auto& each : found) HOLDS(each.site == 3 && each.bytes_per_allocation == kept_bytes);
  });
}

// A faulty program may overwrite the ring.
TEST(CheckDecoder, any_bytes_are_taken_or_counted_as_damaged) {
  for_all([] {
    Recording recording;
    recording.state(fact::kMemoryCheck, true);
    recording.add(Process{1, 1, 0, Ending::kClean, ""});
    Summarizer summarizer(recording.catalog(), {});
    recording.observe([&](const Rows& rows, uint16_t run) { summarizer.add(rows, run); });
    DeviceRegistry devices(recording);
    CounterHub counters(recording, {});
    FrameIds frames(recording);
    KernelBuilds builds(recording);
    StreamDecoder sink(recording, devices, counters, frames, builds, 1, now_ns());
    for (int i = 0; i < 20; ++i) {
      std::string record(any_index(2) * sizeof(MemoryError), '\0');
      for (char& byte : record) byte = static_cast<char>(any_index(8) == 0 ? any_of_width(8) : 0);
      sink.on_message(static_cast<Message>(any_between(0, 30)), record + any_bytes());
    }
    sink.finish(1);
    recording.flush();
    const Summary summary = summarizer.summary();
    const MemFindings& findings = MemCheck(summary).findings;
    for (const MemError& error : findings.errors)
      HOLDS(error.first.kind <= FaultKind::kLast && error.first.count > 0);
    for (const Holding& left : findings.left) HOLDS(can_leak(left.memory) && left.bytes >= 0);
  });
}

}  // namespace
}  // namespace igt
