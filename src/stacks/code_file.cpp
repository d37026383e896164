#include "stacks/code_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/file.h"

namespace igt {
namespace {

// In DWARF's numbering.
#if defined(__aarch64__)
constexpr int kFramePointer = 29, kStackPointer = 31;
#else
constexpr int kFramePointer = 6, kStackPointer = 7;
#endif

constexpr size_t kRulesKept = 1 << 18;

using Value = UnwindRule::Value;

// Of DWARF's expressions it knows those that compilers write for frames.
Value evaluate(const Dwarf_Op* operations, size_t count) {
  Value value;
  const auto from_register = [&](Dwarf_Word number, Dwarf_Word offset) {
    value = {number == kStackPointer   ? Value::kStackPointer
             : number == kFramePointer ? Value::kFramePointer
                                       : Value::kUnknown,
             false, static_cast<int64_t>(offset)};
  };
  for (const Dwarf_Op* each = operations; each != operations + count; ++each) {
    if (value.is_in_memory) return {};
    if (each->atom >= DW_OP_breg0 && each->atom <= DW_OP_breg31) {
      from_register(each->atom - DW_OP_breg0, each->number);
      continue;
    }
    switch (each->atom) {
      case DW_OP_bregx: from_register(each->number, each->number2); break;
      case DW_OP_call_frame_cfa: value.base = Value::kFrameStart; break;
      case DW_OP_plus_uconst: value.offset += static_cast<int64_t>(each->number); break;
      case DW_OP_deref: value.is_in_memory = true; break;
      default: return {};
    }
  }
  return value;
}

Value saved_register(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(frame, number, room.data(), &operations, &count) != 0) return {};
  if (count == 0) return {operations == nullptr ? Value::kUnchanged : Value::kUnknown};
  Value place = evaluate(operations, count);
  return std::exchange(place.is_in_memory, true) ? Value() : place;
}

}  // namespace

CodeFile::CodeFile(const std::string& path, size_t mapped_bytes) {
  static const unsigned version = elf_version(EV_CURRENT);
  if (version == EV_NONE) return;
  if (const auto own = getauxval(AT_SYSINFO_EHDR); path == "[vdso]" && own != 0) {
    copy_.assign(reinterpret_cast<const char*>(own), mapped_bytes);  // NOLINT(*-no-int-to-ptr)
    elf_ = elf_memory(copy_.data(), copy_.size());
  } else {
    const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat info{};
    if (!file || fstat(file.get(), &info) != 0 || !S_ISREG(info.st_mode)) return;
    elf_ = elf_begin(file.get(), ELF_C_READ_MMAP, nullptr);
    elf_cntl(elf_, ELF_C_FDDONE);
  }
  size_t size = 0;
  const char* bytes = elf_rawfile(elf_, &size);
  if (bytes == nullptr) return;
  frames_ = dwarf_getcfi_elf(elf_);
  try {
    const ElfImage& image = image_.emplace(std::string_view(bytes, size));
    segments_ = image.segments();
    if (const auto table = image.find_section(".eh_frame_hdr")) {
      functions_ = image.content_of(*table);
      functions_address_ = table->sh_addr;
    }
  } catch (const Error&) {
    image_.reset();
  }
}

CodeFile::~CodeFile() {
  if (frames_ != nullptr) dwarf_cfi_end(frames_);
  elf_end(elf_);
}

std::optional<uint64_t> CodeFile::address_of(uint64_t file_offset) const {
  const auto page = page_bytes();
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
        file_offset >= segment.p_offset / page * page &&
        file_offset < segment.p_offset + segment.p_filesz) {
      return file_offset - segment.p_offset + segment.p_vaddr;
    }
  }
  return std::nullopt;
}

std::optional<uint64_t> CodeFile::exported(std::string_view symbol) const try {
  const auto table = image_ ? image_->find_section(".dynsym") : std::nullopt;
  if (!table) return std::nullopt;
  for (const ElfImage::Symbol& each : image_->symbols_in(*table)) {
    if (each.section != SHN_UNDEF && each.name == symbol) return each.value;
  }
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::string_view CodeFile::section(std::string_view name) const try {
  const auto found = image_ ? image_->find_section(name) : std::nullopt;
  return found ? image_->content_of(*found) : std::string_view();
} catch (const Error&) {
  return {};
}

const UnwindRule* CodeFile::rule_at(uint64_t address) {
  if (rules_.size() == kRulesKept) rules_.clear();
  const auto [known, is_new] = rules_.try_emplace(address);
  std::optional<UnwindRule>& rule = known->second;
  Dwarf_Frame* frame = nullptr;
  if (is_new && dwarf_cfi_addrframe(frames_, address, &frame) == 0) {
    UnwindRule found;
    const int return_register = dwarf_frame_info(frame, nullptr, nullptr, &found.is_signal);
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &operations, &count) == 0)
      found.frame_start = evaluate(operations, count);
    found.return_address = saved_register(frame, return_register);
    found.frame_pointer = saved_register(frame, kFramePointer);
    std::free(frame);
    rule = found;
  }
  return rule ? &*rule : nullptr;
}

std::optional<uint64_t> CodeFile::function_start(uint64_t address) const {
  // Every linker writes the table this way: a count, then pairs of offsets from its own start.
  constexpr std::string_view kEncodings = "\x01\x1b\x03\x3b";
  constexpr size_t kHeaderBytes = 12, kEntryBytes = 8;
  const std::string_view table = functions_;
  if (table.size() < kHeaderBytes || table.substr(0, 4) != kEncodings) return std::nullopt;
  std::optional<uint64_t> start;
  for (size_t low = 0, high = (table.size() - kHeaderBytes) / kEntryBytes; low < high;) {
    const size_t middle = (low + high) / 2;
    const uint64_t own =
        functions_address_ +
        ByteReader(table.substr(kHeaderBytes + middle * kEntryBytes)).read<int32_t>();
    if (own <= address) start = own;
    (own <= address ? low : high) = own <= address ? middle + 1 : middle;
  }
  return start;
}

}  // namespace igt
