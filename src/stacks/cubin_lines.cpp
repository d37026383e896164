#include "stacks/cubin_lines.h"

#include <algorithm>

#include "base/demangle.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr uint32_t kAbsolute64 = 2;  // NVIDIA's R_CUDA_64
constexpr std::string_view kPtxLines = ".nv_debug_line_sass";
constexpr size_t kDeepestInlining = 64;

// Each function's section starts at address 0. These addresses keep them apart.
uint64_t place_in_cubin(const ElfImage::Symbol& symbol) {
  return (uint64_t{symbol.section} << 32) + symbol.value;
}

void place_functions(std::string& image, const std::vector<ElfImage::Symbol>& symbols) {
  const ElfImage elf(image);
  for (size_t i = 0; i < elf.section_count(); ++i) {
    const Elf64_Shdr section = elf.section(i);
    if (section.sh_type != SHT_REL && section.sh_type != SHT_RELA) continue;
    const Elf64_Shdr target = elf.section(section.sh_info);
    if (elf.name_of(target) != ".debug_line" && elf.name_of(target) != kPtxLines) continue;
    const std::string_view table = elf.content_of(target);
    for (ByteReader reader(elf.content_of(section)); !reader.rest().empty();) {
      const auto entry = reader.read<Elf64_Rel>();
      ByteReader place(table);
      place.take(entry.r_offset);
      const auto addend = (section.sh_type == SHT_RELA ? reader : place).read<uint64_t>();
      if (ELF64_R_TYPE(entry.r_info) != kAbsolute64) continue;
      const uint64_t value = place_in_cubin(symbols.at(ELF64_R_SYM(entry.r_info))) + addend;
      if (entry.r_offset + sizeof value > table.size()) continue;
      std::memcpy(&image[target.sh_offset + entry.r_offset], &value, sizeof value);
    }
  }
}

// A function that is called and not linked is named $kernel$function.
std::string readable(std::string_view symbol) {
  const std::string own(starts_with(symbol, "$") ? symbol.substr(symbol.rfind('$') + 1) : symbol);
  return readable_name(own);
}

}  // namespace

CubinLines::CubinLines(std::string image) : image_(std::move(image)) {
  try {
    const ElfImage elf(image_);
    symbols_ = elf.symbols();
    place_functions(image_, symbols_);
    if (const auto names = elf.find_section(".debug_str")) names_ = elf.content_of(*names);
    const auto lines = elf.find_section(".debug_line");
    if (lines) table_ = run_line_programs(elf.content_of(*lines));
    if (const auto of_ptx = elf.find_section(kPtxLines))
      ptx_table_ = run_line_programs(elf.content_of(*of_ptx));
  } catch (const std::exception&) {
    return;
  }
  for (const LineTable::Row& row : table_.rows) by_address_.push_back(&row);
  // Where one function begins at the end of another, that end comes first.
  std::stable_sort(by_address_.begin(), by_address_.end(), [](const auto* a, const auto* b) {
    return std::pair(a->address, a->line != 0) < std::pair(b->address, b->line != 0);
  });
}

std::vector<SourceFrame> CubinLines::frames_at(const std::string& symbol, uint64_t offset) const {
  uint64_t address = 0;
  for (const ElfImage::Symbol& each : symbols_) {
    if (each.type == STT_FUNC && each.name == symbol) address = place_in_cubin(each) + offset;
  }
  return frames_at_address(symbol, address);
}

std::vector<SourceFrame> CubinLines::frames_at_ptx(const std::string& symbol,
                                                   const std::string& section,
                                                   uint64_t line) const {
  std::pair<uint64_t, uint64_t> nearest{UINT64_MAX, 0};  // its distance and its address
  for (const LineTable::Row& row : ptx_table_.rows) {
    // Only a cubin that was linked from several names them.
    const bool is_elsewhere = row.file < ptx_table_.files.size() && ptx_table_.files.size() > 1 &&
                              !ends_with(ptx_table_.files[row.file], section);
    if (row.line != 0 && !is_elsewhere)
      nearest =
          std::min(nearest, {row.line > line ? row.line - line : line - row.line, row.address});
  }
  return frames_at_address(symbol, nearest.second);
}

std::vector<SourceFrame> CubinLines::frames_at_address(std::string_view function,
                                                       uint64_t address) const {
  uint64_t start = 0;
  for (const ElfImage::Symbol& each : symbols_) {
    const uint64_t begin = place_in_cubin(each);
    if (each.type != STT_FUNC || address - begin >= each.size || begin < start) continue;
    start = begin;
    function = each.name;
  }
  const auto after = std::partition_point(by_address_.begin(), by_address_.end(),
                                          [&](const auto* row) { return row->address <= address; });
  std::vector<SourceFrame> frames;
  const LineTable::Row* row = after != by_address_.begin() ? after[-1] : nullptr;
  while (row != nullptr && row->line != 0 && frames.size() < kDeepestInlining) {
    const std::string_view name = names_.substr(std::min<size_t>(row->name, names_.size()));
    frames.push_back({readable(row->caller != 0 ? name.substr(0, name.find('\0')) : function),
                      row->file < table_.files.size() ? table_.files[row->file] : "", row->line, "",
                      0});
    row = row->caller != 0 ? &table_.rows[row->caller - 1] : nullptr;
  }
  if (frames.empty()) frames.push_back({readable(function), "", 0, "", 0});
  return frames;
}

}  // namespace igt
