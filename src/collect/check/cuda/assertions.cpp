#include "collect/check/cuda/assertions.h"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <mutex>

#include "base/strings.h"
#include "collect/runtime/rebind.h"
#include "collect/runtime/stream.h"

namespace igt::mem {
namespace {

constexpr size_t kLongestLine = 8192;

struct Heard {
  std::mutex mutex;
  std::string line;  // the driver prints it in pieces
  bool is_whole = false;
};

Heard& heard() {
  static auto* const kept = new Heard;  // the driver may print during the exit
  return *kept;
}

void hear(std::string_view piece) {
  Heard& so_far = heard();
  const std::lock_guard lock(so_far.mutex);
  if (so_far.is_whole) return;
  so_far.line += piece.substr(0, kLongestLine - std::min(so_far.line.size(), kLongestLine));
  if (!ends_with(piece, "\n")) return;
  so_far.is_whole = contains(so_far.line, "] Assertion `");
  if (!so_far.is_whole) so_far.line.clear();
}

int print(FILE* file, const char* format, va_list arguments) {
  if (file == stderr) {
    std::array<char, kLongestLine> piece{};
    va_list copy;
    va_copy(copy, arguments);
    const int length = std::vsnprintf(piece.data(), piece.size(), format, copy);
    va_end(copy);
    if (length > 0) guarded([&] { hear(piece.data()); });
  }
  return std::vfprintf(file, format, arguments);
}

}  // namespace

void listen_for_assertions() { rebind("vfprintf", reinterpret_cast<void*>(print), "libcuda.so"); }

std::string first_failed_assertion() {
  Heard& so_far = heard();
  const std::lock_guard lock(so_far.mutex);
  return so_far.is_whole ? so_far.line.substr(0, so_far.line.find('\n')) : "";
}

}  // namespace igt::mem
