// The arguments of a PyTorch operator, as a trace stores them: "bf16[8,1024] _ (1,1)" is a tensor,
// an argument that is left out, and a list of numbers.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace igt {

struct ElementType {
  int number;  // PyTorch's ScalarType
  int bytes;
  const char* word;
  std::array<const char*, 2> other_names;  // in torch.profiler's traces
};

// Null for one that igt does not know.
const ElementType* element_type_numbered(int64_t number);
const ElementType* element_type_named(std::string_view name);

struct Argument {
  enum Kind : uint8_t { kOther, kTensor, kNumbers };

  Kind kind = kOther;
  const ElementType* type = nullptr;  // of a tensor, where it is known
  std::vector<int64_t> values = {};   // its sizes, or the numbers

  double elements() const;
};

std::string inputs_text(const std::vector<Argument>& arguments);

// What cannot be read is kOther.
std::vector<Argument> parse_inputs(std::string_view text);

// The arguments whose numbers bear on an operator's cost, with a letter for each place: 'l' for a
// list, 'n' for a number. Others' are left out, since they would make each call a shape of its own.
inline std::string_view numbers_wanted(std::string_view name) {
  if (name == "aten::convolution") return "___lllnln";
  return name == "aten::convolution_backward" ? "____lllnlnl" : "";
}

// The operator that stands for a collective. Its inputs are its data, and the number of ranks.
constexpr std::string_view kCollectivePrefix = "collective::";

}  // namespace igt
