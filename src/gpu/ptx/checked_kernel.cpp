#include "gpu/ptx/checked_kernel.h"

#include <fmt/core.h>

#include "base/storing.h"
#include "gpu/ptx/check_layout.h"
#include "gpu/ptx/passes.h"

namespace igt::ptx {
namespace {

void describe(const Program& program, CheckedKernel& kernel) {
  for (const Function& function : program.functions) {
    for (const Statement& each : function.body) {
      const std::string_view name = each.name();
      if (name == "trap") {
        kernel.traps.push_back(
            {function.unit, each.line, static_cast<uint32_t>(kernel.functions.size())});
      }
      if (name == "alloca") throw Unsupported("it allocates on its stack");
      kernel.sets_registers |= name == "setmaxnreg";
      const bool sees_others = each.has("volatile") || each.has("acquire") || each.has("relaxed") ||
                               each.has("cv") || each.has("cg");
      kernel.may_wait |= !each.has("shared") && (name == "atom" || (name == "ld" && sees_others));
    }
    kernel.functions.emplace_back(function.source->name);
  }
  for (const auto& [name, symbol] : program.symbols) {
    if (symbol.is_dynamic)
      kernel.dynamic_shared_alignment =
          std::max({kernel.dynamic_shared_alignment, symbol.alignment, 16U});
  }
  for (const auto& [name, declaration] : program.externs)
    kernel.uses_heap |= name != "vprintf" && name != "__assertfail";
}

// The checks make each frame larger, and a stack whose depth the driver cannot tell would overflow.
void refuse_recursion(const Program& program) {
  std::map<const Function*, std::vector<const Function*>> callees;
  std::map<const Function*, size_t> callers;
  for (const Function& function : program.functions) {
    for (const Statement& each : function.body) {
      const Function* callee = each.name() == "call"
                                   ? program.find_function(each.operands[callee_place(each)])
                                   : nullptr;
      if (callee != nullptr) ++callers[callees[&function].emplace_back(callee)];
    }
  }
  std::vector<const Function*> ordered{program.functions.data()};
  for (size_t i = 0; i < ordered.size(); ++i) {
    for (const Function* callee : callees[ordered[i]]) {
      if (--callers[callee] == 0) ordered.push_back(callee);
    }
  }
  if (ordered.size() != program.functions.size()) throw Unsupported("it is recursive");
}

std::string functions_of(std::string_view module) {
  std::string text;
  Reader reader(module);
  while (const auto each = reader.next()) {
    if (each->kind == Declaration::kFunction && !each->is_extern)
      text.append(each->text.substr(static_cast<size_t>(each->word.data() - each->text.data()))) +=
          '\n';
  }
  return text;
}

// Only from PTX 8.1 on may a kernel have over 4 KiB of them.
bool has_many_parameters(const Function& kernel, const BoundsChecks& checks) {
  uint64_t bytes = sizeof(CheckArguments) + checks.origins.size() * sizeof(Bounds) + 8;
  for (const Variable& each : kernel.source->variables)
    bytes += uint64_t{each.bytes} + each.alignment;
  return bytes > 4096;
}

template <class Kernel, class Visit>
void for_each_field(Kernel& kernel, Visit& visit) {
  visit(kernel.origins, kernel.sites, kernel.unchecked, kernel.looks_up, kernel.functions,
        kernel.variables, kernel.traps, kernel.dynamic_shared_alignment, kernel.may_wait,
        kernel.sets_registers, kernel.uses_heap, kernel.needs_standard_calls, kernel.version,
        kernel.ptx);
}

}  // namespace

std::string CheckedKernel::ptx_for(uint32_t registers, Version newest) const {
  const auto [major, minor] = std::min(version, newest);
  std::string text = fmt::format(".version {}.{}", major, minor) + ptx;
  if (needs_standard_calls)
    text += ".visible .global .u64 igt_addresses[2] = {igt_judge, igt_find_bounds};\n";
  return text.replace(text.rfind(kRegistersMark), kRegistersMark.size(),
                      fmt::format(".maxnreg {}", registers));
}

std::optional<CheckedKernel> check_kernel(const std::vector<Unit>& units, std::string_view kernel,
                                          const CheckOptions& options) {
  std::optional<Program> program = link_kernel(units, kernel);
  if (!program) return std::nullopt;
  refuse_recursion(*program);
  CheckedKernel checked;
  describe(*program, checked);
  if (!options.may_fuse || units[program->functions[0].unit].is_for_debugging)
    forbid_fusing(*program);
  static_cast<BoundsChecks&>(checked) = add_bounds_checks(*program, options.checks_shared);
  checked.variables = borrow_variables(*program);
  unlimit_registers(*program);
  if (has_many_parameters(program->functions[0], checked))
    program->version = std::max(program->version, {8, 1});
  checked.ptx = print(*program, functions_of(options.runtime));
  checked.ptx.erase(0, checked.ptx.find('\n'));
  checked.version = program->version;
  return checked;
}

std::string stored(const CheckedKernel& kernel) {
  Storing storing;
  for_each_field(kernel, storing);
  return std::move(storing.bytes);
}

CheckedKernel restored(std::string_view bytes) {
  CheckedKernel kernel;
  Restoring restoring{ByteReader(bytes)};
  for_each_field(kernel, restoring);
  return kernel;
}

}  // namespace igt::ptx
