#include "gpu/ptx/program.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "gpu/ptx/scopes.h"

namespace igt::ptx {
namespace {

// Past it, compiling the checks takes minutes.
constexpr size_t kMostKernelBytes = 16 << 20;

bool is_definition(const Declaration& declaration) {
  return declaration.kind == Declaration::kVariables
             ? !declaration.is_extern || declaration.word == ".shared"
             : !declaration.body.empty();
}

// A compiler's own constant. Several modules may use its name, and a copy is as good.
bool is_literal(const Declaration& declaration, std::string_view name) {
  return contains(declaration.rest, "=") && !contains(declaration.rest, "generic") &&
         (starts_with(name, "$str") || starts_with(name, "__unnamed_") ||
          starts_with(name, "_$_str") || starts_with(name, "__cudart_"));
}

class Linker {
 public:
  explicit Linker(const std::vector<Unit>& units) : units_(units) {}

  Program link(uint32_t unit, const Declaration& kernel) {
    add_function(unit, kernel, std::string(kernel.name));
    // NOLINTNEXTLINE(modernize-loop-convert): reading one adds those that it calls.
    for (size_t i = 0; i < program_.functions.size(); ++i) {
      Function function = std::move(program_.functions[i]);
      read(function);
      program_.functions[i] = std::move(function);
    }
    // In the order of their modules, which decides where each lies.
    for (const auto& [place, text] : variables_) program_.declarations += text;
    return std::move(program_);
  }

 private:
  void add_function(uint32_t unit, const Declaration& source, std::string name) {
    if ((bytes_ += source.body.size()) > kMostKernelBytes)
      throw Unsupported("it has over 16 MiB of PTX");
    Function& function = program_.functions.emplace_back();
    function.name = std::move(name);
    function.unit = unit;
    function.source = &source;
    function.directives = source.directives;
    const std::string_view version = units_[unit].version, target = units_[unit].target;
    const size_t dot = std::min(version.find('.'), version.size() - 1);
    program_.version = std::max(program_.version, {number_in(version.substr(0, dot)).value_or(0),
                                                   number_in(version.substr(dot + 1)).value_or(0)});
    const std::string_view digits = target.substr(0, target.find_last_of("0123456789") + 1);
    const auto sm =
        static_cast<uint32_t>(number_in(digits.substr(digits.find('_') + 1)).value_or(0));
    if (std::pair(sm, target.size()) > std::pair(program_.sm, program_.target.size()))
      std::tie(program_.sm, program_.target) = std::tie(sm, target);
  }

  void read(Function& function) {
    const Declaration& source = *function.source;
    for (const Variable& each : source.variables) {
      if (each.space == ".reg") function.registers.add(each);
    }
    flatten(statements_in(source.body, units_[function.unit].line_of(source)), function, program_);
    for (Statement& statement : function.body) {
      const size_t callee = statement.name() == "call" ? callee_place(statement) : SIZE_MAX;
      for (size_t i = 0; statement.is_instruction() && i < statement.operands.size(); ++i) {
        rename(statement.operands[i], [&](std::string_view name) {
          return is_own(function, name) ? nullptr : resolve(function.unit, name, i == callee);
        });
      }
    }
  }

  static bool is_own(const Function& function, std::string_view name) {
    const auto& parameters = function.source->variables;
    return name[0] == '%' || !function.registers.type_of(name).empty() ||
           std::any_of(parameters.begin(), parameters.end(),
                       [&](const Variable& each) { return each.name == name; });
  }

  const std::string* resolve(uint32_t unit, std::string_view name, bool is_called) {
    const Declaration* found = units_[unit].find(name);
    if (found == nullptr) return nullptr;
    for (uint32_t other = 0; other < units_.size() && !is_definition(*found); ++other) {
      const Declaration* theirs = units_[other].find(name);
      if (theirs != nullptr && theirs->is_visible && is_definition(*theirs))
        std::tie(found, unit) = std::tie(theirs, other);
    }
    if (found->kind != Declaration::kVariables && !is_called)
      throw Unsupported("it takes the address of a function, or launches kernels");
    const auto [known, is_new] =
        names_.try_emplace({found->is_visible ? 0 : unit + 1, std::string(name)}, name);
    if (is_new) add(unit, *found, known->second);
    return &known->second;
  }

  // It may change the name.
  void add(uint32_t unit, const Declaration& found, std::string& name) {
    if (found.kind == Declaration::kVariables) return add_variable(unit, found, name);
    if (!found.body.empty()) {
      name = fmt::format("igt_function{}", program_.functions.size());
      return add_function(unit, found, name);
    }
    if (name != "vprintf" && name != "__assertfail" && name != "malloc" && name != "free" &&
        !contains(name, "aligned_malloc"))
      throw Unsupported("it calls " + name + ", which has no PTX");
    program_.externs[name] = found.text;
  }

