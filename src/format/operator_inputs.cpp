#include "format/operator_inputs.h"

#include <algorithm>
#include <charconv>

#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kLongestInputs = 4096;

constexpr ElementType kElementTypes[] = {
    {0, 1, "u8", {"unsigned char", "Byte"}},
    {1, 1, "i8", {"signed char", "Char"}},
    {2, 2, "i16", {"short int", "Short"}},
    {3, 4, "i32", {"int", "Int"}},
    {4, 8, "i64", {"long int", "Long"}},
    {5, 2, "f16", {"c10::Half", "Half"}},
    {6, 4, "f32", {"float", "Float"}},
    {7, 8, "f64", {"double", "Double"}},
    {9, 8, "c64", {"c10::complex<float>", "ComplexFloat"}},
    {10, 16, "c128", {"c10::complex<double>", "ComplexDouble"}},
    {11, 1, "bool", {"bool", "Bool"}},
    {15, 2, "bf16", {"c10::BFloat16", "BFloat16"}},
    {23, 1, "f8e5", {"c10::Float8_e5m2", "Float8_e5m2"}},
    {24, 1, "f8e4", {"c10::Float8_e4m3fn", "Float8_e4m3fn"}}};

template <class Test>
const ElementType* find_element_type(Test test) {
  const auto* found = std::find_if(std::begin(kElementTypes), std::end(kElementTypes), test);
  return found != std::end(kElementTypes) ? found : nullptr;
}

Argument parse_argument(std::string_view text) {
  const size_t open = text.find_first_of("[(");
  if (open == std::string_view::npos || open + 1 == text.size()) return {};
  Argument argument{text[open] == '[' ? Argument::kTensor : Argument::kNumbers,
                    element_type_named(text.substr(0, open))};
  for (const std::string& digits : split(text.substr(open + 1, text.size() - open - 2), ',')) {
    int64_t& value = argument.values.emplace_back();
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, value).ptr != end || value < 0) return {};
  }
  return argument.elements() < 1e18 ? argument : Argument();
}

}  // namespace

const ElementType* element_type_numbered(int64_t number) {
  return find_element_type([&](const ElementType& each) { return each.number == number; });
}

const ElementType* element_type_named(std::string_view name) {
  return find_element_type([&](const ElementType& each) {
    return name == each.word || name == each.other_names[0] || name == each.other_names[1];
  });
}

double Argument::elements() const {
  double count = 1;
  for (const int64_t size : values) count *= static_cast<double>(size);
  return count;
}

std::string inputs_text(const std::vector<Argument>& arguments) {
  std::vector<std::string> words;
  for (const Argument& each : arguments) {
    const std::string values = join_integers(each.values, ",");
    words.push_back(each.kind == Argument::kOther ? "_"
                    : each.kind == Argument::kNumbers
                        ? "(" + values + ")"
                        : (each.type != nullptr ? each.type->word : "") + ("[" + values + "]"));
  }
  while (!words.empty() && words.back() == "_") words.pop_back();
  return join(words, " ");
}

std::vector<Argument> parse_inputs(std::string_view text) {
  std::vector<Argument> arguments;
  if (text.size() > kLongestInputs) return arguments;
  for (const std::string& word : split(text, ' ')) arguments.push_back(parse_argument(word));
  return arguments;
}

}  // namespace igt
