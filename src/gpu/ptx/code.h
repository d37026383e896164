// The statements of a function, in the form that passes read and change.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "gpu/ptx/reader.h"

namespace igt::ptx {

struct Statement {
  StatementKind kind = StatementKind::kInstruction;
  std::string guard;  // "", "%p" or "!%p"
  std::string opcode;
  std::vector<std::string> operands;  // with no spaces or comments; a directive has all as one
  uint32_t line = 0;                  // in the PTX that it came from; 0 where a pass made it
  uint32_t used_bytes = 0;  // where the compiler widened a load over padding, those before that

  bool is_instruction() const { return kind == StatementKind::kInstruction; }

  // "ld", of ld.global.f32.
  std::string_view name() const { return std::string_view(opcode).substr(0, opcode.find('.')); }
  bool has(std::string_view modifier) const;
  std::string_view last_modifier() const {
    return std::string_view(opcode).substr(opcode.rfind('.') + 1);
  }
};

using Statements = std::vector<Statement>;

// `body` has its braces, and starts on that line.
Statements statements_in(std::string_view body, uint32_t first_line = 0);

// Appends the statements in `text`, for a pass.
void append(Statements& statements, const std::string& text);

void print(const Statement& statement, std::string& text);

// Reads a module and writes it again, with no pass.
std::string reprint(std::string_view module);

// Each word that is no number, without what follows a dot: %v, of %v.x.
template <class Visit>
void for_each_name(std::string_view operand, Visit visit) {
  Tokens tokens(operand);
  for (std::string_view word = tokens.next(); !word.empty(); word = tokens.next()) {
    if (Tokens::is_word(word) && word[0] != '.' && (word[0] < '0' || word[0] > '9'))
      visit(word.substr(0, word.find('.')));
  }
}

// `new_name(name)` gives null for those that stay.
template <class NewName>
void rename(std::string& operand, NewName new_name) {
  std::string renamed;
  size_t copied = 0;
  for_each_name(operand, [&](std::string_view name) {
    const std::string* replacement = new_name(name);
    if (replacement == nullptr) return;
    const auto at = static_cast<size_t>(name.data() - operand.data());
    renamed.append(operand, copied, at - copied) += *replacement;
    copied = at + name.size();
  });
  if (copied > 0) operand = renamed + operand.substr(copied);
}

// The types of a function's registers.
class Registers {
 public:
  void add(const Variable& declared);

  // A new one, of a type such as .b32.
  std::string make(std::string_view type);

  // Empty where it is no register, and ".v" for a vector.
  std::string_view type_of(std::string_view name) const;
  uint32_t bits_of(std::string_view name) const;

  // Of those that were made.
  std::string declarations() const;

 private:
  struct Family {
    std::string type;
    uint32_t count = 0;
    bool was_made = false;
  };

  std::unordered_map<std::string, std::string> singles_;
  std::unordered_map<std::string, Family> families_;
};

}  // namespace igt::ptx
