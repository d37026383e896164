#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "gpu/binary/elf_image.h"

struct Elf;
struct Dwarf_CFI_s;

namespace igt {

// How to get from a frame to its caller's, with the stack and frame pointers alone.
struct UnwindRule {
  struct Value {
    enum Base : uint8_t { kUnknown, kUnchanged, kFrameStart, kStackPointer, kFramePointer };
    Base base = kUnknown;
    bool is_in_memory = false;
    int64_t offset = 0;
  };
  Value frame_start, return_address, frame_pointer;
  bool is_signal = false;
};

// A program or library that another process has mapped. Addresses are as the file has them.
class CodeFile {
 public:
  // Empty where it cannot be read. "[vdso]" is this process's own, of that size.
  explicit CodeFile(const std::string& path, size_t mapped_bytes = 0);
  CodeFile(const CodeFile&) = delete;
  CodeFile& operator=(const CodeFile&) = delete;
  ~CodeFile();

  // Of the code that is mapped from that page of the file.
  std::optional<uint64_t> address_of(uint64_t file_offset) const;

  std::optional<uint64_t> exported(std::string_view symbol) const;
  std::string_view section(std::string_view name) const;

  // Null where the file has none.
  const UnwindRule* rule_at(uint64_t address);

  // That of the function around an address, where the file lists its functions.
  std::optional<uint64_t> function_start(uint64_t address) const;

 private:
  std::optional<ElfImage> image_;
  std::vector<Elf64_Phdr> segments_;
  std::string_view functions_;  // the table in .eh_frame_hdr
  uint64_t functions_address_ = 0;
  Elf* elf_ = nullptr;  // it maps the file, for libdw's reader of call frames
  Dwarf_CFI_s* frames_ = nullptr;
  std::string copy_;
  std::unordered_map<uint64_t, std::optional<UnwindRule>> rules_;
};

}  // namespace igt
