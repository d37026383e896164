// The layout is that of cudacoredump.h, which comes only with cuda-gdb. Entries grow at their ends.
#include "gpu/binary/core_dump.h"

#include "gpu/binary/cubin_attributes.h"
#include "gpu/binary/elf_image.h"

namespace igt {
namespace {

enum SectionType : uint32_t {
  kImage = SHT_LOUSER + 6,
  kPlacedImage,
  kBacktrace,
  kSms = SHT_LOUSER + 11,
  kGrids,
  kBlocks,
  kWarps,
  kThreads,
  kParameters = SHT_LOUSER + 18
};

struct SmEntry {
  uint32_t id, spare, exception, has_pc;
  uint64_t pc;
};
struct GridEntry {
  uint64_t id, context, function, entry;
};
struct BlockEntry {
  uint64_t grid;
  std::array<uint32_t, 3> index;
};
struct WarpEntry {
  uint64_t pc;
  uint32_t id, valid_lanes, active_lanes, is_broken, has_pc;
};
struct ThreadEntry {
  uint64_t pc, pc_offset;
  uint32_t lane;
  std::array<uint32_t, 3> index;
  uint32_t exception;
};
struct BacktraceEntry {
  uint64_t return_offset, return_address;
};

constexpr uint64_t kInstructionBytes = 16;

// The numbers are those of CUDBGException_t.
DumpedException::Cause cause_of(uint32_t exception) {
  switch (exception) {
    case 10:
    case 14:
    case 30: return DumpedException::kBadAddress;
    case 5:
    case 17: return DumpedException::kSharedOutside;
    case 6: return DumpedException::kMisaligned;
    case 12: return DumpedException::kAssert;
    default: return DumpedException::kOther;
  }
}

uint32_t parameters_offset_in(std::string_view attributes) {
  uint32_t offset = 0;
  for_each_record(attributes, [&](const CubinRecord& record) {
    // After the bank's symbol come the parameters' offset and their size.
    if (record.attribute == CubinAttribute::kParameterBank) offset = record.word(1) & 0xFFFF;
  });
  return offset;
}

// A section's link and info name the table and the entry that it belongs to.
struct Place {
  uint32_t table, entry;
};

class Dump {
 public:
  explicit Dump(std::string_view bytes) : elf_(bytes) {}

  // Calls `visit(entry, place)` for each entry of each table of a type, until it returns true.
  template <class Entry, class Visit>
  void find(SectionType type, Visit visit) const {
    for (uint32_t i = 0; i < elf_.section_count(); ++i) {
      const Elf64_Shdr section = elf_.section(i);
      if (section.sh_type != type || section.sh_entsize < sizeof(Entry)) continue;
      for (uint32_t n = 0; n < elf_.content_of(section).size() / section.sh_entsize; ++n) {
        if (visit(entry_at<Entry>({i, n}), Place{i, n})) return;
      }
    }
  }

  template <class Entry>
  Entry entry_at(Place place) const {
    const Elf64_Shdr section = elf_.section(place.table);
    ByteReader reader(elf_.content_of(section));
    reader.take(place.entry * section.sh_entsize);
    return reader.read<Entry>();
  }

  Place parent_of(Place place) const {
    const Elf64_Shdr section = elf_.section(place.table);
    return {section.sh_link, section.sh_info};
  }

  std::string_view child_of(Place place, SectionType type) const {
    for (size_t i = 0; i < elf_.section_count(); ++i) {
      const Elf64_Shdr section = elf_.section(i);
      if (section.sh_type == type && section.sh_link == place.table &&
          section.sh_info == place.entry) {
        return elf_.content_of(section);
      }
    }
    return {};
  }

  // Of the kernel whose code has the address. Returns where that begins, or 0.
  uint64_t name_kernel(uint64_t address, DumpedException& found) const {
    for (uint32_t i = 0; i < elf_.section_count(); ++i) {
      if (elf_.section(i).sh_type != kPlacedImage) continue;
      const ElfImage image(elf_.content_of(elf_.section(i)));
      for (const ElfImage::Symbol& symbol : image.symbols()) {
        if (symbol.type != STT_FUNC || address - symbol.value >= symbol.size) continue;
        const auto attributes = image.find_section(".nv.info." + std::string(symbol.name));
        if (!attributes) continue;  // a function within the kernel
        found.kernel = symbol.name;
        found.code = image.content_of(image.section(symbol.section));
        found.image = child_of(parent_of({i, 0}), kImage);
        found.parameters_offset = parameters_offset_in(image.content_of(*attributes));
        return symbol.value;
      }
    }
    return 0;
  }

 private:
  const ElfImage elf_;
};

}  // namespace

std::optional<DumpedException> exception_in(std::string_view bytes) {
  const Dump dump(bytes);
  DumpedException found;
  uint32_t exception = 0;
  std::optional<uint64_t> pc;
  std::optional<uint64_t> grid_id;
  std::vector<uint64_t> returns;
  dump.find<ThreadEntry>(kThreads, [&](const ThreadEntry& thread, Place place) {
    if (thread.exception == 0) return false;
    exception = thread.exception;
    const auto warp = dump.entry_at<WarpEntry>(dump.parent_of(place));
    const auto block = dump.entry_at<BlockEntry>(dump.parent_of(dump.parent_of(place)));
    if (warp.has_pc != 0) pc = warp.pc;
    grid_id = block.grid;
    found.block = block.index;
    found.thread = thread.index;
    dump.find<BacktraceEntry>(kBacktrace, [&](const BacktraceEntry& call, Place of) {
      const Place owner = dump.parent_of(of);
      if (owner.table == place.table && owner.entry == place.entry) {
        returns.push_back(call.return_address);
      }
      return false;
    });
    return true;
  });
  // A store's fault can come after its warp has ended.
  dump.find<SmEntry>(kSms, [&](const SmEntry& sm, Place) {
    if (exception == 0) exception = sm.exception;
    if (!pc && sm.exception != 0 && sm.has_pc != 0) pc = sm.pc;
    return pc.has_value();
  });
  if (exception == 0) return std::nullopt;
  found.cause = cause_of(exception);

  // The whole grid may have ended, and then only the instruction says which kernel it was.
  uint64_t entry = pc && !grid_id ? dump.name_kernel(*pc, found) : 0;
  dump.find<GridEntry>(kGrids, [&](const GridEntry& grid, Place place) {
    if (grid_id ? grid.id != *grid_id : entry != 0 && grid.entry != entry) return false;
    entry = dump.name_kernel(grid.entry, found);
    found.parameters = dump.child_of(place, kParameters);
    return true;
  });
  if (entry == 0) return found;
  if (pc && *pc - entry < found.code.size()) found.offset = *pc - entry;
  for (const uint64_t address : returns) {
    const uint64_t offset = address - kInstructionBytes - entry;
    if (offset < found.code.size()) found.call_offsets.push_back(offset);
  }
  return found;
}

}  // namespace igt
