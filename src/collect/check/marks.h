// What red zones are filled with, on the host and on the GPU.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

namespace igt::mem {

// The eight bytes from `8 * index` on. No two zones are alike, so a kernel that copies one over
// another changes it. Read as floats of any width they are negative and of ordinary size, so
// arithmetic changes them too. No byte is one of a small integer.
#ifdef __CUDACC__
__host__ __device__
#endif
    inline uint64_t mark_word(uint64_t index) {
  uint64_t noise = index * 0x9E3779B97F4A7C15;
  noise = (noise ^ noise >> 32) * 0xBF58476D1CE4E5B9;
  return ((noise ^ noise >> 32) & 0x013F073F033F073F) | 0xC080C080C080C080;
}

inline std::string marks_at(uint64_t place, uint64_t bytes) {
  std::string marks((place % 8 + bytes + 7) / 8 * 8, '\0');
  for (size_t i = 0; i < marks.size() / 8; ++i) {
    const uint64_t word = mark_word(place / 8 + i);
    std::memcpy(&marks[8 * i], &word, sizeof word);
  }
  marks.erase(0, place % 8).resize(bytes);
  return marks;
}

}  // namespace igt::mem
