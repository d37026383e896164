#include "unit/property.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>

namespace igt {

void for_all(const std::function<void()>& property) {
  const char* name = testing::UnitTest::GetInstance()->current_test_info()->name();
  EXPECT_TRUE(rc::check(name, [&] { property(); }));
}

int64_t any_between(int64_t low, int64_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

size_t any_index(size_t count) {
  return static_cast<size_t>(any_between(0, static_cast<int64_t>(count) - 1));
}

uint64_t any_bits() { return *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()); }

int64_t any_of_width(int bits) {
  const int64_t width = any_between(0, bits);
  return static_cast<int64_t>(any_bits() & ((uint64_t{1} << width) - 1));
}

std::string any_bytes() {
  std::string bytes(any_index(40), '\0');
  for (char& c : bytes) c = static_cast<char>(any_index(256));
  return bytes;
}

std::string any_text() {
  constexpr std::array kPieces{"a",       "Z9", " ",    "::",       "<",        ">",           "(",
                               ")",       ",",  "\"",   "'",        "\\",       "\n",          "\r",
                               "\x1b",    "=",  "$",    "*",        "卷",       "积核",        "é",
                               "e\u0301", "🙂", "\xff", "\xe5\x8d", "\xc2\x9b", "\xed\xa0\x80"};
  std::string text;
  for (size_t count = any_index(30); count > 0; --count) text += kPieces[any_index(kPieces.size())];
  return text;
}

void hold(bool condition, const char* text, int line) {
  if (!condition) RC_FAIL("line " + std::to_string(line) + ": " + text);
}

}  // namespace igt
