#include "collect/runtime/rebind.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/library.h"
#include "base/strings.h"

namespace igt {
namespace {

#if defined(__x86_64__)
constexpr uint32_t kJumpSlot = R_X86_64_JUMP_SLOT, kGlobalSlot = R_X86_64_GLOB_DAT;
#else
constexpr uint32_t kJumpSlot = R_AARCH64_JUMP_SLOT, kGlobalSlot = R_AARCH64_GLOB_DAT;
#endif

// NOLINTBEGIN(performance-no-int-to-ptr): ELF has addresses as numbers

uint64_t dynamic_value(const dl_phdr_info& object, int64_t tag) {
  for (int i = 0; i < object.dlpi_phnum; ++i) {
    if (object.dlpi_phdr[i].p_type != PT_DYNAMIC) continue;
    const auto* entry =
        reinterpret_cast<Elf64_Dyn*>(object.dlpi_addr + object.dlpi_phdr[i].p_vaddr);
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
  }
  return 0;
}

template <class Entry>
const Entry* dynamic_table(const dl_phdr_info& object, int64_t tag) {
  const uint64_t value = dynamic_value(object, tag);
  // The loader has moved these addresses, except in an object that it cannot write to.
  const bool moved = value == 0 || value >= object.dlpi_addr;
  return reinterpret_cast<const Entry*>(moved ? value : value + object.dlpi_addr);
}

using Changes = std::vector<std::pair<void**, void*>>;

void add_slots(const dl_phdr_info& object, const Replacements& replacements, Changes& changes) {
  const auto* symbols = dynamic_table<Elf64_Sym>(object, DT_SYMTAB);
  const auto* names = dynamic_table<char>(object, DT_STRTAB);
  for (const auto& [tag, size_tag] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    const auto* relocations = dynamic_table<Elf64_Rela>(object, tag);
    if (relocations == nullptr || symbols == nullptr || names == nullptr) continue;
    for (size_t i = dynamic_value(object, size_tag) / sizeof(Elf64_Rela); i-- > 0;) {
      const uint64_t info = relocations[i].r_info;
      if (ELF64_R_TYPE(info) != kJumpSlot && ELF64_R_TYPE(info) != kGlobalSlot) continue;
      const auto found =
          replacements.find(std::string_view(names + symbols[ELF64_R_SYM(info)].st_name));
      if (found == replacements.end() || found->second == nullptr) continue;
      changes.emplace_back(reinterpret_cast<void**>(object.dlpi_addr + relocations[i].r_offset),
                           found->second);
    }
  }
}

}  // namespace

bool overwrite(void** slot, void* value) {
  const uint64_t page = reinterpret_cast<uint64_t>(slot) / page_bytes() * page_bytes();
  bool read_only = false;
  for_each_loaded_object([&](const dl_phdr_info& object) {
    for (int i = 0; i < object.dlpi_phnum; ++i) {
      const auto& segment = object.dlpi_phdr[i];
      const uint64_t begin = object.dlpi_addr + segment.p_vaddr;
      read_only |= segment.p_type == PT_GNU_RELRO && page + page_bytes() > begin &&
                   page + page_bytes() <= begin + segment.p_memsz;
    }
  });
  auto* const start = reinterpret_cast<void*>(page);
  if (read_only && mprotect(start, page_bytes(), PROT_READ | PROT_WRITE) != 0) return false;
  __atomic_store_n(slot, value, __ATOMIC_RELEASE);
  if (read_only) mprotect(start, page_bytes(), PROT_READ);
  return true;
}
// NOLINTEND(performance-no-int-to-ptr)

void* find_loaded(const std::string& symbol) {
  void* found = nullptr;
  for (const std::string& path : loaded_libraries()) {
    void* library = dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    found = dlsym(library, symbol.c_str());
    if (found != nullptr) break;  // and the library stays loaded, since igt will call it
    dlclose(library);
  }
  dlerror();  // or the program would find igt's failures there
  return found;
}

int rebind(const Replacements& replacements,
           const std::function<bool(const std::string&)>& wanted) {
  Changes changes;
  for_each_loaded_object([&](const dl_phdr_info& object) {
    if (wanted(object.dlpi_name)) add_slots(object, replacements, changes);
  });
  int count = 0;
  for (const auto& [slot, value] : changes)
    count += *slot == value || overwrite(slot, value) ? 1 : 0;
  return count;
}

int rebind(const std::string& symbol, void* replacement, const std::string& in) {
  return rebind(Replacements{{symbol, replacement}},
                [&](const std::string& path) { return contains(path, in); });
}

}  // namespace igt
