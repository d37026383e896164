#include "analysis/mem/memory_history.h"

#include <random>

#include "unit/support.h"

namespace igt {
namespace {

TEST(MemoryHistory, each_moment_is_as_it_was_and_the_peak_is_among_them) {
  for_all([] {
    std::mt19937_64 random(any_bits());
    MemoryHistory history;
    std::vector<std::array<int64_t, 4>> truth{{}};  // by time and site
    int64_t held_bytes = 0, peak_bytes = 0;
    for (int64_t left = any_of_width(13); left >= 0; --left) {
      const auto site = static_cast<uint32_t>(random() % 4);
      truth.push_back(truth.back());
      int64_t& own = truth.back()[site];
      const int64_t bytes = static_cast<int64_t>(random() % 1000) - own;
      own += bytes;
      peak_bytes = std::max(peak_bytes, held_bytes += bytes);
      history.add({{}, site, static_cast<int64_t>(truth.size()) - 1, bytes, held_bytes});
    }
    int64_t highest = 0;
    for (const MemoryHistory::Moment& moment : history.moments()) {
      std::array<int64_t, 4> by_site{};
      for (const auto& [site, bytes] : moment.by_site) by_site.at(site) = bytes;
      HOLDS(by_site == truth.at(moment.time_ns));
      highest = std::max(highest, moment.bytes);
    }
    HOLDS(highest == peak_bytes && history.moments().size() <= 512);
  });
}

}  // namespace
}  // namespace igt
