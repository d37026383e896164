#include "gpu/kernels/amd_instructions.h"

#include "base/strings.h"
#include "gpu/binary/damage.h"

namespace igt {
namespace {

constexpr uint32_t kLiteral = 255;  // an operand that is the next word

uint32_t bits(uint32_t word, int from, int count) { return word >> from & ((1U << count) - 1); }

bool is_one_of(uint32_t value, std::initializer_list<uint32_t> values) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

// Each function gives an instruction's length in words, from its first two.
struct Encodings {
  int generation;

  // The operand says that a word of modifiers follows.
  bool is_extended(uint32_t operand) const {
    return operand == 250 || (generation < 11 && operand == 249) ||
           (generation >= 10 && is_one_of(operand, {233, 234}));
  }

  uint32_t short_vector(uint32_t first) const {
    const uint32_t operand = bits(first, 0, 9), operation = bits(first, 25, 6);
    const bool has_constant = generation < 10
                                  ? is_one_of(operation, {23, 24, 36, 37})
                                  : is_one_of(operation, {44, 45, 55, 56}) ||
                                        (generation == 10 && is_one_of(operation, {32, 33}));
    return has_constant || operand == kLiteral || is_extended(operand) ? 2 : 1;
  }

  uint32_t scalar(uint32_t first) const {
    const bool left = bits(first, 0, 8) == kLiteral, right = bits(first, 8, 8) == kLiteral;
    const uint32_t encoding = bits(first, 23, 9);
    if (encoding == 0x17F) return 1;
    if (encoding == 0x17E) return left || right ? 2 : 1;
    if (encoding == 0x17D) return left ? 2 : 1;
    if (bits(first, 28, 4) == 0xB) {  // only s_setreg_imm32_b32 is longer
      return bits(first, 23, 5) == (generation < 10 ? 20U : generation == 10 ? 21U : 19U) ? 2 : 1;
    }
    return left || right || (generation >= 11 && is_one_of(bits(first, 23, 7), {69, 70})) ? 2 : 1;
  }

  uint32_t long_vector(uint32_t second) const {
    const bool has_literal =
        is_one_of(kLiteral, {bits(second, 0, 9), bits(second, 9, 9), bits(second, 18, 9)});
    return has_literal || (generation >= 11 && is_extended(bits(second, 0, 9))) ? 3 : 2;
  }

  static uint32_t dual(uint32_t first, uint32_t second) {
    const bool has_constant =
        is_one_of(bits(first, 22, 4), {1, 2}) || is_one_of(bits(first, 17, 5), {1, 2});
    return has_constant || is_one_of(kLiteral, {bits(first, 0, 9), bits(second, 0, 9)}) ? 3 : 2;
  }

  uint32_t words(uint32_t first, uint32_t second) const {
    if (bits(first, 31, 1) == 0) return short_vector(first);
    if (bits(first, 30, 2) == 2) return scalar(first);
    const uint32_t encoding = bits(first, 26, 6);
    if (generation < 10) {
      if (bits(first, 16, 16) == 0xD3AC) return 4;  // a scaled matrix product
      return encoding == 0x35 ? 1 : 2;
    }
    if (encoding == 0x35 || bits(first, 24, 8) == 0xCC) return long_vector(second);
    if (encoding == 0x32) return generation == 10 ? 1 : dual(first, second);
    if (bits(first, 24, 8) == 0xCE) return 1;
    if (generation == 12) return is_one_of(encoding, {0x31, 0x34, 0x39, 0x3B}) ? 3 : 2;
    if (encoding == 0x3C) return 2 + (generation == 10 ? bits(first, 1, 2) : bits(first, 0, 1));
    return 2;
  }

  bool is_barrier(uint32_t first) const {
    return bits(first, 16, 16) == (generation < 11    ? 0xBF8AU
                                   : generation == 11 ? 0xBFBDU
                                                      : 0xBF94U);
  }

  // The same unit also moves values between lanes, which takes no memory.
  bool accesses_shared_memory(uint32_t first) const {
    if (bits(first, 26, 6) != 0x36) return false;
    return generation < 10 ? !is_one_of(bits(first, 17, 8), {61, 62, 63})
                           : !is_one_of(bits(first, 18, 8), {53, 178, 179});
  }
};

std::optional<int> generation_of(std::string_view gfx) {
  if (starts_with(gfx, "gfx120") || gfx == "gfx12-generic") return 12;
  for (const int generation : {8, 9, 10, 11}) {
    if (starts_with(gfx, "gfx" + std::to_string(generation))) return generation;
  }
  return std::nullopt;
}

}  // namespace

std::optional<AmdCode> survey_amd_code(std::string_view code, std::string_view gfx) {
  const auto generation = generation_of(gfx);
  if (!generation) return std::nullopt;
  const Encodings encodings{*generation};
  const auto word_at = [&](size_t at) {
    return at + 4 <= code.size() ? read_from<uint32_t>(code, at, "") : 0;
  };
  AmdCode found;
  for (size_t at = 0; at < code.size(); ++found.instructions) {
    const uint32_t first = word_at(at);
    found.has_barrier |= encodings.is_barrier(first);
    found.accesses_shared_memory |= encodings.accesses_shared_memory(first);
    at += size_t{4} * encodings.words(first, word_at(at + 4));
  }
  return found;
}

}  // namespace igt
