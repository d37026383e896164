// clang's offload bundles, in which HIP keeps a code object for each chip.
#include <zstd.h>

#include "base/strings.h"
#include "gpu/containers/containers.h"

namespace igt {

size_t read_bundle(std::string_view bytes, MemberSink& sink) {
  struct Entry {
    uint64_t offset, bytes, name_bytes;
  };
  const auto count = read_from<uint64_t>(bytes, kBundleMagic.size(), "the bundle's header");
  size_t at = kBundleMagic.size() + sizeof count, end = 0;
  ReadBudget budget(bytes.size());
  for (uint64_t i = 0; i < count; ++i) {
    const auto entry = read_from<Entry>(bytes, at, "a bundle entry's header");
    const auto name = piece_of(bytes, at + sizeof entry, entry.name_bytes, "a bundle entry's name");
    at += sizeof entry + name.size();
    if (entry.bytes == 0) continue;
    end = std::max<uint64_t>(end, std::min<uint64_t>(entry.offset, bytes.size()) +
                                      std::min<uint64_t>(entry.bytes, bytes.size()));
    if (starts_with(name, "host-")) continue;
    sink.attempt([&] {
      const auto code = budget.spend(piece_of(bytes, entry.offset, entry.bytes, "a bundle entry"));
      Member member;
      if (starts_with(code, "BC\xC0\xDE") || contains(name, "spirv")) {
        member.kind = Member::Kind::kIntermediate;
      }
      sink.found(member, code, bytes);
    });
  }
  return std::min(std::max(at, end), bytes.size());
}

size_t read_packed_bundle(std::string_view bytes, MemberSink& sink) {
  constexpr const char* kWhat = "the compressed bundle's header";
  const auto version = read_from<uint16_t>(bytes, 4, kWhat);
  const auto method = read_from<uint16_t>(bytes, 6, kWhat);
  if (version < 1 || version > 3 || method > 1) {
    throw DamageError(bytes, "the compressed bundle is not of version 1 to 3, with zlib or zstd");
  }
  size_t at = 8;
  const auto next_size = [&]() -> uint64_t {
    const uint64_t size = version == 3 ? read_from<uint64_t>(bytes, at, kWhat)
                                       : read_from<uint32_t>(bytes, at, kWhat);
    at += version == 3 ? 8 : 4;
    return size;
  };
  // Version 1 does not say where it ends.
  const auto whole =
      version == 1 ? bytes : piece_of(bytes, 0, next_size(), "the compressed bundle");
  Member member;
  member.kind = Member::Kind::kBundle;
  member.packing = method == 0 ? Packing::kZlib : Packing::kZstd;
  member.unpacked_bytes = next_size();
  at += sizeof(uint64_t);  // a hash
  std::string_view stored = whole.substr(piece_of(whole, 0, at, kWhat).size());
  if (version == 1 && member.packing == Packing::kZstd) {
    stored = stored.substr(0, ZSTD_findFrameCompressedSize(stored.data(), stored.size()));
  }
  sink.found(member, stored, bytes);
  return at + stored.size();
}

}  // namespace igt
