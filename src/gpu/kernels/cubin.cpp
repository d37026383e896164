#include "gpu/kernels/cubin.h"

#include <map>
#include <set>
#include <utility>

#include "base/strings.h"
#include "gpu/binary/cubin_attributes.h"
#include "gpu/kernels/sass.h"

namespace igt {
namespace {

using Attribute = CubinAttribute;

constexpr uint32_t kInfoSection = 0x70000000, kCompatSection = 0x70000086;
constexpr uint8_t kEntrySymbol = 0x10, kMemoryOfSymbol = 0xE0, kSharedSymbol = 0x40;
constexpr uint32_t kUnbounded = 0xFFFFFFFF, kNoRegisterCap = 255;
constexpr uint32_t kFirstToMarkSpills = 126;  // CUDA 12.6

Target target_of(const Elf64_Ehdr& header) {
  const bool is_specific = (header.e_flags & (has_old_layout(header) ? 0x800 : 0x8)) != 0;
  return {sm_of(header), is_specific ? 'a' : '\0', {}};
}

bool is_function(const ElfImage::Symbol& symbol) {
  return symbol.type == STT_FUNC && symbol.section != SHN_UNDEF && symbol.section != SHN_ABS;
}

template <class Number>
void add_to(std::optional<Number>& sum, const std::optional<Number>& more) {
  if (more) sum = sum.value_or(0) + *more;
}

class CubinReader {
 public:
  CubinReader(const ElfImage& elf, size_t size)
      : elf_(elf),
        symbols_(elf.symbols()),
        target_(target_of(elf.header())),
        budget_(size),
        steps_left_(4 * size + (1 << 20)) {}

  ParsedKernels read() {
    for (uint32_t i = 0; i < symbols_.size(); ++i) {
      if (is_function(symbols_[i]) && (symbols_[i].other & kEntrySymbol) != 0) add_kernel(i);
    }
    ParsedKernels kernels;
    kernels.reserve(entries_.size());
    for (uint32_t i = 0; i < symbols_.size() && !entries_.empty(); ++i) {
      if (is_function(symbols_[i])) add_function(section_of(i));
    }
    for (size_t i = 0; i < elf_.section_count(); ++i) read_section(i);
    for (auto& [section, entry] : entries_) {
      if (!entry.is_kernel) continue;
      if (entry.kernel.is_linked) add_callees(entry);
      finish(entry);
      kernels.emplace_back(symbols_[entry.kernel.symbol_index].name, std::move(entry.kernel));
    }
    return kernels;
  }

 private:
  // A kernel, or a function with a section of its own, as in -rdc and -G builds.
  struct Entry {
    Kernel kernel;
    bool is_kernel = false;
    std::string_view code;
    std::optional<size_t> shared_section;
    uint32_t cuda_version = 0, frame_bytes = 0;
    std::set<uint32_t> shared_variables;  // the symbols that its code refers to
    std::set<uint32_t> callees;           // their sections
    const Entry* last_caller = nullptr;
    bool accesses_shared = false;  // of a kernel: in what it calls
  };

  // A cubin of 65,280 sections or more keeps their numbers in a table beside the symbols.
  uint32_t section_of(uint32_t symbol) {
    if (symbols_[symbol].section != SHN_XINDEX) return symbols_[symbol].section;
    for (size_t i = 0; !large_numbers_ && i < elf_.section_count(); ++i) {
      const Elf64_Shdr section = elf_.section(i);
      if (section.sh_type == SHT_SYMTAB_SHNDX) large_numbers_ = elf_.content_of(section);
    }
    if (!large_numbers_) throw DamageError(symbols_[symbol].name, "a kernel has no section");
    return read_from<uint32_t>(*large_numbers_, symbol * 4ULL, "a section's number");
  }

  void add_kernel(uint32_t symbol) {
    if (entries_.size() == kMostKernelsInModule || target_.sm < 10) {
      throw DamageError(symbols_[symbol].name, target_.sm < 10
                                                   ? "the cubin names no architecture"
                                                   : "the cubin has over 200,000 kernels");
    }
    const uint32_t index = section_of(symbol);
    const Elf64_Shdr text = elf_.section(index);
    Entry& entry = entries_[index];
    entry.code = budget_.spend(elf_.content_of(text));
    entry.is_kernel = true;
    Kernel& kernel = entry.kernel;
    kernel.symbol_index = symbol;
    kernel.is_linked = elf_.header().e_type != ET_REL;
    // Older cubins have these here alone. An attribute overrides them.
    if (text.sh_info >> 24 != 0) kernel.registers = text.sh_info >> 24;
    kernel.barriers = static_cast<uint32_t>(text.sh_flags >> 20 & 0x1F);
    kernel.shared_bytes = kernel.local_bytes = kernel.constant_bytes = 0;
    by_symbol_[symbol] = &entry;
  }

