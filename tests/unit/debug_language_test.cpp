#include <gtest/gtest.h>

#include "base/error.h"
#include "base/strings.h"
#include "tools/prof/debug/language.h"
#include "unit/property.h"

namespace igt::debug {
namespace {

std::string in_full(const std::string& line) { return to_text(parse_command(line).value()); }

std::string any_of(const std::vector<std::string>& words) { return words[any_index(words.size())]; }

std::string any_line() {
  const auto verbs =
      split("break b tb d disable en ignore r c s next f p args bt info t h q kill", ' ');
  const auto words =
      split("call kernel error all 0 1 7 -1 1x 99999999999 a* ' \" '' 'error' # m s", ' ');
  std::string line = any_of({"", " ", "\t"}) + (any_index(8) > 0 ? any_of(verbs) : any_text());
  for (size_t left = any_index(4); left > 0; --left) {
    line += any_of({" ", "  ", "\t"}) + (any_index(5) > 0 ? any_of(words) : any_text());
  }
  return line;
}

bool are_equal(const Command& a, const Command& b) {
  return std::tie(a.verb, a.trigger.kind, a.trigger.pattern, a.topic, a.numbers, a.all, a.about) ==
         std::tie(b.verb, b.trigger.kind, b.trigger.pattern, b.topic, b.numbers, b.all, b.about);
}

TEST(DebugLanguage, any_line_is_refused_with_a_reason_or_reads_back_the_same) {
  int accepted = 0;
  for_all([&] {
    for (int i = 0; i < 20; ++i) {
      std::optional<Command> command;
      try {
        command = parse_command(any_line());
      } catch (const Error& error) {
        HOLDS(*error.what() != '\0');
      }
      if (!command) continue;
      ++accepted;
      HOLDS(are_equal(parse_command(to_text(*command)).value(), *command));
      HOLDS(!contains(command->trigger.pattern, "\n"));
      for (const int64_t number : command->numbers) HOLDS(number >= 0 && number <= INT32_MAX);
    }
  });
  EXPECT_GT(accepted, 100);
}

TEST(DebugLanguage, short_forms_are_those_of_gdb) {
  EXPECT_EQ(in_full("b  clFinish "), "break clFinish");
  EXPECT_EQ(in_full("tb kernel"), "tbreak kernel *");
  EXPECT_EQ(in_full("cont all"), "continue all");
  EXPECT_EQ(in_full("n 3"), "step 3");
  EXPECT_EQ(in_full("where"), "bt");
  EXPECT_EQ(in_full("i b"), "info breakpoints");
  EXPECT_EQ(in_full("info args"), "args");
  EXPECT_EQ(in_full("break kernel error"), "break kernel 'error'");
  EXPECT_EQ(in_full("break \"f(int, float)\""), "break f(int, float)");
  EXPECT_FALSE(parse_command("  # run"));
  EXPECT_THROW(parse_command("de 1"), Error);
}

TEST(DebugTrigger, a_kernel_is_named_with_or_without_its_trimmings) {
  const std::string kernel = "void at::(anonymous namespace)::blur<float, 3>(float*, Pair<int>)";
  for (const char* name :
       {"blur", "bl*", "at::*blur", "blur<float, 3>", "*blur*", kernel.c_str()}) {
    EXPECT_TRUE((Trigger{Trigger::kKernel, name}.before_kernel(kernel))) << name;
  }
  for (const char* name : {"lur", "at", "void", "float", "Pair", "blur<int, 3>", "Pair<int>"}) {
    EXPECT_FALSE((Trigger{Trigger::kKernel, name}.before_kernel(kernel))) << name;
  }
  EXPECT_FALSE((Trigger{Trigger::kCall, "blur"}.before_kernel(kernel)));
  EXPECT_FALSE((Trigger{Trigger::kKernel, "*"}.before_kernel("")));
}

TEST(DebugPacket, a_stop_reads_back_and_any_start_of_it_is_refused) {
  for_all([] {
    StoppedCall call;
    call.function = any_text();
    call.build_log = any_bytes();
    call.arguments.resize(any_index(4), {any_text(), any_text(), any_bytes()});
    const std::string packet = packet_of(call);
    std::string received = packet + "next";
    HOLDS(packet_of(take_packet<StoppedCall>(received, SIZE_MAX).value()) == packet);
    HOLDS(received == "next");
    received = packet.substr(0, any_index(packet.size()));
    HOLDS(!take_packet<StoppedCall>(received, SIZE_MAX));
    const std::string rest = packet.substr(sizeof(uint32_t));
    received = packet_of(rest.substr(0, any_index(rest.size()))).substr(sizeof(uint32_t));
    EXPECT_THROW(take_packet<StoppedCall>(received, SIZE_MAX), Error);
  });
}

}  // namespace
}  // namespace igt::debug
