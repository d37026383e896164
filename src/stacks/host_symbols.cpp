#include "stacks/host_symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/demangle.h"
#include "base/file.h"

namespace igt {
namespace {

constexpr int kNestingLimit = 256;
constexpr size_t kAddressesKept = 1 << 16;

template <class Thing>
struct Span {
  uint64_t begin, end;
  Thing thing;
  bool operator<(const Span& other) const { return begin < other.begin; }
};

template <class Thing>
Span<Thing>* span_at(std::vector<Span<Thing>>& sorted, uint64_t address) {
  const auto after = std::upper_bound(sorted.begin(), sorted.end(), Span<Thing>{address, 0, {}});
  return after != sorted.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

std::string readable(const char* symbol) { return symbol != nullptr ? readable_name(symbol) : ""; }

std::string name_of(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (dwarf_attr_integrate(&function, name, &attribute) != nullptr) {
      return readable(dwarf_formstring(&attribute));
    }
  }
  return {};
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// Adds the functions around an address, the outermost first. dwarf_getscopes would not do: it
// follows an inlined function to its definition, and misses a lambda's body.
bool add_functions(Dwarf_Die& parent, uint64_t address, std::vector<Dwarf_Die>& found, int depth) {
  Dwarf_Die entry;
  if (depth > kNestingLimit || dwarf_child(&parent, &entry) != 0) return false;
  do {
    const int tag = dwarf_tag(&entry);
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    const bool holds =
        (is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&entry, address) > 0;
    if (holds && is_function) found.push_back(entry);
    if (((holds || found.empty()) && add_functions(entry, address, found, depth + 1)) || holds) {
      return true;
    }
  } while (dwarf_siblingof(&entry, &entry) == 0);
  return false;
}

}  // namespace

// libdw's own searches go through every symbol for each address, and miss the units of a file that
// clang made. So both are sorted here, once.
class HostSymbols::Module {
 public:
  explicit Module(const std::string& path) {
    // Only this machine's debug files: the standard search may ask a server.
    static const Dwfl_Callbacks kCallbacks{nullptr, dwfl_build_id_find_debuginfo, nullptr, nullptr};
    Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat info{};
    if (!file || fstat(file.get(), &info) != 0 || !S_ISREG(info.st_mode)) return;
    session_.reset(dwfl_begin(&kCallbacks));
    Dwfl_Module* module = dwfl_report_elf(session_.get(), "", path.c_str(), file.get(), 0, true);
    if (module == nullptr) return;
    file.release();
    dwfl_report_end(session_.get(), nullptr, nullptr);
    index_symbols(module);
    index_units(module);
  }

  std::vector<SourceFrame> frames_at(uint64_t address) {
    std::vector<SourceFrame> frames(1);
    if (auto* unit = span_at(units_, address - bias_)) frames = read(unit->thing, address - bias_);
    const auto* symbol = span_at(symbols_, address);
    if (symbol != nullptr) frames.back().function = readable(symbol->thing);
    return frames;
  }

 private:
  void index_symbols(Dwfl_Module* module) {
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; ++i) {
      GElf_Sym symbol;
      GElf_Addr address = 0;
      const char* name =
          dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
      if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) {
        symbols_.push_back({address, address + symbol.st_size, name});
      }
    }
    std::stable_sort(symbols_.begin(), symbols_.end());
  }

  void index_units(Dwfl_Module* module) {
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias_)) != nullptr;) {
      Dwarf_Addr base = 0, begin = 0, end = 0;
      for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &begin, &end)) > 0;) {
        if (begin > 1) units_.push_back({begin, end, *unit});  // the linker dropped the others
      }
    }
    std::stable_sort(units_.begin(), units_.end());
  }

  static std::vector<SourceFrame> read(Dwarf_Die& unit, uint64_t address) {
    std::vector<SourceFrame> frames(1);
    int number = 0;
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    if (const char* file = dwarf_linesrc(line, nullptr, nullptr)) frames[0].file = file;
    if (dwarf_lineno(line, &number) == 0) frames[0].line = static_cast<uint32_t>(number);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    std::vector<Dwarf_Die> functions;
    add_functions(unit, address, functions, 0);
    for (; !functions.empty(); functions.pop_back()) {
      Dwarf_Die& function = functions.back();
      frames.back().function = name_of(function);
      if (functions.size() == 1) break;
      SourceFrame& caller = frames.emplace_back();
      const char* file =
          dwarf_filesrc(files, number_of(function, DW_AT_call_file), nullptr, nullptr);
      caller.file = file != nullptr ? file : "";
      caller.line = static_cast<uint32_t>(number_of(function, DW_AT_call_line));
    }
    return frames;
  }

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{nullptr, dwfl_end};
  std::vector<Span<const char*>> symbols_;
  std::vector<Span<Dwarf_Die>> units_;
  Dwarf_Addr bias_ = 0;
};

HostSymbols::HostSymbols() = default;
HostSymbols::~HostSymbols() = default;

const std::vector<SourceFrame>& HostSymbols::frames_at(const std::string& path, uint64_t address) {
  if (known_.size() == kAddressesKept) known_.clear();
  auto& frames = known_[{path, address}];
  if (!frames.empty()) return frames;
  auto& module = modules_[path];
  if (!module) module = std::make_unique<Module>(path);
  frames = module->frames_at(address);
  for (SourceFrame& frame : frames) {
    frame.library = path;
    frame.offset = address;
  }
  return frames;
}

}  // namespace igt
