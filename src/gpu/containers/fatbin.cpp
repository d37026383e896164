#include "gpu/containers/containers.h"

namespace igt {
namespace {

struct FatbinHeader {
  uint32_t magic;
  uint16_t version, header_bytes;
  uint64_t bytes;
};

struct EntryHeader {
  uint16_t kind, version;
  uint32_t header_bytes;
  uint64_t padded_bytes;
  uint32_t packed_bytes, options_offset;
  uint16_t code_minor, code_major;
  uint32_t sm, name_offset, name_bytes;
  uint64_t flags, unused, unpacked_bytes;
};

enum Flag : uint32_t {
  kLz4 = 0x2000,
  kZstd = 0x8000,
  kObfuscated = 0x10000,
  kArchitectureSpecific = 0x100000,
  kFamilySpecific = 0x200000
};

Member::Kind kind_of(const EntryHeader& entry) {
  switch (entry.kind) {
    case 1: return (entry.flags & kObfuscated) == 0 ? Member::Kind::kPtx : Member::Kind::kUnknown;
    case 2: return Member::Kind::kElf;
    case 8: return Member::Kind::kIntermediate;
    default: return Member::Kind::kUnknown;
  }
}

}  // namespace

size_t read_fatbin(std::string_view bytes, MemberSink& sink) {
  const auto header = read_from<FatbinHeader>(bytes, 0, "the fatbin's header");
  if (header.version != 1 || header.header_bytes < sizeof header) {
    throw DamageError(bytes, "the fatbin's header is not of version 1");
  }
  // The entries before a cut are still good.
  piece_of(bytes, 0, header.header_bytes, "the fatbin's header");
  std::string_view entries = bytes.substr(header.header_bytes, header.bytes);
  while (!entries.empty()) {
    const auto entry = read_from<EntryHeader>(entries, 0, "a fatbin entry's header");
    if (entry.header_bytes < sizeof entry) {
      throw DamageError(entries, "a fatbin entry's header is too short");
    }
    const std::string_view padded =
        piece_of(entries, entry.header_bytes, entry.padded_bytes, "a fatbin entry");
    const auto has = [&](Flag flag) { return (entry.flags & flag) != 0; };
    Member member;
    member.kind = kind_of(entry);
    member.packing = has(kZstd) ? Packing::kZstd : has(kLz4) ? Packing::kLz4 : Packing::kPlain;
    member.suffix = has(kArchitectureSpecific) ? 'a' : has(kFamilySpecific) ? 'f' : '\0';
    member.sm = entry.sm;
    member.unpacked_bytes = entry.unpacked_bytes;
    sink.attempt([&] {
      sink.found(member,
                 member.packing == Packing::kPlain
                     ? padded
                     : piece_of(padded, 0, entry.packed_bytes, "a compressed fatbin entry"),
                 bytes);
    });
    entries.remove_prefix(entry.header_bytes + padded.size());
  }
  return header.header_bytes +
         piece_of(bytes, header.header_bytes, header.bytes, "the fatbin").size();
}

}  // namespace igt
