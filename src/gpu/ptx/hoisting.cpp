#include "gpu/ptx/hoisting.h"

#include <set>

namespace igt::ptx {

Hoisting::Hoisting(const Statements& body, const Region& region, Registers& registers,
                   Statements& out)
    : body_(body), registers_(registers), out_(out) {
  for (size_t i = region.begin; i < region.end; ++i)
    for_each_result(body[i], [&](std::string_view name) { definitions_[name].push_back(i); });
}

std::optional<size_t> Hoisting::definition_before(size_t statement, std::string_view name) const {
  const auto all = definitions_.find(name);
  if (all == definitions_.end()) return std::nullopt;
  const auto later = std::lower_bound(all->second.begin(), all->second.end(), statement);
  return later != all->second.begin() ? std::optional(later[-1]) : std::nullopt;
}

void Hoisting::hoist(size_t definition) {
  std::set<size_t> needed;
  for (std::vector<size_t> left{definition}; !left.empty();) {
    const size_t next = left.back();
    left.pop_back();
    if (copies_.count(next) != 0 || !needed.insert(next).second) continue;
    for_each_input(body_[next], [&](std::string_view name) {
      if (const auto source = definition_before(next, name)) left.push_back(*source);
    });
  }
  for (const size_t place : needed) {
    Statement copy = body_[place];
    copy.line = 0;
    for (size_t i = 1; i < copy.operands.size(); ++i) {
      rename(copy.operands[i], [&](std::string_view name) {
        const auto source = definition_before(place, name);
        return source ? &copies_[*source][std::string(name)] : nullptr;
      });
    }
    auto& results = copies_[place];
    rename(copy.operands[0], [&](std::string_view name) {
      const std::string type(registers_.type_of(name));
      return type.empty() ? nullptr : &(results[std::string(name)] = registers_.make(type));
    });
    out_.push_back(std::move(copy));
  }
}

Address Hoisting::value_before(size_t statement, const std::string& operand, bool may_fold) {
  Address value{operand};
  for (;;) {
    const auto place = definition_before(statement, value.base);
    if (!place) return value;
    const Statement& definition = body_[*place];
    const std::vector<std::string>& operands = definition.operands;
    const uint32_t bits = registers_.bits_of(value.base);
    const bool has_like_source = operands.size() > 1 && operands[0] == value.base && bits != 0 &&
                                 registers_.bits_of(operands[1]) == bits;
    const bool is_sum = may_fold && definition.name() == "add" && operands.size() == 3;
    const int64_t added = is_sum ? number_in(operands[2]).value_or(INT64_MAX) : INT64_MAX;
    const bool adds_little = added > -(1 << 30) && added < 1 << 30;
    if (!has_like_source ||
        !(adds_little || definition.name() == "mov" || definition.opcode == "cvta.to.global.u64")) {
      hoist(*place);
      return {copies_[*place][value.base], value.offset};
    }
    value = {operands[1], value.offset + (adds_little ? added : 0)};
    statement = *place;
  }
}

}  // namespace igt::ptx
