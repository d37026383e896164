#include "analysis/mem/mem_words.h"

#include <fmt/core.h>

#include "base/file.h"
#include "base/strings.h"

namespace igt {
namespace {

template <class Enum>
using Terms = std::array<Term, static_cast<size_t>(Enum::kLast) + 1>;

constexpr Terms<FaultKind> kKinds{{{"out_of_bounds_read", "Out-of-bounds read"},
                                   {"out_of_bounds_write", "Out-of-bounds write"},
                                   {"out_of_bounds_access", "Out-of-bounds access"},
                                   {"use_after_free", "Use after free"},
                                   {"misaligned_access", "Misaligned access"},
                                   {"double_free", "Double free"},
                                   {"invalid_free", "Invalid free"},
                                   {"out_of_bounds_copy", "Out-of-bounds copy"},
                                   {"out_of_bounds_memset", "Out-of-bounds memset"},
                                   {"device_assert", "Failed device-side assert"},
                                   {"trap", "Trap"}}};

constexpr Terms<Memory> kMemories{{{"none", "memory"},
                                   {"device", "device memory"},
                                   {"pitched", "pitched memory"},
                                   {"managed", "managed memory"},
                                   {"pooled", "stream-ordered memory"},
                                   {"array", "array memory"},
                                   {"physical", "physical memory"},
                                   {"buffer", "buffer memory"},
                                   {"image", "image memory"},
                                   {"svm", "shared virtual memory"},
                                   {"pinned", "pinned host memory"},
                                   {"sub_buffer", "sub-buffer memory"},
                                   {"kernel_heap", "the kernels' heap"},
                                   {"block", "a custom allocator's memory"},
                                   {"tensor", "tensor memory"},
                                   {"mapping", "mapped memory"},
                                   {"variable", "a device variable"},
                                   {"foreign", "memory from elsewhere"},
                                   {"shared", "shared memory"}}};

constexpr Terms<FoundBy> kMeans{{{"call", "a check of the call"},
                                 {"patch", "a check of the access"},
                                 {"red_zone", "a red zone"},
                                 {"guard_page", "a guard page"},
                                 {"hardware", "the GPU, which stopped"},
                                 {"crash", "the crash that it caused"}}};

}  // namespace

Term term_for(FaultKind kind) { return kKinds.at(static_cast<size_t>(kind)); }
Term term_for(Memory memory) { return kMemories.at(static_cast<size_t>(memory)); }
Term term_for(FoundBy found_by) { return kMeans.at(static_cast<size_t>(found_by)); }

std::optional<int64_t> offset_of(const FaultMessage& fault) {
  if ((fault.flags & FaultMessage::kHasAddress) == 0 || fault.allocation.memory == Memory::kNone) {
    return std::nullopt;
  }
  return static_cast<int64_t>(fault.address - fault.allocation.address);
}

std::string without_parameters(std::string function) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  for (size_t at = 0; (at = function.find(kUnnamed, at)) != std::string::npos;) {
    function.erase(at, kUnnamed.size());
  }
  if (!ends_with(function, ")") && !ends_with(function, ") const")) return function;
  int depth = 0;
  for (size_t at = function.rfind(')'); at > 0; --at) {
    depth += function[at] == ')' ? 1 : function[at] == '(' ? -1 : 0;
    if (depth > 0) continue;
    if (!ends_with(function.substr(0, at), "operator")) function.resize(at);
    break;
  }
  return function;
}

std::string describe(const SourceFrame& frame) {
  std::string function = frame.function.empty() ? "?" : frame.function;
  if (frame.line != 0) return fmt::format("{} at {}:{}", function, frame.file, frame.line);
  if (frame.library.empty()) return function;
  return fmt::format("{} in {}+{:#x}", function, file_name(frame.library), frame.offset);
}

}  // namespace igt
