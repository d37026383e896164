// PTX as declarations and statements that point into its text. Nothing here knows an instruction,
// so PTX of any version can be read. Everything throws a DamageError.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "gpu/ptx/tokens.h"

namespace igt::ptx {

bool looks_like_ptx(std::string_view text);

// An integer, as PTX writes them.
std::optional<int64_t> number_in(std::string_view word);

// Of a type such as b32 or f16x2. 0 for anything else.
uint32_t bits_of_type(std::string_view type);

struct Variable {
  std::string_view space, type, name;  // such as .reg, .b32 and %r
  uint32_t bytes = 0, alignment = 1;
  uint32_t count = 0;  // of a family such as %r<10>
  bool is_unsized = false, is_pointer = false, is_vector = false;
};

// `rest` follows the state space, and may declare several.
std::vector<Variable> variables_in(std::string_view space, std::string_view rest);

enum class StatementKind : uint8_t { kInstruction, kDirective, kLabel, kOpen, kClose };

struct StatementText {
  StatementKind kind;
  std::string_view word;  // the opcode, directive, label or brace
  std::string_view rest = {}, guard = {};
  bool is_guard_negated = false;
};

struct Declaration {
  enum Kind : uint8_t { kOther, kVariables, kFunction, kKernel };

  Kind kind = kOther;
  std::string_view text;  // all of it
  std::string_view word;  // such as .file, .shared or .entry
  bool is_extern = false, is_visible = false;
  std::vector<Variable> variables;  // or a function's parameters
  // What follows the word. For a function, only up to its name, which is then its attributes and
  // results.
  std::string_view rest;
  std::string_view name, parameters, directives;
  std::string_view body;  // with its braces, where it has one
};

class Reader {
 public:
  // Its function lacks `text` and `body` as yet.
  using OnStatement = std::function<void(const Declaration&, const StatementText&)>;

  explicit Reader(std::string_view text);

  // Nothing at the end.
  std::optional<Declaration> next(const OnStatement& on_statement = nullptr);

 private:
  void read_function(Declaration& function, const OnStatement& on_statement);

  Tokens tokens_;
};

void for_each_statement(std::string_view body,
                        const std::function<void(const StatementText&)>& visit);

}  // namespace igt::ptx
