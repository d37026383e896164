#include "gpu/kernels/ptx.h"

#include <fmt/core.h>

#include <set>

#include "gpu/binary/damage.h"
#include "unit/support.h"

namespace igt {
namespace {

constexpr std::string_view kHeader = ".version 8.0\n.target sm_90\n.address_size 64\n";

// With one of the things that may stand between two words in place of each space.
std::string respaced(std::string_view text) {
  constexpr std::array kGaps{" ", "\t", "\r\n", " /* .entry a; } */ ", " // .shared {\n"};
  std::string spaced;
  for (const char c : text)
    spaced += c == ' ' ? kGaps.at(any_index(kGaps.size())) : std::string(1, c);
  return spaced;
}

TEST(Ptx, a_kernel_needs_the_shared_memory_of_all_that_it_reaches) {
  for_all([] {
    std::string text;
    std::vector<uint64_t> bytes;
    std::vector<std::set<size_t>> reached;
    const size_t count = 1 + any_index(8);
    for (size_t i = 0; i < count; ++i) {
      bytes.push_back(4 * (1 + any_index(1000)));
      reached.push_back({i});
      text += fmt::format("{} f{} ( ) {{ .shared .b32 own{} [ {} ] ; ",
                          i + 1 < count ? ".func" : ".visible .entry", i, i, bytes[i] / 4);
      for (size_t calls = i == 0 ? 0 : any_index(3); calls > 0; --calls) {
        const size_t callee = any_index(i);
        reached[i].insert(reached[callee].begin(), reached[callee].end());
        text += fmt::format("{{ call.uni f{} , ( ) ; }} ", callee);
      }
      text += "ret ; } ";
    }
    uint64_t sum = 0;
    for (const size_t each : reached.back()) sum += bytes[each];
    text = std::string(kHeader) + respaced(text);
    const ParsedKernels kernels = kernels_of_ptx(text);
    HOLDS(kernels.size() == 1 && kernels[0].second.shared_bytes == sum);
  });
}

TEST(Ptx, parameters_are_packed_at_their_alignments) {
  for_all([] {
    std::string list;
    std::vector<Parameter> expected;
    uint32_t end = 0;
    for (size_t i = 0, count = 1 + any_index(10); i < count; ++i) {
      const uint32_t unit = 1U << any_index(4), length = static_cast<uint32_t>(any_index(4));
      list += i == 0 ? "" : " , ";
      list += length == 0 ? fmt::format(".param .u{} p{}", 8 * unit, i)
                          : fmt::format(".param .align {} .b8 p{}[{}]", unit, i, length * unit);
      while (end % unit != 0) ++end;
      expected.push_back({end, std::max(length, 1U) * unit});
      end += expected.back().bytes;
    }
    const std::string text = std::string(kHeader) + respaced(".entry k ( " + list + " ) { ret ; }");
    const Kernel kernel = kernels_of_ptx(text).at(0).second;
    HOLDS(kernel.parameter_bytes == end);
    HOLDS(std::equal(expected.begin(), expected.end(), kernel.parameters.begin(),
                     kernel.parameters.end(), [](const Parameter& a, const Parameter& b) {
                       return a.offset == b.offset && a.bytes == b.bytes;
                     }));
  });
}

TEST(Ptx, a_kernel_that_is_cut_anywhere_is_refused) {
  const std::string text =
      std::string(kHeader) + ".entry k(.param .u64 p) .maxntid 64, 1, 1 { .reg .b32 %r; ret; }";
  ASSERT_EQ(kernels_of_ptx(text).size(), 1U);
  for (size_t size = kHeader.size() + 1; size < text.size(); ++size)
    EXPECT_THROW(kernels_of_ptx(std::string_view(text).substr(0, size)), DamageError) << size;
}

}  // namespace
}  // namespace igt
