// The analysis does not follow the flow of control: a register has one value for all its
// definitions. Where it is in doubt the origin is dynamic, which costs a look-up and is never
// wrong.
#include "gpu/ptx/provenance.h"

#include <fmt/core.h>

#include <deque>
#include <numeric>

#include "base/strings.h"

namespace igt::ptx {
namespace {

constexpr size_t kMostParts = 4;

std::vector<std::string> results_of(const Statement& statement) {
  std::vector<std::string> names;
  for_each_result(statement, [&](std::string_view name) { names.emplace_back(name); });
  return names;
}

std::vector<bool> loops_in(const Statements& body) {
  std::unordered_map<std::string_view, size_t> labels;
  std::vector<int> changes(body.size() + 1);
  for (size_t i = 0; i < body.size(); ++i) {
    if (body[i].kind == StatementKind::kLabel) labels[body[i].opcode] = i;
    if (body[i].name() == "brx") return std::vector<bool>(body.size(), true);
    if (body[i].name() != "bra" || body[i].operands.empty()) continue;
    if (const auto start = labels.find(body[i].operands[0]); start != labels.end()) {
      ++changes[start->second];
      --changes[i + 1];
    }
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return {changes.begin(), changes.end()};
}

}  // namespace

Provenance::Provenance(const Program& program, const Function& function)
    : program_(program), function_(function), is_in_loop_(loops_in(function.body)) {
  const Statements& body = function.body;
  std::unordered_map<std::string, std::vector<size_t>> users;
  std::deque<size_t> waiting;
  std::vector<bool> is_waiting(body.size());
  for (size_t i = 0, block = 0; i < body.size(); ++i) {
    block += body[i].kind == StatementKind::kLabel || is_branch(body[i]) ? 1 : 0;
    blocks_.push_back(block);
    if (body[i].name() == "cvta" && body[i].has("to") && body[i].operands.size() == 2)
      used_as_pointers_.insert(body[i].operands.back());
    for (const Access& access : memory_use_of(body[i]).accesses)
      used_as_pointers_.insert(access.address.base);
    if (!has_result(body[i])) continue;
    for (const std::string& name : results_of(body[i])) definitions_[name].push_back(i);
    for_each_input(body[i], [&](std::string_view name) { users[std::string(name)].push_back(i); });
    waiting.push_back(i);
    is_waiting[i] = true;
  }
  for (const Variable& each : function.source->variables) {
    if (each.space == ".reg") values_[std::string(each.name)].kind = Value::kDynamic;
  }
  for (; !waiting.empty(); waiting.pop_front()) {
    const Statement& statement = body[waiting.front()];
    is_waiting[waiting.front()] = false;
    const std::vector<std::string> results = results_of(statement);
    for (size_t lane = 0; lane < results.size(); ++lane) {
      const Value value = step_of(statement, lane).value;
      if (!join(values_[results[lane]], value)) continue;
      for (const size_t user : users[results[lane]]) {
        if (!is_waiting[user]) waiting.push_back(user);
        is_waiting[user] = true;
      }
    }
  }
}

Provenance::Value Provenance::sum_of(std::vector<Part> parts) {
  const auto key = [](const Part& part) {
    return std::tie(part.symbol, part.parameter, part.offset);
  };
  std::sort(parts.begin(), parts.end(), [&](auto& a, auto& b) { return key(a) < key(b); });
  Value sum{Value::kSum};
  for (const Part& part : parts) {
    if (sum.parts.empty() || key(sum.parts.back()) != key(part)) {
      sum.parts.push_back(part);
      continue;
    }
    sum.parts.back().is_pointer |= part.is_pointer;
    if ((sum.parts.back().times += part.times) == 0) sum.parts.pop_back();
  }
  int pointers = 0;
  for (const Part& part : sum.parts) {
    pointers += part.is_pointer ? std::abs(part.times) : 0;
    sum.is_difference |= part.is_pointer && part.times < 0;
  }
  sum.is_difference |= pointers > 1;
  sum.is_pointer = pointers > 0 && !sum.is_difference;
  const auto is_often = [](const Part& part) { return std::abs(part.times) > 16; };
  if (sum.parts.empty()) return {Value::kNumber};
  if (sum.parts.size() > kMostParts || std::any_of(sum.parts.begin(), sum.parts.end(), is_often))
    return {Value::kDynamic, sum.is_pointer, sum.is_difference};
  return sum;
}

// Returns whether `known` has changed.
bool Provenance::join(Value& known, const Value& other) {
  const auto is_same = [](const Part& a, const Part& b) {
    return std::tie(a.symbol, a.parameter, a.offset, a.times) ==
           std::tie(b.symbol, b.parameter, b.offset, b.times);
  };
  // Null may stand in for a pointer, but 0 for no sum of several.
  const auto absorbs = [](const Value& sum, const Value& constant) {
    return constant.kind == Value::kConstant && sum.parts.size() == 1 && sum.parts[0].times == 1;
  };
  if (other.kind == Value::kUnset) return false;
  Value both{std::max(known.kind, other.kind), known.is_pointer || other.is_pointer,
             known.is_difference || other.is_difference};
  if (known.kind == Value::kUnset) {
    both = other;
  } else if (absorbs(other, known)) {
    both.parts = other.parts;
  } else if (absorbs(known, other) || std::equal(known.parts.begin(), known.parts.end(),
                                                 other.parts.begin(), other.parts.end(), is_same)) {
    both.parts = known.parts;
    if (known.offset == other.offset) both.offset = known.offset;
  } else {
    both.kind = Value::kDynamic;
  }
  both.is_drivers = known.is_drivers || other.is_drivers;
  const auto key = [](const Value& value) {
    return std::tie(value.kind, value.is_pointer, value.is_difference, value.offset,
                    value.is_drivers);
  };
  const bool has_changed = key(both) != key(known);
  known = std::move(both);
  return has_changed;
}

Provenance::Step Provenance::added(const Value& left, const Value& right, int sign) {
  const bool is_known = left.kind != Value::kDynamic && right.kind != Value::kDynamic;
  const auto carries = [&](const Value& pointer, const Value& other) {
    return other.is_plain() || (!is_known && pointer.is_pointer && !pointer.is_difference &&
                                !other.is_pointer && !other.is_difference);
  };
  Step step{left, 1};
  if (carries(left, right)) {
    step.value.kind = std::max(left.kind, Value::kNumber);
  } else if (carries(right, left) && sign > 0) {
    step = {right, 2};
  } else if (is_known) {
    std::vector<Part> parts = left.parts;
    for (const Part& part : right.parts) parts.emplace_back(part).times *= sign;
    step = {sum_of(parts), 0};
  } else {
    const bool subtracts_pointer = sign < 0 && right.is_pointer;
    const bool is_pointer = !subtracts_pointer && (left.is_pointer || right.is_pointer);
    step = {{Value::kDynamic, is_pointer,
             subtracts_pointer || (!is_pointer && (left.is_difference || right.is_difference))}};
  }
  step.value.offset.reset();
  return step;
}

Provenance::Value Provenance::value_of(const std::string& operand) const {
  if (const auto known = values_.find(operand); known != values_.end()) return known->second;
  if (definitions_.count(operand) != 0) return {};
  if (number_in(operand)) return {Value::kConstant};
  const auto address = address_in("[" + operand + "]");
  if (!address) return {Value::kNumber};
  const auto& parameters = function_.source->variables;
  if (program_.find_symbol(address->base) == nullptr &&
      std::none_of(parameters.begin(), parameters.end(),
                   [&](const Variable& each) { return each.name == address->base; }))
    return {Value::kNumber};
  return {Value::kSum, true, false, {{address->base, 0, 0, 1, true}}, address->offset};
}

// What a kernel's load from its parameters gives.
Provenance::Value Provenance::parameter_word(const Statement& load, size_t lane) const {
  const auto address = address_in(load.operands[1]);
  const Value base = address ? value_of(address->base) : Value{Value::kNumber};
  if (base.kind == Value::kUnset) return {};
  const auto& parameters = function_.source->variables;
  for (uint32_t i = 0; address && base.offset && i < parameters.size(); ++i) {
    const int64_t offset = *base.offset + address->offset + 8 * static_cast<int64_t>(lane);
    if (parameters[i].name == base.parts[0].symbol && offset >= 0 &&
        offset + 8 <= parameters[i].bytes)
      return sum_of({{"", i, static_cast<uint32_t>(offset), 1, parameters[i].is_pointer}});
  }
  return {Value::kDynamic};
}

Provenance::Value Provenance::loaded(const Statement& load, size_t lane) const {
  if (bits_of_type(load.last_modifier()) != 64) return {Value::kNumber};
  const bool is_argument = load.name() == "ld" && load.has("param") && function_.is_kernel() &&
                           load.operands.size() == 2 && !contains(load.operands[0], "_,");
  Value value = is_argument ? parameter_word(load, lane) : Value{Value::kDynamic};
  if (value.kind == Value::kUnset || used_as_pointers_.count(results_of(load).at(lane)) == 0)
    return value;
  value.is_pointer = true;
  if (!value.parts.empty()) value.parts[0].is_pointer = true;
  return value;
}

Provenance::Step Provenance::step_of(const Statement& statement, size_t lane) const {
  if (!is_pure(statement) || statement.name() == "ld") return {loaded(statement, lane)};
  Step step = computed(statement);
  for_each_input(statement, [&](std::string_view name) {
    const auto known = values_.find(std::string(name));
    step.value.is_drivers |=
        starts_with(name, "%envreg") || (known != values_.end() && known->second.is_drivers);
  });
  return step;
}

Provenance::Step Provenance::computed(const Statement& statement) const {
  const std::string_view name = statement.name();
  bool has_unset = false, has_difference = false;
  for (size_t i = 1; i < statement.operands.size(); ++i) {
    const Value value = value_of(statement.operands[i]);
    has_unset |= value.kind == Value::kUnset;
    has_difference |= value.is_difference;
  }
  if (has_unset) return {};
  const bool is_scalar = statement.operands.size() > 1 && !starts_with(statement.operands[0], "{");
  if (Step step = is_scalar ? arithmetic(statement) : Step(); step.value.kind != Value::kUnset) {
    // Only an address in shared or local memory fits in 32 bits.
    const auto is_symbol = [](const Part& part) { return !part.symbol.empty(); };
    if (function_.registers.bits_of(statement.operands[0]) == 64 || step.value.is_plain() ||
        std::any_of(step.value.parts.begin(), step.value.parts.end(), is_symbol))
      return step;
    has_difference |= step.value.is_difference;
    if (step.value.is_pointer && name != "cvt") return {{Value::kDynamic, true, has_difference}};
  }
  return {{has_difference && name != "setp" ? Value::kDynamic : Value::kNumber, false,
           has_difference && name != "setp"}};
}

// Unset where the result is no pointer, whatever the operands are.
Provenance::Step Provenance::arithmetic(const Statement& statement) const {
  const std::string_view name = statement.name();
  const std::vector<std::string>& operands = statement.operands;
  const Value first = value_of(operands[1]);
  if (name == "mov" || name == "cvta" || name == "cvt") {
    if (name == "cvt" && (contains(statement.opcode, "f") || contains(statement.opcode, "16") ||
                          contains(statement.opcode, "8")))
      return {};
    Step step{first, 1};
    if (name != "cvta" || !statement.has("to") || first.is_plain() || first.is_difference)
      return step;
    if (first.parts.size() == 1) step.value.parts[0].is_pointer = true;
    step.value.is_pointer = true;
    return step;
  }
  if (name == "neg" || name == "not") return added({Value::kNumber}, first, -1);
  if (operands.size() < 3) return {};
  const Value second = value_of(operands[2]);
  const auto constant = number_in(operands[2]);
  if (name == "add" || name == "sub") {
    Step step = added(first, second, name == "add" ? 1 : -1);
    if (first.offset && constant && *constant < INT32_MAX && *constant > INT32_MIN)
      step.value.offset = *first.offset + (name == "add" ? *constant : -*constant);
    return step;
  }
  if (name == "selp") {
    Step step{first};
    join(step.value, second);
    return step;
  }
  if (name == "mad" && operands.size() == 4 && !first.is_difference && !second.is_difference)
    return {added(value_of(operands[3]), {Value::kNumber}, 1).value, 3};
  // These align an address, or swizzle its low bits.
  const bool is_narrow = bits_of_type(statement.last_modifier()) == 32;
  if (name == "and" && constant && (is_narrow ? static_cast<int32_t>(*constant) : *constant) < 0)
    return added(first, second, 1);
  if ((name == "or" || name == "xor") && first.is_plain() != second.is_plain() &&
      (name == "or" || is_narrow))
    return added(first, second, 1);
  return {};
}

Origin Provenance::origin_of(const std::string& operand) const {
  const Value value = value_of(operand);
  if (value.is_drivers) return {Origin::kExempt};
  Origin origin;
  int symbols = 0;
  for (const Part& part : value.parts) {
    if (part.symbol.empty()) origin.terms.push_back({part.parameter, part.offset, part.times});
    if (part.symbol.empty()) continue;
    symbols += part.times == 1 && !value.is_difference ? 1 : 2;
    origin.symbol = part.symbol;
  }
  if (value.kind != Value::kSum || symbols > 1) return {};
  if (symbols == 0) return {Origin::kArguments, origin.terms};
  return {program_.find_symbol(origin.symbol) != nullptr ? Origin::kSymbol : Origin::kExempt,
          {},
          origin.symbol,
          value.offset};
}

// The source is defined once, and cannot be defined again while the result of that definition is in
// use.
bool Provenance::keeps_root_of_source(size_t definition, const std::string& source) const {
  const auto its = definitions_.find(source);
  return its != definitions_.end() && its->second.size() == 1 && its->second[0] < definition &&
         function_.body[definition].guard.empty() &&
         (!is_in_loop_[its->second[0]] || blocks_[its->second[0]] == blocks_[definition]);
}

// A dynamic register whose root that operand has, or else the address of a parameter, or nothing.
std::string Provenance::root_source(const Statement& definition, size_t operand) const {
  if (operand == 0) return "";
  const std::string& name = definition.operands[operand];
  const Value value = value_of(name);
  if (value.kind == Value::kDynamic) return function_.registers.bits_of(name) == 64 ? name : "";
  for (const Part& part : value.parts) {
    if (part.symbol.empty() && part.times == 1 && !value.is_difference &&
        (part.is_pointer || value.parts.size() == 1)) {
      return fmt::format("[{}+{}]", function_.source->variables[part.parameter].name, part.offset);
    }
  }
  return "";
}

std::unordered_map<std::string, Provenance::Root> Provenance::add_roots(
    const std::vector<std::string>& wanted, Function& function) const {
  const Statements& body = function_.body;
  std::unordered_map<std::string, Root> roots;
  std::deque<std::string> shadowed;
  const auto source_at = [&](size_t definition) {
    return root_source(body[definition], step_of(body[definition], 0).carrier);
  };
  const auto root_of = [&](const std::string& start) {
    std::vector<std::string> chain{start};
    for (;;) {
      const std::string& name = chain.back();
      if (roots.count(name) != 0) break;
      const auto its = definitions_.find(name);
      const bool is_single = its != definitions_.end() && its->second.size() == 1;
      const std::string source = is_single ? source_at(its->second[0]) : "";
      if (is_single && keeps_root_of_source(its->second[0], source)) {
        chain.push_back(source);
      } else if (its == definitions_.end() ||
                 (is_single && source.empty() && body[its->second[0]].name() != "selp")) {
        roots[name] = {name, name};
      } else {
        roots[name] = {function.registers.make(".b64"), source.empty() ? name : source};
        shadowed.push_back(name);
      }
    }
    const Root root = roots[chain.back()];
    for (const std::string& name : chain) roots[name] = root;
    return root;
  };
  for (const std::string& name : wanted) root_of(name);

  std::vector<Statements> added(body.size() + 1);  // before each statement
  for (; !shadowed.empty(); shadowed.pop_front()) {
    const std::string& name = shadowed.front();
    const std::string shadow = roots[name].name;
    append(added[0], fmt::format("mov.b64 {}, 0;", shadow));
    for (const size_t at : definitions_.at(name)) {
      const Statement& definition = body[at];
      Statements& after = added[at + 1];
      const auto root_from = [&](const std::string& source) {
        if (!starts_with(source, "[")) return source.empty() ? name : root_of(source).name;
        const std::string loaded = function.registers.make(".b64");
        append(after, fmt::format("ld.param.b64 {}, {};", loaded, source));
        return loaded;
      };
      if (definition.name() == "selp" && definition.operands.size() == 4) {
        const std::string first = root_from(root_source(definition, 1));
        const std::string second = root_from(root_source(definition, 2));
        append(after, fmt::format("selp.b64 {}, {}, {}, {};", shadow, first, second,
                                  definition.operands[3]));
      } else {
        append(after, fmt::format("mov.b64 {}, {};", shadow, root_from(source_at(at))));
      }
      after.back().guard = definition.guard;
    }
  }
  Statements merged = std::move(added[0]);
  for (size_t i = 0; i < body.size(); ++i) {
    merged.push_back(std::move(function.body[i]));
    std::move(added[i + 1].begin(), added[i + 1].end(), std::back_inserter(merged));
  }
  function.body = std::move(merged);
  return roots;
}

}  // namespace igt::ptx
