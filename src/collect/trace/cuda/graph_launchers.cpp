#include "collect/trace/cuda/graph_launchers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/mappings.h"
#include "base/process_memory.h"
#include "gpu/binary/elf_image.h"

namespace igt {
namespace {

constexpr uint64_t kLargestCubin = 256 << 20;  // a larger mapping is one of the program's arrays
constexpr uint64_t kChunkBytes = 256 << 10, kHeapAlignment = 16;
constexpr uint16_t kCudaMachine = 190;

bool is_launcher_at(const ProcessMemory& memory, uint64_t address) {
  const auto header = memory.get<Elf64_Ehdr>(address);
  if (header.e_machine != kCudaMachine || header.e_shoff > kLargestCubin) return false;
  std::string cubin(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr), '\0');
  cubin.resize(memory.read_some(address, cubin.data(), cubin.size()));
  try {
    const auto symbols = ElfImage(cubin).symbols();
    return std::any_of(symbols.begin(), symbols.end(), [](const ElfImage::Symbol& each) {
      return each.section == SHN_UNDEF && each.name == "cudaGraphLaunch";
    });
  } catch (const Error&) {
    return false;  // what is left of one that was freed
  }
}

// Most of a thread's stack was never touched, and reading would fault it in.
bool is_in_use(uint64_t address, uint64_t bytes) {
  std::array<unsigned char, kChunkBytes / 4096> pages{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return mincore(reinterpret_cast<void*>(address), bytes, pages.data()) != 0 ||
         std::any_of(pages.begin(), pages.end(), [](unsigned char page) { return page & 1; });
}

}  // namespace

bool has_loaded_graph_launcher() {
  const ProcessMemory memory(getpid());
  std::vector<char> chunk(kChunkBytes);
  for (const Mapping& each : mappings_of(getpid())) {
    const bool is_heap =
        each.path == "[heap]" || (each.path.empty() && each.end - each.begin <= kLargestCubin);
    if (!is_heap || !each.is_private_data) continue;
    for (uint64_t from = each.begin; from < each.end; from += kChunkBytes) {
      const uint64_t bytes = std::min(kChunkBytes, each.end - from);
      const size_t got = is_in_use(from, bytes) ? memory.read_some(from, chunk.data(), bytes) : 0;
      for (size_t at = 0; at < got; at += kHeapAlignment) {
        if (std::memcmp(&chunk[at], ELFMAG, SELFMAG) == 0 && is_launcher_at(memory, from + at))
          return true;
      }
    }
  }
  return false;
}

}  // namespace igt
