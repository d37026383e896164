// Reads what nvcc makes of accesses.cu.
#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "gpu/binary/memory_instruction.h"
#include "gpu/containers/ptx_choice.h"
#include "stacks/cubin_lines.h"

namespace igt {
namespace {

struct Architecture {
  const char* name;
  uint32_t parameters;  // where they start in the constant bank
};

struct Access {
  MemoryInstruction instruction;
  std::vector<SourceFrame> frames;
};

uint32_t line_of(const std::string& comment) {
  const std::string text = read_file(SOURCE).value_or("");
  const std::string before = text.substr(0, text.find("// " + comment + "\n"));
  return static_cast<uint32_t>(std::count(before.begin(), before.end(), '\n')) + 1;
}

std::vector<Access> accesses_in(const std::string& cubin) {
  const ElfImage elf(cubin);
  const auto section = elf.find_section(".text.convert");
  const std::string_view code = section ? elf.content_of(*section) : "";
  const CubinLines lines(cubin);
  std::vector<Access> accesses;
  for (uint64_t offset = 0; offset < std::min<size_t>(code.size(), 1024); offset += 16) {
    if (const auto instruction = memory_instruction_at(code, offset))
      accesses.push_back({*instruction, lines.frames_at("convert", offset)});
  }
  return accesses;
}

class Cubin : public testing::TestWithParam<Architecture> {
 protected:
  std::string cubin = read_file(std::string(CUBINS) + GetParam().name).value_or("");
};

#ifdef HAS_CONTAINERS
TEST_P(Cubin, it_holds_its_ptx_and_the_source_of_each_line_of_that) {
  const ChosenPtx chosen = choose_ptx(cubin, {}, 90);
  ASSERT_EQ(chosen.parts.size(), 1);
  const std::string before = chosen.parts[0].text.substr(0, chosen.parts[0].text.find("st.global"));
  const auto frames = CubinLines(cubin).frames_at_ptx(
      "convert", chosen.parts[0].section, std::count(before.begin(), before.end(), '\n') + 1);
  ASSERT_EQ(frames.size(), 2);
  EXPECT_EQ(frames[0].line, line_of("stores"));
  EXPECT_EQ(frames[1].line, line_of("calls"));
}
#endif

TEST_P(Cubin, each_access_has_its_kind_its_parameter_and_its_lines) {
  const std::vector<Access> accesses = accesses_in(cubin);
  ASSERT_EQ(accesses.size(), 3);
  const std::array<const char*, 3> comments{"loads", "calls", "adds"};
  const std::array<uint32_t, 3> bytes{4, 8, 0};
  for (uint32_t i = 0; i < 3; ++i) {
    EXPECT_EQ(accesses[i].instruction.writes, i > 0);
    EXPECT_EQ(accesses[i].instruction.bytes, bytes[i]);
    for (uint32_t pointer = 0; pointer < 3; ++pointer) {
      EXPECT_EQ(accesses[i].instruction.address_from.count(GetParam().parameters + 8 * pointer),
                pointer == i ? 1 : 0);
    }
    EXPECT_EQ(accesses[i].frames.back().function, "convert");
    EXPECT_EQ(accesses[i].frames.back().line, line_of(comments[i]));
  }
  const SourceFrame& inlined = accesses[1].frames[0];
  EXPECT_EQ(inlined.function, "put(double*, double)");
  EXPECT_EQ(std::pair(file_name(inlined.file), inlined.line),
            std::pair(std::string("accesses.cu"), line_of("stores")));
}

TEST_P(Cubin, a_damaged_one_is_refused_or_still_gives_each_access_a_frame) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  size_t read = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string damaged = cubin;
    for (int i = 0; i < 8; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      for (const Access& access : accesses_in(damaged)) read += access.frames.at(0).line > 0;
    } catch (const Error&) {
      continue;
    }
  }
  EXPECT_GT(read, 1000);
}

INSTANTIATE_TEST_SUITE_P(Nvcc, Cubin,
                         testing::Values(Architecture{"sm_75", 0x160}, Architecture{"sm_80", 0x160},
                                         Architecture{"sm_90", 0x210}));

}  // namespace
}  // namespace igt
