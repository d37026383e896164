// Built once for each target, which IGT_FUZZ_TARGET names.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "fuzz/targets.h"

// Where IGT_FUZZ_CORPUS names a folder, the target's seeds are put there first.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* folder = std::getenv("IGT_FUZZ_CORPUS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : igt::fuzz::IGT_FUZZ_TARGET.seeds()) {
    std::ofstream(std::string(folder) + "/seed" + std::to_string(++number), std::ios::binary)
        << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  igt::fuzz::IGT_FUZZ_TARGET.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
