#include "gpu/ptx/deferring.h"

namespace igt::ptx {

std::optional<KeptAccess> Deferring::keep(const Statement& statement, const Access& given) {
  constexpr uint32_t kMostBytes = 128;
  auto access = readable(given, program_, function_);
  if (!access) return std::nullopt;
  std::vector<std::string> guards;
  if (!statement.guard.empty()) guards.push_back(kept(statement.guard));
  if (!access->unless.empty()) guards.push_back(kept("!" + access->unless));
  if (access->rows != 0) {
    access->bytes = access->row_bytes;
    access->lanes = access->rows;
  } else if (access->most_bytes != 0 && !access->count.empty()) {
    access->bytes = access->most_bytes;
    guards.push_back(made(".pred", "setp.ge.u32", access->count, access->most_bytes));
  } else if (!access->count.empty() || statement.has("bulk")) {
    return std::nullopt;
  }
  if (access->bytes == 0 || access->bytes > kMostBytes || access->rows > 32) return std::nullopt;
  access->address.base = kept(access->address.base);
  access->stride = kept(access->stride);
  return KeptAccess{*access, condition_of(*access, guards, "")};
}

std::string Deferring::address_of(const Access& kept) {
  const bool is_narrow = kept.space == Space::kShared;
  std::string address = integer(
      is_narrow, "add.s", Emitter::address_of(kept.address.base, is_narrow), kept.address.offset);
  if (kept.rows == 0) return address;
  const std::string pitch = integer(true, "mul.lo.u", kept.stride, kept.alignment);
  return made(is_narrow ? ".b32" : ".b64", is_narrow ? "mad.lo.u32" : "mad.wide.u32",
              made(".b32", "mov.u32", "%laneid"), pitch, address);
}

}  // namespace igt::ptx
