#include "gpu/ptx/checks.h"

#include "gpu/ptx/check_layout.h"

namespace igt::ptx {

uint32_t Checks::add_site(const Program& program, const Function& function,
                          const Statement& statement, const std::string& symbol) {
  if (sites.size() >= 1 << kSiteBits) throw Unsupported("it has too many accesses");
  Site& site = sites.emplace_back(Site{
      function.unit, statement.line, static_cast<uint32_t>(&function - program.functions.data())});
  if (const Symbol* found = program.find_symbol(symbol); found && found->space != Symbol::kLocal) {
    const auto is_it = [&](const NamedVariable& each) { return each.name == found->own_name; };
    site.variable = std::find_if(named.begin(), named.end(), is_it) - named.begin() + 1;
    if (site.variable > named.size())
      named.push_back({found->own_name, found->is_dynamic ? 0 : found->bytes});
  }
  return sites.size() - 1;
}

std::optional<uint32_t> Checks::place_of(const Origin& origin) {
  if (origin.kind != Origin::kArguments) return std::nullopt;
  const size_t place = std::find(origins.begin(), origins.end(), origin.terms) - origins.begin();
  if (place == kMostOrigins) return std::nullopt;
  if (place == origins.size()) origins.push_back(origin.terms);
  return place;
}

std::optional<Access> readable(Access access, const Program& program, const Function& function) {
  const Registers& registers = function.registers;
  if (registers.type_of(access.count) == ".pred") {
    access.unless = std::exchange(access.count, "");
    access.bytes = access.most_bytes;
  }
  const std::string& base = access.address.base;
  const bool has_base =
      registers.bits_of(base) >= 32 || number_in(base) || program.find_symbol(base) != nullptr;
  const bool has_count =
      access.count.empty() || number_in(access.count) || registers.bits_of(access.count) == 32;
  return has_base && has_count ? std::optional(access) : std::nullopt;
}

}  // namespace igt::ptx
