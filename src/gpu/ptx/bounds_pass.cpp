#include "gpu/ptx/bounds_pass.h"

#include <fmt/core.h>

#include "gpu/ptx/emitter.h"
#include "gpu/ptx/guards.h"

namespace igt::ptx {
namespace {

// The time that ptxas takes for a function grows faster than its tests.
constexpr size_t kMostTestsInFunction = 2000;

// An atomic on 8 or 16 bits reads and swaps the word around them, and so may pass the end of its
// array. It leaves the other bytes as they were.
bool may_widen_atomics(const Program& program) {
  const auto is_on_word = [](const Statement& each) {
    return (each.name() == "atom" || each.name() == "red") && each.has("b32") && each.line != 0;
  };
  return std::any_of(program.functions.begin(), program.functions.end(), [&](const Function& each) {
    return std::any_of(each.body.begin(), each.body.end(), is_on_word);
  });
}

struct PassOptions {
  bool checks_shared, may_widen_atomics;
};

class FunctionPass {
 public:
  FunctionPass(Program& program, Function& function, PassOptions options, Checks& checks)
      : program_(program), function_(function), options_(options), checks_(checks) {}

  void run() {
    std::vector<std::vector<Check>> found = find_checks();
    add_guards(program_, function_, found);
  }

 private:
  // Adding the roots moves the statements, but keeps their order.
  std::vector<std::vector<Check>> find_checks() {
    const Provenance provenance(program_, function_);
    std::vector<std::vector<Check>> of_originals;
    std::vector<std::string> dynamic;
    for (const Statement& statement : function_.body) {
      if (statement.line == 0) continue;
      const MemoryUse use = memory_use_of(statement);
      if (!use.unknown.empty()) checks_.unchecked.insert(use.unknown);
      std::vector<Check>& own = of_originals.emplace_back();
      for (const Access& access : use.accesses) {
        auto check = check_for(statement, access, provenance.origin_of(access.address.base));
        if (!check) continue;
        const bool is_register = function_.registers.bits_of(access.address.base) == 64;
        if (check->test.kind == Test::kDynamic && is_register)
          dynamic.push_back(access.address.base);
        own.push_back(std::move(*check));
      }
    }
    const auto roots = provenance.add_roots(dynamic, function_);
    std::vector<std::vector<Check>> found(function_.body.size());
    for (size_t i = 0, original = 0; i < found.size(); ++i) {
      if (function_.body[i].line != 0) found[i] = std::move(of_originals[original++]);
      for (Check& check : found[i]) {
        const auto root = roots.find(check.access.address.base);
        if (root != roots.end() && check.test.kind == Test::kDynamic) check.root = root->second;
      }
    }
    return found;
  }

  // Nothing where it needs none, or can have none.
  std::optional<Check> check_for(const Statement& statement, const Access& given,
                                 const Origin& origin) {
    if (given.space == Space::kShared && !options_.checks_shared) return std::nullopt;
    if (origin.kind == Origin::kExempt) return std::nullopt;
    const auto read = readable(given, program_, function_);
    const auto kind = read ? kind_of(*read, origin) : std::nullopt;
    if (!kind) {
      checks_.unchecked.insert(read ? "ld.local and st.local through a pointer"
                                    : std::string(statement.name()));
      return std::nullopt;
    }
    Access access = *read;
    if (options_.may_widen_atomics && access.bytes == 4 &&
        (access.is_atomic || statement.name() == "ld"))
      access.bytes = 1;
    const std::string& base = access.address.base;
    Check check{access, {}, {base, base}, {}};
    check.test.kind = *kind;
    if (*kind == Test::kVariable || *kind == Test::kShared || *kind == Test::kLocal) {
      if (is_surely_inside(access, origin)) return std::nullopt;
      check.symbol = origin.symbol;
    }
    if (*kind == Test::kArgument) check.test.origin = checks_.place_of(origin).value_or(0);
    checks_.looks_up |= *kind == Test::kDynamic;
    check.test.site = checks_.add_site(program_, function_, statement, check.symbol);
    if (++tests_ > kMostTestsInFunction)
      throw Unsupported("it has over 2,000 accesses in one function");
    check.test.alignment = static_cast<uint8_t>(access.alignment);
    check.test.writes = access.writes;
    check.test.is_atomic = access.is_atomic;
    check.test.is_generic = access.space == Space::kGeneric;
    return check;
  }

