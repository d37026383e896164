// A 64-bit ELF file in memory, such as a program, a cubin or a GPU core dump. It needs no library,
// so that collectors can use it.
#pragma once

#include <elf.h>

#include <optional>
#include <string_view>
#include <vector>

#include "gpu/binary/damage.h"

namespace igt {

// Every function throws where the file is damaged.
class ElfImage {
 public:
  struct Symbol {
    std::string_view name;
    uint64_t value, size;
    uint32_t section;
    uint8_t type, other;
  };

  // The bytes must outlive it.
  explicit ElfImage(std::string_view bytes);

  const Elf64_Ehdr& header() const { return header_; }
  size_t section_count() const { return section_count_; }
  Elf64_Shdr section(size_t index) const;
  std::optional<Elf64_Shdr> find_section(std::string_view name) const;
  // No more than its first `limit` characters.
  std::string_view name_of(const Elf64_Shdr& section, size_t limit = std::string_view::npos) const;
  std::string_view content_of(const Elf64_Shdr& section) const;

  // In the order of the symbol table, or else of the dynamic one.
  std::vector<Symbol> symbols() const;
  std::vector<Symbol> symbols_in(const Elf64_Shdr& table) const;

  std::vector<Elf64_Phdr> segments() const;

 private:
  std::string_view text_at(const Elf64_Shdr& table, uint64_t offset, size_t limit) const;

  std::string_view bytes_;
  Elf64_Ehdr header_;
  std::string_view headers_;
  size_t section_count_ = 0;
  size_t names_section_ = 0;
};

}  // namespace igt
