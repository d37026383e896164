#include "gpu/ptx/bounds_pass.h"

#include <fmt/core.h>

#include "gpu/ptx/guards.h"

namespace igt::ptx {
namespace {

// The time that ptxas takes for a function grows faster than its tests.
constexpr size_t kMostTestsInFunction = 2000;

// An atomic on 8 or 16 bits reads and swaps the word around them, and so may pass the end of its
// array. It leaves the other bytes as they were.
bool may_widen_atomics(const Program& program) {
  const auto is_on_word = [](const Statement& each) {
    return (each.name() == "atom" || each.name() == "red") && each.has("b32");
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
  FunctionPass(Program& program, uint32_t place, PassOptions options, BoundsChecks& checks)
      : program_(program),
        function_(program.functions[place]),
        place_(place),
        options_(options),
        checks_(checks) {}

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
  std::optional<Check> check_for(const Statement& statement, Access access, const Origin& origin) {
    if (access.space == Space::kShared && !options_.checks_shared) return std::nullopt;
    if (origin.kind == Origin::kExempt) return std::nullopt;
    if (function_.registers.type_of(access.count) == ".pred") {
      access.unless = std::exchange(access.count, "");
      access.bytes = access.most_bytes;
    }
    if (options_.may_widen_atomics && access.bytes == 4 &&
        (access.is_atomic || statement.name() == "ld"))
      access.bytes = 1;
    const std::string& base = access.address.base;
    const bool is_readable = (function_.registers.bits_of(base) >= 32 || number_in(base) ||
                              program_.find_symbol(base) != nullptr) &&
                             (access.count.empty() || number_in(access.count) ||
                              function_.registers.bits_of(access.count) == 32);
    const auto kind = kind_of(access, origin);
    if (!kind || !is_readable) {
      checks_.unchecked.insert(is_readable ? "ld.local and st.local through a pointer"
                                           : std::string(statement.name()));
      return std::nullopt;
    }
    Check check{access, {}, {base, base}, {}};
    check.test.kind = *kind;
    if (*kind == Test::kVariable || *kind == Test::kShared || *kind == Test::kLocal) {
      if (is_surely_inside(access, origin)) return std::nullopt;
      check.symbol = origin.symbol;
    }
    if (*kind == Test::kArgument) check.test.origin = place_of(origin.terms);
    checks_.looks_up |= *kind == Test::kDynamic;
    if (checks_.sites.size() >= 1 << kSiteBits) throw Unsupported("it has too many accesses");
    check.test.site = checks_.sites.size();
    checks_.sites.push_back({function_.unit, statement.line, place_});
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
    const bool has_room =
        checks_.origins.size() < kMostOrigins ||
        std::count(checks_.origins.begin(), checks_.origins.end(), origin.terms) > 0;
    return origin.kind == Origin::kArguments && has_room ? Test::kArgument : Test::kDynamic;
  }

  bool is_surely_inside(const Access& access, const Origin& origin) const {
    const Symbol& symbol = *program_.find_symbol(origin.symbol);
    const int64_t start = origin.offset.value_or(0) + access.address.offset;
    return origin.offset && access.count.empty() && start >= 0 &&
           start + access.bytes <= symbol.bytes && start % access.alignment == 0 &&
           symbol.alignment >= access.alignment;
  }

  uint32_t place_of(const std::vector<Term>& terms) {
    auto& origins = checks_.origins;
    const auto place = std::find(origins.begin(), origins.end(), terms) - origins.begin();
    if (static_cast<size_t>(place) == origins.size()) origins.push_back(terms);
    return static_cast<uint32_t>(place);
  }

  Program& program_;
  Function& function_;
  const uint32_t place_;
  const PassOptions options_;
  size_t tests_ = 0;
  BoundsChecks& checks_;
};

// Each function gets the kernel's added parameter, and the sites that it was called from.
void pass_on_to_callees(Program& program, uint32_t place, BoundsChecks& checks) {
  Function& function = program.functions[place];
  Statements body;
  for (Statement& statement : function.body) {
    const size_t callee = statement.name() == "call" ? callee_place(statement) : 0;
    if (statement.name() != "call" || program.externs.count(statement.operands[callee]) != 0) {
      body.push_back(std::move(statement));
      continue;
    }
    if (program.find_function(statement.operands[callee]) == nullptr)
      throw Unsupported("it calls a function through a pointer");
    const size_t site = checks.sites.size() < 1 << kCallerBits ? checks.sites.size() : 0;
    checks.sites.push_back({function.unit, statement.line, place});
    const std::string callers = callers_so_far(function, body);
    const std::string arguments = arguments_address(function, body);
    append(body, fmt::format(
                     "{{ .param .b64 igt_passed_arguments; .param .b64 igt_passed_callers;"
                     "mad.lo.u64 {0}, {1}, {2}, {3}; st.param.b64 [igt_passed_callers], {0};"
                     "st.param.b64 [igt_passed_arguments], {4}; }}",
                     function.registers.make(".b64"), callers, 1 << kCallerBits, site, arguments));
    statement.operands.resize(callee + 2, "()");
    std::string& list = statement.operands.back();
    if (list.size() < 2) throw Unsupported("it has a call that igt cannot read");
    list.insert(list.size() - 1, fmt::format("{}igt_passed_arguments,igt_passed_callers",
                                             list.size() > 2 ? "," : ""));
    body.insert(body.end() - 1, std::move(statement));
  }
  function.body = std::move(body);
}

}  // namespace

BoundsChecks add_bounds_checks(Program& program, bool checks_shared) {
  BoundsChecks checks;
  checks.sites.push_back({});
  const auto count = static_cast<uint32_t>(program.functions.size());
  for (uint32_t place = 0; place < count; ++place) pass_on_to_callees(program, place, checks);
  const PassOptions options{checks_shared, may_widen_atomics(program)};
  for (uint32_t place = 0; place < count; ++place)
    FunctionPass(program, place, options, checks).run();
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
  return checks;
}

}  // namespace igt::ptx
