#include "gpu/ptx/scopes.h"

#include <fmt/core.h>

#include <unordered_set>

#include "base/strings.h"

namespace igt::ptx {
namespace {

constexpr size_t kDeepestScope = 64;
constexpr uint32_t kMostInnerRegisters = 1 << 12;

struct Scope {
  std::unordered_map<std::string, std::string> names;
  bool keeps_braces = false;
};

class Flattener {
 public:
  Flattener(Function& function, Program& program) : function_(function), program_(program) {}

  // Labels may be used before they are met, so all names are gathered first.
  void gather(const Statements& nested) {
    std::vector<size_t> open{0};
    for (const Statement& each : nested) {
      if (each.kind == StatementKind::kOpen) {
        open.push_back(scopes_.size());
        scopes_.emplace_back();
        if (open.size() > kDeepestScope) throw Unsupported("its scopes are nested too deeply");
      } else if (each.kind == StatementKind::kClose) {
        open.pop_back();
      } else if (each.kind == StatementKind::kLabel && open.size() > 1) {
        scopes_[open.back()].names[each.opcode] = fmt::format("$igt_inner{}", ++renamed_);
      } else if (each.kind == StatementKind::kDirective) {
        declare(each, scopes_[open.back()], open.size() > 1);
      }
    }
  }

  Statements rewrite(Statements nested) {
    Statements flat;
    std::vector<size_t> open{0};
    size_t opened = 0;
    uint32_t used_bytes = 0;
    const auto new_name = [&](std::string_view name) -> const std::string* {
      for (auto scope = open.rbegin(); scope != open.rend(); ++scope) {
        const auto& names = scopes_[*scope].names;
        const auto found = names.empty() ? names.end() : names.find(std::string(name));
        if (found != names.end()) return &found->second;
      }
      return nullptr;
    };
    for (Statement& each : nested) {
      if (each.kind == StatementKind::kOpen) open.push_back(++opened);
      const bool is_brace = each.kind >= StatementKind::kOpen;
      const bool stays = is_brace ? scopes_[open.back()].keeps_braces : !is_dropped(each);
      if (each.kind == StatementKind::kClose) open.pop_back();
      if (each.is_instruction()) each.used_bytes = std::exchange(used_bytes, 0);
      if (const auto bytes = used_bytes_in(each)) used_bytes = *bytes;
      if (!stays) continue;
      if (each.kind == StatementKind::kLabel) rename(each.opcode, new_name);
      rename(each.guard, new_name);
      for (std::string& operand : each.operands) rename(operand, new_name);
      flat.push_back(std::move(each));
    }
    return flat;
  }

 private:
  static std::optional<uint32_t> used_bytes_in(const Statement& statement) {
    constexpr std::string_view kMask = "used_bytes_mask";
    const size_t at =
        statement.opcode == ".pragma" ? statement.operands[0].find(kMask) : std::string::npos;
    if (at == std::string::npos) return std::nullopt;
    const std::string_view rest = std::string_view(statement.operands[0]).substr(at + kMask.size());
    const auto mask = static_cast<uint32_t>(number_in(Tokens(rest).next()).value_or(0));
    return mask != 0 ? 32 - __builtin_clz(mask) : 0;
  }

  static bool is_dropped(const Statement& statement) {
    const std::string& word = statement.opcode;
    return word == ".loc" || word == ".file" || word == ".reg" || word == ".shared" ||
           word == ".local" || word == ".extern" || used_bytes_in(statement);
  }

  void declare(const Statement& directive, Scope& scope, bool is_inner) {
    const std::string& word = directive.opcode;
    std::string_view rest = directive.operands[0];
    scope.keeps_braces |= word == ".param";
    if (word == ".callprototype" || word == ".calltargets")
      throw Unsupported("it calls a function through a pointer");
    if (word == ".global" || word == ".const")
      throw Unsupported("it declares a global variable inside a function");
    if (word == ".reg") return declare_registers(rest, scope, is_inner);
    if (word != ".shared" && word != ".local" && word != ".extern") return;
    for (const Variable& each : variables_in(word, rest)) {
      const Symbol symbol{word == ".local" ? Symbol::kLocal : Symbol::kShared,
                          each.bytes,
                          each.alignment,
                          word == ".extern",
                          false,
                          std::string(each.name)};
      const std::string name = fmt::format("igt_variable{}", program_.symbols.size());
      scope.names[std::string(each.name)] = name;
      program_.symbols.emplace(name, symbol);
      (symbol.is_dynamic ? program_.declarations : function_.declarations) +=
          declaration_of(name, symbol);
    }
  }

  void declare_registers(std::string_view rest, Scope& scope, bool is_inner) {
    if (!is_inner) function_.declarations += fmt::format(".reg{};\n", rest);
    for (const Variable& each : variables_in(".reg", rest)) {
      if (each.type.empty() || (is_inner && (each.is_vector || each.count > kMostInnerRegisters)))
        throw Unsupported("it declares registers in a way that igt does not know");
      if (!is_inner) function_.registers.add(each);
      for (uint32_t i = 0; is_inner && i < std::max(each.count, 1U); ++i) {
        scope.names[std::string(each.name) + (each.count > 0 ? std::to_string(i) : "")] =
            function_.registers.make(each.type);
      }
    }
  }

  Function& function_;
  Program& program_;
  std::vector<Scope> scopes_{1};
  size_t renamed_ = 0;
};

void drop_unused_labels(Statements& body) {
  std::unordered_set<std::string> targets;
  for (const Statement& each : body) {
    if (each.name() != "bra" && each.name() != "brx" && each.opcode != ".branchtargets") continue;
    for (const std::string& operand : each.operands)
      for_each_name(operand, [&](std::string_view name) { targets.emplace(name); });
  }
  const auto is_unused = [&](const Statement& each) {
    return each.kind == StatementKind::kLabel && targets.count(each.opcode) == 0;
  };
  body.erase(std::remove_if(body.begin(), body.end(), is_unused), body.end());
}

}  // namespace

void flatten(Statements nested, Function& function, Program& program) {
  Flattener flattener(function, program);
  flattener.gather(nested);
  function.body = flattener.rewrite(std::move(nested));
  drop_unused_labels(function.body);
}

std::string declaration_of(std::string_view name, const Symbol& symbol) {
  return fmt::format("{}{} .align {} .b8 {}[{}];\n", symbol.is_dynamic ? ".extern " : "",
                     symbol.space == Symbol::kLocal ? ".local" : ".shared", symbol.alignment, name,
                     symbol.is_dynamic ? "" : std::to_string(symbol.bytes));
}

}  // namespace igt::ptx
