#include "gpu/ptx/value_uses.h"

#include "base/strings.h"

namespace igt::ptx {

ValueUses::ValueUses(const Statements& body) : body_(body) {
  Names deciding;  // predicates that are used by themselves
  for (const Statement& each : body) {
    if (each.opcode != "and.pred" && each.opcode != "or.pred")
      for_each_input(each, [&](std::string_view input) { deciding.insert(input); });
  }
  for (const Statement& each : body) {
    if (each.line == 0 || each.operands.empty()) continue;
    const std::string_view name = each.name();
    const bool is_copy = (name == "mov" || name == "cvta") && each.operands.size() == 2 &&
                         !contains(each.operands[0], "{") && !contains(each.operands[1], "{");
    const bool computes =
        is_among(name, {"add", "sub", "mul", "mad", "fma", "div", "rem", "min", "max", "setp",
                        "sqrt", "rsqrt", "rcp", "ex2", "lg2", "abs", "neg", "mma"}) ||
        (name == "cvt" && contains(each.opcode, "f"));
    const bool may_drop =
        is_copy || name == "selp" || (name == "setp" && deciding.count(each.operands[0]) == 0);
    const bool masks =
        name == "bfi" || name == "prmt" || (name == "and" && number_in(each.operands.back()));
    if (is_copy) sources_[each.operands[0]].emplace_back(each.operands[1]);
    for_each_input(each, [&](std::string_view input) {
      used_.insert(input);
      if (computes) computed_with_.insert(input);
      if (!may_drop) kept_.insert(input);
      if (!masks) unmasked_.insert(input);
      if (name == "setp") tested_.insert(input);
    });
  }
  add_sources_of(computed_with_);
  add_sources_of(kept_);
  for (auto each = body.rbegin(); each != body.rend(); ++each) {
    if (is_among(each->name(), {"and", "or", "xor", "not", "shr", "bfe", "cvt", "mov"}) &&
        has_result(*each) && tested_.count(each->operands[0]) != 0)
      for_each_input(*each, [&](std::string_view input) { tested_.insert(input); });
  }
  for (size_t i = 0; i < body.size(); ++i) {
    const Statement& each = body[i];
    if ((each.name() == "atom" || each.name() == "red") && each.line != 0 && !each.has("add") &&
        !each.has("inc") && !each.has("dec"))
      last_swaps_[plain_address(each)] = i;
    if (each.name() == "st" && each.line != 0) last_stores_[plain_address(each)] = i;
  }
}

void ValueUses::add_sources_of(Names& names) const {
  for (std::vector<std::string_view> left(names.begin(), names.end()); !left.empty();) {
    const auto found = sources_.find(left.back());
    left.pop_back();
    for (size_t i = 0; found != sources_.end() && i < found->second.size(); ++i) {
      if (names.insert(found->second[i]).second) left.push_back(found->second[i]);
    }
  }
}

bool ValueUses::may_be_dropped(const Statement& load) const {
  bool is_kept = load.name() != "ld";
  for_each_result(load, [&](std::string_view name) { is_kept |= kept_.count(name) != 0; });
  return !is_kept;
}

std::pair<std::string, int64_t> ValueUses::plain_address(const Statement& statement) const {
  constexpr int kMostCopies = 4;
  const MemoryUse use = memory_use_of(statement);
  if (use.accesses.empty()) return {};
  std::string_view base = use.accesses[0].address.base;
  for (int i = 0; i < kMostCopies; ++i) {
    const auto found = sources_.find(base);
    if (found != sources_.end() && found->second.size() == 1) base = found->second[0];
  }
  return {std::string(base), use.accesses[0].address.offset};
}

bool ValueUses::is_result_used(const Statement& statement) const {
  bool is_used = false;
  for_each_result(statement, [&](std::string_view name) { is_used |= used_.count(name) != 0; });
  return is_used;
}

uint32_t ValueUses::needed_bytes(const Statement& statement, const Access& access) const {
  const auto first = [](uint32_t bytes) { return bytes >= 32 ? ~0U : (1U << bytes) - 1; };
  if (access.is_atomic) return statement.has("b32") ? 0 : first(access.bytes);
  if (!is_among(statement.name(), {"ld", "ldu"}) || !has_result(statement)) return 0;
  const std::string& results = statement.operands[0];
  const std::vector<std::string> elements =
      split(starts_with(results, "{") ? results.substr(1, results.size() - 2) : results, ',');
  const uint32_t bytes = access.alignment / std::max<size_t>(elements.size(), 1);
  uint32_t needed = 0;
  for (uint32_t i = 0; i < elements.size() && i * bytes < 32; ++i)
    needed |= computed_with_.count(elements[i]) != 0 ? first(bytes) << i * bytes : 0;
  return needed & first(access.bytes);
}

bool ValueUses::is_for_merging(size_t load) const {
  bool is_masked =
      body_[load].name() == "ld" && is_result_used(body_[load]) && !is_tested(body_[load]);
  for_each_result(body_[load],
                  [&](std::string_view name) { is_masked &= unmasked_.count(name) == 0; });
  const auto store = is_masked ? last_stores_.find(plain_address(body_[load])) : last_stores_.end();
  return store != last_stores_.end() && store->second > load;
}

bool ValueUses::is_tested(const Statement& load) const {
  bool found = false;
  for_each_result(load, [&](std::string_view name) { found |= tested_.count(name) != 0; });
  return found;
}

bool ValueUses::is_guess(size_t load) const {
  if (body_[load].name() != "ld") return false;
  const auto swap = last_swaps_.find(plain_address(body_[load]));
  return swap != last_swaps_.end() && swap->second > load;
}

}  // namespace igt::ptx