  void add_variable(uint32_t unit, const Declaration& found, std::string& name) {
    const Variable& variable = *std::find_if(found.variables.begin(), found.variables.end(),
                                             [&](const auto& each) { return each.name == name; });
    if (variable.space == ".local" || ends_with(variable.type, "ref"))
      throw Unsupported("it uses a texture reference, or a local variable of its module");
    Symbol symbol{variable.space == ".shared"  ? Symbol::kShared
                  : variable.space == ".const" ? Symbol::kConstant
                                               : Symbol::kGlobal,
                  variable.bytes, variable.alignment};
    symbol.own_name = name;
    symbol.is_dynamic = symbol.space == Symbol::kShared && found.is_extern;
    symbol.is_borrowed = symbol.space != Symbol::kShared && !is_literal(found, name);
    if (symbol.is_borrowed && program_.symbols.count(name) != 0)
      throw Unsupported("it uses two variables that are both named " + name);
    if (symbol.is_borrowed && (variable.is_unsized || variable.bytes == UINT32_MAX))
      throw Unsupported("it uses the variable " + name + ", whose size igt cannot tell");
    if (!symbol.is_borrowed) {
      name = fmt::format("igt_variable{}", program_.symbols.size());
      std::string& text = variables_[{unit, variable.name.data()}];
      if (symbol.space == Symbol::kShared) {
        text = declaration_of(name, symbol);
      } else {
        text = fmt::format(".global{};\n", found.rest);
        rename(text,
               [&](std::string_view word) { return word == variable.name ? &name : nullptr; });
      }
    }
    program_.symbols.emplace(name, symbol);
  }

  const std::vector<Unit>& units_;
  Program program_;
  size_t bytes_ = 0;
  std::map<std::pair<uint32_t, std::string>, std::string> names_;  // by the unit that hides it
  std::map<std::pair<uint32_t, const char*>, std::string> variables_;
};

std::string heading_of(const Function& function) {
  std::vector<std::string> parameters = function.added_parameters;
  if (!function.source->variables.empty())
    parameters.emplace(parameters.begin(), function.source->parameters);
  return fmt::format("{}{} {}({})\n{}\n", function.is_kernel() ? ".visible .entry" : ".func",
                     function.source->rest, function.name, join(parameters, ",\n"),
                     function.directives);
}

}  // namespace

Unit::Unit(std::string_view text) {
  Reader reader(text);
  const char* counted_to = text.data();
  uint32_t line = 1;
  while (auto found = reader.next()) {
    if (found->word == ".version") version = found->rest;
    if (found->word == ".target") {
      target = Tokens(found->rest).next();
      is_for_debugging = contains(found->rest, "debug");
    }
    if (found->kind == Declaration::kOther) continue;
    const auto index = [&](std::string_view name) {
      const auto [known, is_new] = places_.try_emplace(name, declarations_.size());
      if (!is_new && is_definition(*found)) known->second = declarations_.size();
    };
    if (found->kind != Declaration::kVariables) index(found->name);
    for (size_t i = 0; found->kind == Declaration::kVariables && i < found->variables.size(); ++i)
      index(found->variables[i].name);
    if (const char* body = found->body.data())
      line += std::count(std::exchange(counted_to, body), body, '\n');
    body_lines_.push_back(line);
    declarations_.push_back(std::move(*found));
  }
  if (version.empty() || target.empty()) throw DamageError(text, "the PTX names no target");
}

const Declaration* Unit::find(std::string_view name) const {
  const auto found = places_.find(name);
  return found != places_.end() ? &declarations_[found->second] : nullptr;
}

uint32_t Unit::line_of(const Declaration& function) const {
  return body_lines_.at(static_cast<size_t>(&function - declarations_.data()));
}

const Symbol* Program::find_symbol(std::string_view name) const {
  const auto found = symbols.find(name);
  return found != symbols.end() ? &found->second : nullptr;
}

const Function* Program::find_function(std::string_view name) const {
  const auto found = std::find_if(functions.begin(), functions.end(),
                                  [&](const Function& each) { return each.name == name; });
  return found != functions.end() ? &*found : nullptr;
}

size_t callee_place(const Statement& call) {
  const size_t place = !call.operands.empty() && starts_with(call.operands[0], "(") ? 1 : 0;
  if (place >= call.operands.size()) throw Unsupported("it has a call of nothing");
  return place;
}

std::vector<size_t> callers_first(const Program& program) {
  const size_t count = program.functions.size();
  std::vector<std::vector<size_t>> callees(count);
  std::vector<size_t> callers(count), ordered{0};
  for (size_t i = 0; i < count; ++i) {
    for (const Statement& each : program.functions[i].body) {
      const Function* callee = each.name() == "call"
                                   ? program.find_function(each.operands[callee_place(each)])
                                   : nullptr;
      if (callee != nullptr) ++callers[callees[i].emplace_back(callee - program.functions.data())];
    }
  }
  for (size_t i = 0; i < ordered.size() && callers[0] == 0; ++i) {
    for (const size_t callee : callees[ordered[i]]) {
      if (--callers[callee] == 0) ordered.push_back(callee);
    }
  }
  if (ordered.size() != count || callers[0] != 0) throw Unsupported("it is recursive");
  return ordered;
}

std::optional<Program> link_kernel(const std::vector<Unit>& units, std::string_view kernel) {
  for (uint32_t unit = 0; unit < units.size(); ++unit) {
    const Declaration* found = units[unit].find(kernel);
    if (found != nullptr && found->kind == Declaration::kKernel && !found->body.empty())
      return Linker(units).link(unit, *found);
  }
  return std::nullopt;
}

std::string print(const Program& program, std::string_view library) {
  std::string text =
      fmt::format(".version {}.{}\n.target {}\n.address_size 64\n{}{}", program.version.first,
                  program.version.second, program.target, program.declarations, library);
  for (const auto& [name, declaration] : program.externs) text += declaration + "\n";
  for (const Function& each : program.functions) {
    if (!each.is_kernel()) text += heading_of(each) + ";\n";
  }
  for (auto each = program.functions.rbegin(); each != program.functions.rend(); ++each) {
    text += heading_of(*each) + "{\n" + each->declarations + each->registers.declarations();
    for (const Statement& statement : each->body) print(statement, text);
    text += "}\n";
  }
  return text;
}

}  // namespace igt::ptx