  void add_function(uint32_t section) {
    const auto [found, is_new] = entries_.try_emplace(section);
    if (!is_new) return;
    Entry& function = found->second;
    function.code = budget_.spend(elf_.content_of(elf_.section(section)));
    const Sass code(function.code, target_.sm);
    function.kernel.instructions = code.instruction_count();
    function.accesses_shared = code.accesses_shared_memory();
  }

  // The linker adds up registers and memory over the calls, but neither spills nor code.
  void add_callees(Entry& entry) {
    std::vector<uint32_t> waiting(entry.callees.begin(), entry.callees.end());
    while (!waiting.empty()) {
      Entry& callee = entries_.at(waiting.back());
      waiting.pop_back();
      if (steps_left_-- == 0)
        throw DamageError(symbols_[entry.kernel.symbol_index].name,
                          "the cubin's calls are too tangled to follow");
      if (callee.is_kernel || std::exchange(callee.last_caller, &entry) == &entry) continue;
      add_to(entry.kernel.spill_store_bytes, callee.kernel.spill_store_bytes);
      add_to(entry.kernel.spill_load_bytes, callee.kernel.spill_load_bytes);
      add_to(entry.kernel.instructions, callee.kernel.instructions);
      entry.accesses_shared |= callee.accesses_shared;
      waiting.insert(waiting.end(), callee.callees.begin(), callee.callees.end());
    }
  }

  void read_section(size_t index) {
    const Elf64_Shdr section = elf_.section(index);
    const std::string_view name = elf_.name_of(section, 24);
    const auto content = [&] { return budget_.spend(elf_.content_of(section)); };
    const auto owner = entries_.find(section.sh_info);
    const uint64_t size = std::min<uint64_t>(section.sh_size, UINT32_MAX);
    if (section.sh_type == kCompatSection) {
      for_each_record(content(), [&](const CubinRecord& record) {
        if (record.attribute == Attribute::kArchitectureSpecific && record.number != 0)
          target_.suffix = 'a';
      });
    } else if (name == ".nv.info") {
      for_each_record(content(), [&](const CubinRecord& record) { apply_by_symbol(record); });
    } else if (name == ".nv.constant3") {
      module_constant_bytes_ = size;
    } else if (owner == entries_.end()) {
      return;
    } else if (section.sh_type == kInfoSection) {
      for_each_record(content(), [&](const CubinRecord& record) { apply(record, owner->second); });
    } else if (starts_with(name, ".nv.shared.")) {
      owner->second.shared_section = index;
      owner->second.kernel.shared_bytes = size;
    } else if (starts_with(name, ".nv.local.")) {
      owner->second.kernel.local_bytes = size;
    } else if (starts_with(name, ".nv.constant")) {
      owner->second.kernel.constant_bytes = owner->second.kernel.constant_bytes.value_or(0) + size;
    } else if (section.sh_type == SHT_REL || section.sh_type == SHT_RELA) {
      read_relocations(content(), section.sh_type, owner->second);
    }
  }

  void read_relocations(std::string_view relocations, uint32_t type, Entry& entry) {
    const size_t step = type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    for (size_t at = 0; at < relocations.size(); at += step) {
      const uint64_t index =
          ELF64_R_SYM(read_from<Elf64_Rel>(relocations, at, "a relocation").r_info);
      if (index >= symbols_.size()) continue;
      const ElfImage::Symbol& symbol = symbols_[index];
      entry.kernel.lacks_callees |= symbol.type == STT_FUNC && !entry.kernel.is_linked;
      if (is_function(symbol)) entry.callees.insert(section_of(static_cast<uint32_t>(index)));
      if ((symbol.other & kMemoryOfSymbol) != kSharedSymbol) continue;
      if (symbol.section != SHN_UNDEF) {
        entry.shared_variables.insert(static_cast<uint32_t>(index));
      } else if (symbol.size == 0) {
        entry.kernel.dynamic_shared = DynamicShared::kYes;
      }
    }
  }

  // Until the link, the variables of templates and of the whole file are in no kernel's section.
  uint64_t shared_bytes_elsewhere(const Entry& entry) const {
    uint64_t bytes = 0;
    for (const uint32_t index : entry.shared_variables) {
      if (symbols_[index].section != entry.shared_section)
        bytes += std::min<uint64_t>(symbols_[index].size, UINT32_MAX);
    }
    return bytes;
  }

  void apply_by_symbol(const CubinRecord& record) {
    if (record.words.size() != 8) return;
    const auto found = by_symbol_.find(record.word(0));
    if (found == by_symbol_.end()) return;
    Entry& entry = *found->second;
    if (record.attribute == Attribute::kRegisters) entry.kernel.registers = record.word(1) & 0xFFFF;
    if (record.attribute == Attribute::kFrameSize) entry.frame_bytes = record.word(1);
    if (record.attribute == Attribute::kStackSize) entry.kernel.stack_bytes = record.word(1);
  }

