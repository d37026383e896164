#include "gpu/binary/elf_image.h"

#include "base/strings.h"

namespace igt {

ElfImage::ElfImage(std::string_view bytes) : bytes_(bytes) {
  const auto header = ByteReader(bytes).read<Elf64_Ehdr>();
  if (!starts_with(bytes, ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_shentsize != sizeof(Elf64_Shdr)) {
    throw Error("it is not a 64-bit ELF file");
  }
  // Numbers too large for the header are in the first section's.
  const auto first = ByteReader(piece(header.e_shoff, sizeof(Elf64_Shdr))).read<Elf64_Shdr>();
  section_count_ = header.e_shnum != 0 ? header.e_shnum : static_cast<uint32_t>(first.sh_size);
  names_section_ = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
  headers_ = piece(header.e_shoff, section_count_ * sizeof(Elf64_Shdr));
}

std::string_view ElfImage::piece(uint64_t offset, uint64_t count) const {
  ByteReader reader(bytes_);
  reader.take(offset);
  return reader.take(count);
}

Elf64_Shdr ElfImage::section(size_t index) const {
  if (index >= section_count_) throw Error("it refers to a section that it lacks");
  return ByteReader(headers_.substr(index * sizeof(Elf64_Shdr))).read<Elf64_Shdr>();
}

std::optional<Elf64_Shdr> ElfImage::find_section(std::string_view name) const {
  for (size_t i = 0; i < section_count_; ++i) {
    if (const Elf64_Shdr each = section(i); name_of(each) == name) return each;
  }
  return std::nullopt;
}

std::string_view ElfImage::text_at(const Elf64_Shdr& table, uint64_t offset) const {
  ByteReader reader(content_of(table));
  reader.take(offset);
  return reader.rest().substr(0, reader.rest().find('\0'));
}

std::string_view ElfImage::name_of(const Elf64_Shdr& section) const {
  return text_at(this->section(names_section_), section.sh_name);
}

std::string_view ElfImage::content_of(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS ? "" : piece(section.sh_offset, section.sh_size);
}

std::vector<ElfImage::Symbol> ElfImage::symbols() const {
  auto table = find_section(".symtab");
  if (!table) table = find_section(".dynsym");
  std::vector<Symbol> all;
  if (!table) return all;
  const Elf64_Shdr names = section(table->sh_link);
  for (ByteReader reader(content_of(*table)); !reader.rest().empty();) {
    const auto each = reader.read<Elf64_Sym>();
    all.push_back({text_at(names, each.st_name), each.st_value, each.st_size, each.st_shndx,
                   static_cast<uint8_t>(ELF64_ST_TYPE(each.st_info))});
  }
  return all;
}

}  // namespace igt
