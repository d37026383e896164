#include "gpu/binary/elf_image.h"

#include "base/strings.h"

namespace igt {
namespace {

// A program can run with no section table.
bool has_only_segments(const Elf64_Ehdr& header) {
  return header.e_shoff == 0 && header.e_shnum == 0 && header.e_phnum != 0;
}

}  // namespace

ElfImage::ElfImage(std::string_view bytes)
    : bytes_(bytes), header_(read_from<Elf64_Ehdr>(bytes, 0, "the ELF header")) {
  if (!starts_with(bytes, ELFMAG) || header_.e_ident[EI_CLASS] != ELFCLASS64 ||
      header_.e_ident[EI_DATA] != ELFDATA2LSB ||
      (header_.e_shentsize != sizeof(Elf64_Shdr) && !has_only_segments(header_))) {
    throw DamageError(bytes, "it is not a 64-bit, little-endian ELF file");
  }
  if (has_only_segments(header_)) return;
  // Numbers too large for the header are in the first section's.
  const auto first = read_from<Elf64_Shdr>(bytes, header_.e_shoff, "the section table");
  section_count_ = header_.e_shnum != 0 ? header_.e_shnum : static_cast<uint32_t>(first.sh_size);
  names_section_ = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link;
  headers_ =
      piece_of(bytes, header_.e_shoff, section_count_ * sizeof(Elf64_Shdr), "the section table");
}

Elf64_Shdr ElfImage::section(size_t index) const {
  if (index >= section_count_) {
    throw DamageError(headers_, "it refers to a section that it lacks");
  }
  return read_from<Elf64_Shdr>(headers_, index * sizeof(Elf64_Shdr), "a section's header");
}

std::optional<Elf64_Shdr> ElfImage::find_section(std::string_view name) const {
  for (size_t i = 0; i < section_count_; ++i) {
    if (const Elf64_Shdr each = section(i); name_of(each, name.size() + 1) == name) return each;
  }
  return std::nullopt;
}

std::string_view ElfImage::text_at(const Elf64_Shdr& table, uint64_t offset, size_t limit) const {
  const std::string_view all = content_of(table);
  piece_of(all, offset, 0, "a name");
  const std::string_view text = all.substr(offset, limit);
  return text.substr(0, text.find('\0'));
}

std::string_view ElfImage::name_of(const Elf64_Shdr& section, size_t limit) const {
  return text_at(this->section(names_section_), section.sh_name, limit);
}

std::string_view ElfImage::content_of(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS
             ? bytes_.substr(0, 0)
             : piece_of(bytes_, section.sh_offset, section.sh_size, "a section");
}

std::vector<ElfImage::Symbol> ElfImage::symbols() const {
  auto table = find_section(".symtab");
  if (!table) table = find_section(".dynsym");
  return table ? symbols_in(*table) : std::vector<Symbol>();
}

std::vector<Elf64_Phdr> ElfImage::segments() const {
  std::vector<Elf64_Phdr> all(header_.e_phnum);
  for (size_t i = 0; i < all.size(); ++i)
    all[i] = read_from<Elf64_Phdr>(bytes_, header_.e_phoff + i * sizeof(Elf64_Phdr),
                                   "a segment's header");
  return all;
}

std::vector<ElfImage::Symbol> ElfImage::symbols_in(const Elf64_Shdr& table) const {
  std::vector<Symbol> all;
  const Elf64_Shdr names = section(table.sh_link);
  const std::string_view entries = content_of(table);
  // Linkers let one name end another, so the names together may be larger than their table.
  ReadBudget budget(16 * bytes_.size());
  all.reserve(entries.size() / sizeof(Elf64_Sym));
  for (size_t at = 0; at < entries.size(); at += sizeof(Elf64_Sym)) {
    const auto each = read_from<Elf64_Sym>(entries, at, "a symbol");
    all.push_back({budget.spend(text_at(names, each.st_name, std::string_view::npos)),
                   each.st_value, each.st_size, each.st_shndx,
                   static_cast<uint8_t>(ELF64_ST_TYPE(each.st_info)), each.st_other});
  }
  return all;
}

}  // namespace igt
