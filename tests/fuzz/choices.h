#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "format/rows.h"

namespace igt::fuzz {

// Turns a fuzzer's bytes into values. Most are small, so that ids meet; the rest sit at limits.
// Past the end of the input every choice is zero.
class Choices {
 public:
  explicit Choices(std::string_view input) : rest_(input) {}

  bool done() const { return rest_.empty(); }

  std::string_view bytes(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  uint8_t byte() { return done() ? 0 : static_cast<uint8_t>(bytes(1)[0]); }

  uint64_t number() {
    constexpr std::array<uint64_t, 8> kLimits{
        1 << 12,          1 << 16,      kIdLimit,          uint64_t{1} << 32,
        kDurationLimitNs, kTimeLimitNs, uint64_t{1} << 63, 0};
    const uint8_t choice = byte();
    if (choice < 208) return choice % 6;
    if (choice < 232) return byte();
    if (choice < 248) return kLimits[choice % 8] - (choice < 240 ? 1 : 0);
    uint64_t value = 0;
    for (const char part : bytes(choice - 247)) value = value << 8 | static_cast<uint8_t>(part);
    return value;
  }

  double real() { return byte() < 200 ? static_cast<double>(number()) : Real(number()).value(); }

  std::string text() {
    constexpr std::array kWords{"",
                                "command",
                                "option.trace",
                                "option.delay_ns",
                                "version.igt",
                                "ring_full",
                                "pt_autograd_0",
                                "_Z4blurIfLi3EEvPT_i",
                                "卷积",
                                "void a::b<c<d, (e)1>, f>(g)",
                                "=\"\xff\x1b\n,",
                                "cuda*,[a",
                                "counters.passes",
                                "counters.asked",
                                "mode",
                                "poll",
                                "issue_utilization",
                                "l1_utilization",
                                "l2_utilization",
                                "dram_utilization",
                                "power",
                                "sm_clock",
                                "throttle",
                                "throttled_power_cap"};
    const uint8_t choice = byte();
    if (choice < 160) return kWords[choice % kWords.size()];
    return std::string(bytes(choice - 160));
  }

  // Sets every column of a row.
  template <class Row>
  void fill(Row& row) {
    Row::columns([&](int, auto field, Coding) {
      using Field = std::decay_t<decltype(field(row))>;
      if constexpr (std::is_same_v<Field, std::string>) {
        field(row) = text();
      } else if constexpr (std::is_same_v<Field, Real>) {
        field(row) = Real::of(real());
      } else {
        field(row) = static_cast<Field>(number());
      }
    });
  }

 private:
  std::string_view rest_;
};

// Any bytes are a recipe, so random ones will do for a start.
inline std::vector<std::string> random_recipes() {
  std::mt19937 random(1);
  std::vector<std::string> recipes;
  for (size_t size = 200; size <= 3200; size += 200) {
    std::string& recipe = recipes.emplace_back(size, '\0');
    std::generate(recipe.begin(), recipe.end(), [&] { return static_cast<char>(random()); });
  }
  return recipes;
}

}  // namespace igt::fuzz
