#include "gpu/containers/member.h"

#include <ar.h>

#include "base/strings.h"
#include "gpu/binary/elf_image.h"
#include "gpu/containers/containers.h"
#include "gpu/ptx/reader.h"

namespace igt {
namespace {

bool is_gpu_elf(std::string_view bytes) {
  constexpr size_t kAt = offsetof(Elf64_Ehdr, e_machine);
  if (!starts_with(bytes, ELFMAG) || bytes.size() < kAt + 2) return false;
  const auto machine = read_from<uint16_t>(bytes, kAt, "");
  return machine == EM_CUDA || machine == EM_AMDGPU;
}

// 0 where none starts there.
size_t read_container(std::string_view bytes, MemberSink& sink) {
  if (starts_with(bytes, kFatbinMagic)) return read_fatbin(bytes, sink);
  if (starts_with(bytes, kBundleMagic)) return read_bundle(bytes, sink);
  if (starts_with(bytes, kPackedBundleMagic)) return read_packed_bundle(bytes, sink);
  return 0;
}

// Up to the end of its last table or section.
size_t size_of_elf(std::string_view bytes, const Elf64_Ehdr& header) {
  uint64_t end = sizeof header;
  const auto include = [&](uint64_t offset, uint64_t size) {
    end = std::max(
        end, std::min<uint64_t>(offset, bytes.size()) + std::min<uint64_t>(size, bytes.size()));
  };
  include(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  include(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t i = 0; i < header.e_shnum && end <= bytes.size(); ++i) {
    const auto section = read_from<Elf64_Shdr>(bytes, header.e_shoff + i * sizeof(Elf64_Shdr), "");
    // NVIDIA has types of its own for memory that takes no room in the file.
    const bool is_memory = section.sh_type == SHT_NOBITS ||
                           (section.sh_type >= SHT_LOPROC && (section.sh_flags & SHF_WRITE) != 0);
    if (!is_memory) include(section.sh_offset, section.sh_size);
  }
  return end;
}

// The size of the code that starts there, or 0 where the bytes only look like its magic. Those of a
// program that itself reads such files do.
size_t read_if_code(std::string_view bytes, MemberSink& sink) {
  if (bytes.size() < 80) return 0;
  if (is_gpu_elf(bytes)) {
    const auto header = read_from<Elf64_Ehdr>(bytes, 0, "");
    if (header.e_ehsize != sizeof header || header.e_shentsize != sizeof(Elf64_Shdr)) return 0;
    const std::string_view code = bytes.substr(0, size_of_elf(bytes, header));
    sink.found({}, code, code);
    return code.size();
  }
  const bool has_entry = read_from<uint16_t>(bytes, 18, "") == 0x0101;
  if (!starts_with(bytes, kFatbinMagic) || !has_entry) return 0;
  // After damage, the search goes on from the damage, so that no byte is read twice.
  try {
    return read_fatbin(bytes, sink);
  } catch (const DamageError& error) {
    sink.damaged(error);
    return static_cast<size_t>(error.at() - bytes.data());
  }
}

// Code that a program keeps as plain data, as cuFFT and bin2c do.
void search(std::string_view bytes, MemberSink& sink) {
  constexpr size_t kWindow = 256 << 10;
  const std::array<std::string_view, 2> magics{
      {{"\x50\xED\x55\xBA\x01\x00\x10\x00", 8}, {ELFMAG "\x02\x01\x01"}}};
  std::array<size_t, 2> clear_until{};  // of each magic
  for (size_t at = 0; at < bytes.size();) {
    for (size_t i = 0; i < magics.size(); ++i) {
      if (clear_until[i] > at) continue;
      const std::string_view window = bytes.substr(at, kWindow + magics[i].size());
      const void* hit = memmem(window.data(), window.size(), magics[i].data(), magics[i].size());
      clear_until[i] =
          at + (hit != nullptr ? static_cast<size_t>(static_cast<const char*>(hit) - window.data())
                               : kWindow);
    }
    const size_t next = std::min({clear_until[0], clear_until[1], bytes.size()});
    sink.passed(next - at);
    at = next + std::max<size_t>(read_if_code(bytes.substr(next), sink), 1);
  }
}

// Containers one after another, with zeros between them.
void read_containers(std::string_view bytes, MemberSink& sink) {
  for (;;) {
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
    if (bytes.empty()) return;
    try {
      const size_t size = read_container(bytes, sink);
      if (size == 0) throw DamageError(bytes, "no fatbin or offload bundle starts here");
      bytes.remove_prefix(size);
    } catch (const DamageError& error) {
      sink.damaged(error);
      search(bytes.substr(static_cast<size_t>(error.at() - bytes.data())), sink);
      return;
    }
  }
}

void read_host_code(std::string_view bytes, MemberSink& sink) {
  constexpr size_t kNameLimit = 32;
  const ElfImage elf(bytes);
  // A linked program keeps the code from before the device link too, which does not run.
  const bool is_linked = elf.header().e_type != ET_REL && elf.find_section(".nv_fatbin");
  ReadBudget budget(bytes.size());
  for (size_t i = 0; i < elf.section_count(); ++i) {
    const Elf64_Shdr section = elf.section(i);
    if (section.sh_type == SHT_NULL || (section.sh_flags & SHF_EXECINSTR) != 0) continue;
    sink.attempt([&] {
      const std::string_view name = elf.name_of(section, kNameLimit);
      if (name == "__nv_relfatbin" && is_linked) return;
      if (name == ".nv_fatbin" || name == "__nv_relfatbin" || name == ".hip_fatbin") {
        read_containers(budget.spend(elf.content_of(section)), sink);
      } else if ((section.sh_type == SHT_PROGBITS && !starts_with(name, ".debug")) ||
                 name == ".llvm.offloading") {
        search(budget.spend(elf.content_of(section)), sink);
      }
    });
  }
}

bool has_section_table(std::string_view elf) {
  const auto header = read_from<Elf64_Ehdr>(elf, 0, "the ELF header");
  return header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
         header.e_shoff != 0;
}

FileKind find_outside_archive(std::string_view bytes, MemberSink& sink) {
  if (is_gpu_elf(bytes) || ptx::looks_like_ptx(bytes)) {
    Member member;
    if (!is_gpu_elf(bytes)) member.kind = Member::Kind::kPtx;
    sink.found(member, bytes, bytes);
    return FileKind::kGpuCode;
  }
  if (starts_with(bytes, ELFMAG)) {
    sink.attempt(
        [&] { has_section_table(bytes) ? read_host_code(bytes, sink) : search(bytes, sink); });
    return FileKind::kHostCode;
  }
  if (starts_with(bytes, kFatbinMagic) || starts_with(bytes, kBundleMagic) ||
      starts_with(bytes, kPackedBundleMagic)) {
    read_containers(bytes, sink);
    return FileKind::kGpuCode;
  }
  search(bytes, sink);
  return FileKind::kForeign;
}

}  // namespace

FileKind find_members(std::string_view file, MemberSink& sink) {
  if (!starts_with(file, ARMAG)) return find_outside_archive(file, sink);
  sink.attempt([&] {
    for_each_object(file, [&](std::string_view name, std::string_view content) {
      sink.enter_object(name);
      find_outside_archive(content, sink);
      sink.enter_object({});
      sink.passed(content.size());
    });
  });
  return FileKind::kHostCode;
}

}  // namespace igt
