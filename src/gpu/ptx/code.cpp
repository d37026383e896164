#include "gpu/ptx/code.h"

#include <fmt/core.h>

#include <set>

#include "base/strings.h"

namespace igt::ptx {
namespace {

std::vector<std::string> operands_in(std::string_view text) {
  std::vector<std::string> operands;
  Tokens tokens(text);
  int depth = 0;
  bool follows_word = false;
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (operands.empty() || (depth == 0 && token == ",")) operands.emplace_back();
    const bool is_word = Tokens::is_word(token);
    if (std::exchange(follows_word, is_word) && is_word) operands.back() += ' ';
    if (depth > 0 || token != ",") operands.back() += token;
    depth += contains("([{", token) ? 1 : contains(")]}", token) ? -1 : 0;
  }
  return operands;
}

Statement statement_of(const StatementText& text) {
  Statement statement;
  statement.kind = text.kind;
  statement.opcode = text.word;
  statement.guard.append(text.is_guard_negated ? "!" : "") += text.guard;
  if (text.kind == StatementKind::kDirective) statement.operands.emplace_back(text.rest);
  if (text.kind == StatementKind::kInstruction) statement.operands = operands_in(text.rest);
  return statement;
}

}  // namespace

bool Statement::has(std::string_view modifier) const {
  for (size_t at = opcode.find(modifier, 1); at != std::string::npos;
       at = opcode.find(modifier, at + 1)) {
    const char next = opcode[at + modifier.size()];
    if (opcode[at - 1] == '.' && (next == '\0' || next == '.' || next == ':')) return true;
  }
  return false;
}

Statements statements_in(std::string_view body, uint32_t first_line) {
  Statements statements;
  const auto* counted_to = body.begin();
  for_each_statement(body, [&](const StatementText& text) {
    if (first_line != 0)
      first_line +=
          std::count(std::exchange(counted_to, text.word.begin()), text.word.begin(), '\n');
    statements.emplace_back(statement_of(text)).line = first_line;
  });
  return statements;
}

void append(Statements& statements, const std::string& text) {
  for_each_statement("{" + text + "}",
                     [&](const StatementText& each) { statements.push_back(statement_of(each)); });
}

void print(const Statement& statement, std::string& text) {
  if (!statement.guard.empty()) text.append("@").append(statement.guard) += ' ';
  text += statement.opcode;
  for (size_t i = 0; i < statement.operands.size(); ++i)
    text.append(i == 0 ? " " : ", ") += statement.operands[i];
  if (statement.kind == StatementKind::kLabel) text += ':';
  if (statement.kind <= StatementKind::kDirective && statement.opcode != ".loc" &&
      statement.opcode != ".file")
    text += ';';
  text += '\n';
}

std::string reprint(std::string_view module) {
  std::string text;
  Reader reader(module);
  while (const auto each = reader.next()) {
    text += each->text.substr(0, each->text.size() - each->body.size());
    if (!each->body.empty()) text += "{\n";
    for (const Statement& statement : statements_in(each->body)) print(statement, text);
    text += each->body.empty() ? "\n" : "}\n";
  }
  return text;
}

void Registers::add(const Variable& declared) {
  const std::string type(declared.is_vector ? ".v" : declared.type);
  if (declared.count == 0) singles_[std::string(declared.name)] = type;
  if (declared.count > 0) families_[std::string(declared.name)] = {type, declared.count};
}

std::string Registers::make(std::string_view type) {
  const std::string prefix = fmt::format("%igt_{}_", type.substr(1));
  Family& family = families_.try_emplace(prefix, Family{std::string(type), 0, true}).first->second;
  return prefix + std::to_string(family.count++);
}

std::string_view Registers::type_of(std::string_view name) const {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  const auto family = families_.find(std::string(name.substr(0, digits)));
  if (family != families_.end() &&
      number_in(name.substr(digits)).value_or(INT64_MAX) < family->second.count)
    return family->second.type;
  const auto single = singles_.find(std::string(name));
  return single != singles_.end() ? std::string_view(single->second) : "";
}

uint32_t Registers::bits_of(std::string_view name) const {
  const std::string_view type = type_of(name);
  return type.empty() ? 0 : bits_of_type(type.substr(1));
}

std::string Registers::declarations() const {
  std::set<std::string> lines;
  for (const auto& [prefix, family] : families_) {
    if (family.was_made)
      lines.insert(fmt::format(".reg {} {}<{}>;\n", family.type, prefix, family.count));
  }
  return join({lines.begin(), lines.end()}, "");
}

}  // namespace igt::ptx
