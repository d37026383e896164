#include <iconv.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/pattern.h"
#include "base/process.h"
#include "base/saturate.h"
#include "base/unicode.h"
#include "base/units.h"
#include "unit/support.h"

namespace igt {
namespace {

bool libc_accepts_as_utf8(std::string text) {
  // UTF-32 would need a module, which a cross compiler's libc lacks. UCS-4 goes past Unicode's end.
  iconv_t converter = iconv_open("UCS-4LE", "UTF-8");
  std::vector<uint32_t> wide(text.size() + 1);
  char* in = text.data();
  char* out = reinterpret_cast<char*>(wide.data());
  size_t in_left = text.size();
  size_t out_left = wide.size() * sizeof wide[0];
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  return in_left == 0 && *std::max_element(wide.begin(), wide.end()) <= 0x10ffff;
}

std::vector<std::string> words_a_shell_sees(const std::string& line) {
  // NOLINTNEXTLINE(bugprone-command-processor): the shell is what is being asked
  FILE* shell = popen(("printf '%s\\0' " + line).c_str(), "r");
  if (shell == nullptr) return {};
  const std::string output = read_to_end(fileno(shell)).value_or("");
  pclose(shell);
  return split(output, '\0');
}

TEST(Unicode, any_bytes_become_valid_utf8_and_valid_text_is_untouched) {
  for_all([] {
    for (const std::string& text : {any_bytes(), any_text()}) {
      HOLDS(libc_accepts_as_utf8(valid_utf8(text)));
      HOLDS((valid_utf8(text) == text) == libc_accepts_as_utf8(text));
    }
  });
}

TEST(Unicode, each_bad_byte_is_replaced_and_its_neighbours_kept) {
  EXPECT_EQ(valid_utf8("a\xff卷\xe5\x8d"), "a\uFFFD卷\uFFFD\uFFFD");
  EXPECT_EQ(valid_utf8("\xc0\xaf"), "\uFFFD\uFFFD");            // overlong
  EXPECT_EQ(valid_utf8("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");  // a surrogate
}

TEST(Unicode, printable_text_holds_no_control_character) {
  for_all([] {
    const std::string safe = printable(any_bytes() + any_text());
    HOLDS(libc_accepts_as_utf8(safe));
    HOLDS(std::none_of(safe.begin(), safe.end(), [](uint8_t c) { return c < 0x20 || c == 0x7f; }));
    HOLDS(!contains(safe, "\xc2\x9b"));
  });
  EXPECT_EQ(printable("\x1b[2J卷\n"), "\\x1b[2J卷\\x0a");
}

TEST(Unicode, printable_text_cannot_change_the_direction_of_its_line) {
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), "\\u202e");
  EXPECT_EQ(printable(std::string{'\xe2', '\x81', '\xa7'}), "\\u2067");
  EXPECT_EQ(printable("\xe2\x80\x8f"), "\\u200f");
  EXPECT_EQ(printable("\xd8\x9c"), "\\u061c");
}

TEST(Unicode, chinese_takes_two_cells_and_a_combining_mark_none) {
  EXPECT_EQ(display_width("blur"), 4U);
  EXPECT_EQ(display_width("卷积_3"), 6U);
  EXPECT_EQ(display_width("e\u0301"), 1U);
}

TEST(Unicode, elided_text_fits_and_keeps_its_start_and_end) {
  for_all([] {
    const std::string text = printable(any_text());
    const size_t width = 1 + any_index(40);
    const std::string cut = elide(text, width, any_index(40));
    if (display_width(text) <= width) return HOLDS(cut == text);
    // Each side may lose the half of a wide character.
    HOLDS(display_width(cut) <= width && display_width(cut) + 2 >= width);
    HOLDS(libc_accepts_as_utf8(cut));
    const size_t gap = cut.find("…");
    HOLDS(starts_with(text, cut.substr(0, gap)) && ends_with(text, cut.substr(gap + 3)));
  });
  EXPECT_EQ(elide("高斯模糊卷积", 8, 2), "高斯…积");
  EXPECT_EQ(elide("blur", 0, 0), "");
}

TEST(Units, times_are_read_in_every_unit) {
  EXPECT_EQ(parse_duration_ns("1.5", kSecond), 1500 * kMillisecond);
  EXPECT_EQ(parse_duration_ns("200", kMillisecond), 200 * kMillisecond);
  EXPECT_EQ(parse_duration_ns("7ns", kSecond), 7);
  EXPECT_EQ(parse_duration_ns("3µs", kSecond), 3000);
  EXPECT_EQ(parse_duration_ns(" 2 min ", kSecond), 120 * kSecond);
  EXPECT_EQ(parse_duration_ns("1h", kSecond), 3600 * kSecond);
}

TEST(Units, bad_times_are_refused_with_a_reason) {
  for (const char* text : {"", "s", "5 parsecs", "1,5", "1s2"}) {
    EXPECT_CONTAINS(error_of([&] { parse_duration_ns(text, kSecond); }), "is not a time");
  }
  for (const char* text : {"-1", "nan", "inf", "1e30", "9000h"}) {
    EXPECT_CONTAINS(error_of([&] { parse_duration_ns(text, kSecond); }), "out of range");
  }
}

TEST(Units, sizes_are_read_in_powers_of_1024) {
  EXPECT_EQ(parse_bytes("512"), 512);
  EXPECT_EQ(parse_bytes(" 1.5 kib "), 1536);
  EXPECT_EQ(parse_bytes("256MB"), 256 << 20);
  for (const char* text : {"", "M", "-1", "nan", "1,5K", "2 bananas", "1e30", "9999T"}) {
    EXPECT_CONTAINS(error_of([&] { parse_bytes(text); }), "is not a size");
  }
}

TEST(Units, a_printed_time_reads_back_to_four_digits) {
  for_all([] {
    const auto ns = static_cast<double>(any_of_width(50));
    const auto back = static_cast<double>(parse_duration_ns(format_duration(ns), 1));
    HOLDS(std::abs(back - ns) <= ns * 0.000501);
  });
}

TEST(Units, rounding_up_moves_to_the_next_unit) {
  EXPECT_EQ(format_duration(999.0), "999ns");
  EXPECT_EQ(format_duration(9'999.9), "10.00us");
  EXPECT_EQ(format_duration(999'990.0), "1.000ms");
  EXPECT_EQ(format_bytes(int64_t{1023}), "1023B");
  EXPECT_EQ(format_bytes(int64_t{1024 * 1024 - 1}), "1.000MiB");
  EXPECT_EQ(format_rate(25.5e9), "25.50GB/s");
}

TEST(Units, counts_agree_with_their_noun) {
  EXPECT_EQ(count_of(1, "kernel"), "1 kernel");
  EXPECT_EQ(count_of(0, "kernel"), "0 kernels");
  EXPECT_EQ(count_of(2, "copy", "copies"), "2 copies");
}

TEST(Pattern, matches_any_part_of_a_name_by_character) {
  EXPECT_TRUE(Pattern("gemm|attention").found_in("sm90_xmma_gemm_f16"));
  EXPECT_FALSE(Pattern("^gemm").found_in("sm90_gemm"));
  EXPECT_TRUE(Pattern("^卷.$").found_in("卷积"));
  EXPECT_TRUE(
      Pattern("blur").found_in("\xff"
                               "blur"));
  EXPECT_TRUE(Pattern("^$").found_in({}));
}

TEST(Pattern, a_very_long_name_does_not_overflow_the_stack) {
  EXPECT_TRUE(Pattern("^(a|b)*c$").found_in(std::string(200'000, 'a') + "c"));
}

TEST(Pattern, a_bad_expression_is_refused_with_its_offset) {
  EXPECT_CONTAINS(error_of([] { Pattern("blur("); }), "at offset 5");
}

TEST(Pattern, endless_backtracking_ends_in_an_error) {
  EXPECT_CONTAINS(error_of([] { Pattern("^(a+)+$").found_in(std::string(60, 'a') + "!"); }),
                  "too many steps");
}

TEST(ShellJoin, a_shell_splits_the_line_into_the_same_words) {
  for_all([] {
    std::vector<std::string> words(1 + any_index(4));
    for (std::string& word : words) word = any_text();
    HOLDS(words_a_shell_sees(shell_join(words)) == words);
  });
}

TEST(ShellJoin, only_words_that_need_it_are_quoted) {
  EXPECT_EQ(shell_join({"./训练.py", "--lr=0.1", "", "a b", "~"}),
            "./训练.py --lr=0.1 '' 'a b' '~'");
}

TEST(ByteReader, reading_past_the_end_throws_and_takes_nothing) {
  ByteReader reader("abc");
  EXPECT_THROW(reader.read<uint32_t>(), Error);
  EXPECT_THROW(reader.take(SIZE_MAX), Error);
  EXPECT_EQ(reader.take(3), "abc");
}

TEST(Saturate, sums_stop_at_the_limits) {
  EXPECT_EQ(saturating_add(INT64_MAX - 1, 2), INT64_MAX);
  EXPECT_EQ(saturating_add(INT64_MIN + 1, -2), INT64_MIN);
  EXPECT_EQ(saturating_add(5, -7), -2);
}

TEST(Process, text_is_read_only_where_it_can_be) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::fill_n(pages, page, 'a');
  mprotect(pages + page, page, PROT_NONE);
  EXPECT_EQ(text_if_readable(nullptr, page), std::nullopt);
  EXPECT_EQ(text_if_readable(pages + 3, 2 * page), std::nullopt);
  pages[page - 1] = 0;
  EXPECT_EQ(text_if_readable(pages + 3, page), std::string(page - 4, 'a'));
  EXPECT_EQ(text_if_readable(pages + 3, page - 5), std::nullopt);
  munmap(pages, 2 * page);
}

TEST(Clock, WaitsUntilDoneOrOutOfTime) {
  int asked = 0;
  EXPECT_TRUE(wait_until([&] { return ++asked == 3; }, 60 * kSecond, 1));
  EXPECT_EQ(asked, 3);
  EXPECT_TRUE(wait_until([] { return true; }, 0, 60 * kSecond));
  const int64_t began_ns = now_ns();
  EXPECT_FALSE(wait_until([] { return false; }, kMillisecond, kMicrosecond));
  EXPECT_GE(now_ns() - began_ns, kMillisecond);
}

}  // namespace
}  // namespace igt
