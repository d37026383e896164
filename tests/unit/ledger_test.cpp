#include "record/mem/ledger.h"

#include <gtest/gtest.h>

#include "property.h"
#include "record/mem/mem_sink.h"

namespace igt {
namespace {

using BytesByStack = std::map<uint32_t, int64_t>;

BytesByStack by_stack(const std::vector<Ledger::Held>& holders) {
  BytesByStack sums;
  for (const Ledger::Held& held : holders) sums[held.stack] += held.bytes;
  return sums;
}

TEST(MemLedger, the_peaks_holders_are_those_of_a_copy_made_at_the_peak) {
  for_all([] {
    Ledger ledger;
    std::vector<AllocationMessage> live;
    BytesByStack now, at_peak;
    int64_t bytes = 0, peak = 0;
    for (uint64_t id = 1, end = static_cast<uint64_t>(any_between(1, 60)); id <= end; ++id) {
      const bool adds = live.empty() || any_between(0, 1) == 0;
      if (adds) {
        live.push_back({id, static_cast<uint64_t>(any_between(1, 100)), 0,
                        static_cast<uint32_t>(any_between(1, 4)), 1, 1, Memory::kDevice});
        ledger.add(live.back());
      } else {
        std::swap(live[any_index(live.size())], live.back());
        ledger.release({live.back().id});
      }
      const int64_t change = static_cast<int64_t>(live.back().bytes) * (adds ? 1 : -1);
      if ((now[live.back().stack] += change) == 0) now.erase(live.back().stack);
      if (!adds) live.pop_back();
      if ((bytes += change) > peak) std::tie(peak, at_peak) = std::pair(bytes, now);
    }
    HOLDS(ledger.peaks().at(0).bytes == peak);
    HOLDS(by_stack(ledger.peaks().at(0).holders) == at_peak);
    HOLDS(by_stack(ledger.left()) == now);
  });
}

TEST(MemLedger, what_went_with_its_context_is_a_leak_and_holds_nothing) {
  Ledger ledger;
  ledger.add({1, 100, 0, 5, 1, 1, Memory::kDevice});
  ledger.release({1, ReleaseMessage::kSwept});
  EXPECT_EQ(ledger.now(1).bytes, 0);
  EXPECT_EQ(by_stack(ledger.left()), (BytesByStack{{5, 100}}));
}

// A faulty program may overwrite the ring.
TEST(MemSink, any_bytes_are_taken_or_counted_as_damaged) {
  HostSymbols symbols;
  for_all([&] {
    MemFindings findings;
    MemSink sink(findings, symbols, {}, 0);
    for (int i = 0; i < 20; ++i) {
      std::string record(any_index(2) * sizeof(FaultMessage), '\0');
      for (char& byte : record) byte = static_cast<char>(any_index(8) == 0 ? any_of_width(8) : 0);
      sink.on_message(static_cast<Message>(any_between(0, 30)), record + any_bytes());
    }
    sink.finish(Ending::kClean, 1);
    for (const MemError& error : findings.errors)
      HOLDS(error.first.kind <= FaultKind::kLast && error.first.count > 0);
    for (const Holding& left : findings.left) HOLDS(can_leak(left.memory) && left.bytes >= 0);
  });
}

}  // namespace
}  // namespace igt