  void apply(const CubinRecord& record, Entry& entry) {
    Kernel& kernel = entry.kernel;
    const auto dims = [&] { return Dims{record.word(0), record.word(1), record.word(2)}; };
    switch (record.attribute) {
      case Attribute::kMaxThreads: kernel.bound_threads = volume_of(dims()); break;
      case Attribute::kRequiredBlock: kernel.required_block = dims(); break;
      case Attribute::kClusterShape: kernel.cluster = dims(); break;
      case Attribute::kExplicitCluster: kernel.needs_cluster = true; break;
      case Attribute::kGridCountsClusters: kernel.grid_counts_clusters = true; break;
      case Attribute::kMaxClusterBlocks: kernel.bound_cluster_blocks = record.word(0); break;
      case Attribute::kParameterBytes: kernel.parameter_bytes = record.number; break;
      case Attribute::kBarriers: kernel.barriers = record.number; break;
      case Attribute::kVirtualResources: kernel.virtual_resources = record.number; break;
      case Attribute::kCudaVersion: entry.cuda_version = record.word(0); break;
      case Attribute::kCallStackSize:
        kernel.stack_is_unbounded = record.word(0) == kUnbounded;
        break;
      case Attribute::kAnnotations: add_spills(record, entry); break;
      case Attribute::kRegisterCap:
        if (record.number < kNoRegisterCap) kernel.bound_registers = record.number;
        break;
      case Attribute::kParameter:
        kernel.parameters.push_back({record.word(1) >> 16, record.word(2) >> 18});
        break;
      case Attribute::kLargeParameter:
        kernel.parameters.push_back({record.word(1) >> 16, record.word(2) & 0xFFFF});
        break;
      default: break;
    }
  }

  // The compiler marks each instruction that spills or refills a register.
  void add_spills(const CubinRecord& record, Entry& entry) const {
    constexpr uint32_t kSpillOrRefill = 1;
    const Sass code(entry.code, target_.sm);
    for (size_t i = 0; i + 1 < record.words.size() / 4 && record.word(i) == kSpillOrRefill;
         i += 2) {
      if (const auto access = code.local_access_at(record.word(i + 1))) {
        auto& sum = access->writes ? entry.kernel.spill_store_bytes : entry.kernel.spill_load_bytes;
        sum = sum.value_or(0) + access->bytes;
      }
    }
  }

  void finish(Entry& entry) const {
    Kernel& kernel = entry.kernel;
    const Sass code(entry.code, target_.sm);
    kernel.target = target_;
    kernel.module_constant_bytes = module_constant_bytes_;
    add_to(kernel.instructions, std::optional(code.instruction_count()));
    if (target_.sm < 50) kernel.instructions.reset();
    std::sort(kernel.parameters.begin(), kernel.parameters.end(),
              [](const Parameter& a, const Parameter& b) { return a.offset < b.offset; });

    kernel.stack_is_unbounded |= kernel.stack_bytes == kUnbounded;
    kernel.stack_bytes = kernel.stack_bytes.value_or(entry.frame_bytes);
    if (kernel.stack_is_unbounded) kernel.stack_bytes.reset();
    if (entry.cuda_version >= kFirstToMarkSpills ||
        (kernel.stack_bytes == 0U && kernel.local_bytes == 0U)) {
      kernel.spill_store_bytes = kernel.spill_store_bytes.value_or(0);
      kernel.spill_load_bytes = kernel.spill_load_bytes.value_or(0);
    }

    // From sm_90 the linker counts the driver's own kilobyte in the kernel's section.
    constexpr uint32_t kReservedBytes = 1024;
    if (const uint64_t bytes = kernel.shared_bytes.value_or(0);
        target_.sm >= 90 && kernel.is_linked && bytes >= kReservedBytes) {
      kernel.reserved_shared_bytes = kReservedBytes;
      kernel.shared_bytes = bytes - kReservedBytes;
    }
    if (!kernel.is_linked)
      kernel.shared_bytes = kernel.shared_bytes.value_or(0) + shared_bytes_elsewhere(entry);
    if (!kernel.is_linked || kernel.shared_bytes != 0U) return;
    // A section alone says little: once one kernel uses dynamic shared memory, all get one.
    if (entry.accesses_shared || code.accesses_shared_memory()) {
      kernel.dynamic_shared = DynamicShared::kLikely;
    } else if (!entry.shared_section) {
      kernel.dynamic_shared = DynamicShared::kNo;
    }
  }

  const ElfImage& elf_;
  const std::vector<ElfImage::Symbol> symbols_;
  Target target_;
  ReadBudget budget_;
  size_t steps_left_;
  std::map<uint32_t, Entry> entries_;  // by the section of their code
  std::map<uint32_t, Entry*> by_symbol_;
  std::optional<std::string_view> large_numbers_;
  uint64_t module_constant_bytes_ = 0;
};

}  // namespace

ParsedKernels kernels_of_cubin(const ElfImage& elf, size_t size) {
  return CubinReader(elf, size).read();
}

}  // namespace igt
