#include "collect/trace/cuda/tick_clock.h"

#include <gtest/gtest.h>

namespace igt {
namespace {

TEST(TickClock, stays_between_the_readings_of_the_kernel_around_it) {
  if (!TickClock::is_usable()) GTEST_SKIP() << "the kernel's clock is not the tick counter";
  constexpr int64_t kSlackNs = 200;
  TickClock clock{};
  for (int i = 0; i < 1'000'000; ++i) {
    if (i % 100'000 == 1) sleep_ns(i * int64_t{10});
    const int64_t before_ns = now_ns();
    const int64_t time_ns = clock.read_ns();
    ASSERT_GE(time_ns, before_ns - kSlackNs);
    ASSERT_LE(time_ns, now_ns() + kSlackNs);
  }
}

}  // namespace
}  // namespace igt
