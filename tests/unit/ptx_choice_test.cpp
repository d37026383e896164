#include "gpu/containers/ptx_choice.h"

#include <gtest/gtest.h>

#include "base/file.h"
#include "base/strings.h"
#include "stacks/ptx_lines.h"

namespace igt {
namespace {

std::string sample(const std::string& name) { return read_file(KERNELS "/" + name).value_or(""); }

TEST(PtxChoice, an_image_in_memory_tells_its_own_end) {
  for (const char* name : {"cuda13-sm_90.cubin", "cuda13-zstd.fatbin", "triton/2/square.cubin"}) {
    const std::string bytes = sample(name), longer = bytes + "more";
    EXPECT_EQ(image_at(longer.c_str()).size(), bytes.size()) << name;
  }
  EXPECT_EQ(image_at("no code"), "");
}

TEST(PtxChoice, only_ptx_that_the_machine_code_was_built_from_will_do) {
  EXPECT_FALSE(may_have_ptx(sample("cuda13-sm_90.cubin")));
  const std::string fatbin = sample("cuda13-zstd.fatbin");
  const ChosenPtx chosen = choose_ptx(fatbin, {}, 90);
  ASSERT_EQ(chosen.parts.size(), 1);
  EXPECT_TRUE(contains(chosen.parts[0].text, ".target sm_90"));
  // The PTX would run on the second, which has machine code of its own. The third has none.
  EXPECT_EQ(choose_ptx(fatbin, {}, 80).parts.size(), 0);
  EXPECT_EQ(choose_ptx(fatbin, {}, 100).parts.size(), 0);
  EXPECT_EQ(choose_ptx(fatbin, {}, 120).parts.size(), 1);
}

TEST(PtxLines, a_line_has_its_place_and_those_that_it_was_inlined_at) {
  const PtxLines lines(R"(.version 8.0
.entry kernel() {
  .loc 1 10 1
  mov.u32 %r1, 1;
  .loc 2 20 1, function_name $name, inlined_at 1 10 1
  mov.u32 %r1, 2;
}
.file 1 "outer.cu"
.file 2 "inner.h"
.section .debug_str {
$name:
.b8 105,110,0
})");
  const auto places = [&](uint64_t line) {
    std::string text;
    for (const SourceFrame& each : lines.frames_at("kernel", line))
      text += each.function + "@" + each.file + ":" + std::to_string(each.line) + " ";
    return text;
  };
  EXPECT_EQ(places(4), "kernel@outer.cu:10 ");
  EXPECT_EQ(places(6), "in@inner.h:20 kernel@outer.cu:10 ");
}

}  // namespace
}  // namespace igt