  std::optional<Test::Kind> kind_of(const Access& access, const Origin& origin) const {
    const Symbol* symbol = program_.find_symbol(origin.symbol);
    const auto is_in = [&](Symbol::Space own, Space space) {
      return symbol != nullptr && symbol->space == own &&
             (access.space == space || access.space == Space::kGeneric);
    };
    if (is_in(Symbol::kShared, Space::kShared)) return Test::kShared;
    if (is_in(Symbol::kLocal, Space::kLocal)) return Test::kLocal;
    if (is_in(Symbol::kGlobal, Space::kGlobal) || is_in(Symbol::kConstant, Space::kGlobal))
      return Test::kVariable;
    if (access.space == Space::kShared) return Test::kSharedWindow;
    if (access.space == Space::kLocal) return std::nullopt;
    return checks_.place_of(origin) ? Test::kArgument : Test::kDynamic;
  }

  bool is_surely_inside(const Access& access, const Origin& origin) const {
    const Symbol& symbol = *program_.find_symbol(origin.symbol);
    const int64_t start = origin.offset.value_or(0) + access.address.offset;
    return origin.offset && access.count.empty() && start >= 0 &&
           start + access.bytes <= symbol.bytes && start % access.alignment == 0 &&
           symbol.alignment >= access.alignment;
  }

  Program& program_;
  Function& function_;
  const PassOptions options_;
  size_t tests_ = 0;
  Checks& checks_;
};

// Each function gets the kernel's added parameter, and the sites that it was called from.
void pass_on_to_callees(Program& program, Function& function, Checks& checks) {
  Statements body;
  Emitter code(program, function, body, "passed");
  for (Statement& statement : function.body) {
    if (!calls_own_function(program, statement)) {
      body.push_back(std::move(statement));
      continue;
    }
    const uint32_t site = checks.add_site(program, function, statement);
    const std::string callers = code.integer(false, "mad.lo.u", code.callers_so_far(),
                                             1 << kCallerBits, site < 1 << kCallerBits ? site : 0);
    code.call_with(std::move(statement), {{".b64", code.arguments_address()}, {".b64", callers}});
  }
  function.body = std::move(body);
}

}  // namespace

void add_bounds_checks(Program& program, bool checks_shared, Checks& checks) {
  for (Function& function : program.functions) pass_on_to_callees(program, function, checks);
  const PassOptions options{checks_shared, may_widen_atomics(program)};
  for (Function& function : program.functions)
    FunctionPass(program, function, options, checks).run();
  program.functions[0].added_parameters.push_back(
      fmt::format(".param .align 8 .b8 {}[{}]", kArgumentsParameter,
                  sizeof(CheckArguments) + checks.origins.size() * sizeof(Bounds)));
  // For the address of a parameter, which the called functions read.
  program.version = std::max(program.version, {7, 8});
  if (program.sm < 70) std::tie(program.sm, program.target) = std::pair(70, "sm_70");
  program.declarations += fmt::format(
      ".func (.param .b32 result) igt_is_shared(.param .b64 address) {{\n"
      ".reg .b64 %a; .reg .pred %p; .reg .b32 %r; ld.param.b64 %a, [address];\n"
      "isspacep.{} %p, %a; selp.b32 %r, 1, 0, %p; st.param.b32 [result], %r; ret;\n}}\n",
      program.sm >= 90 ? "shared::cluster" : "shared");
}

}  // namespace igt::ptx
