#include "collect/debug/cuda_objects.h"

#include <cuda.h>

#include <cstring>

#include "base/process_memory.h"
#include "base/strings.h"

namespace igt::debug {

namespace {

using E = CudaEffect;

uint64_t argument(const Declaration& declared, const void* parameters) {
  uint64_t word = 0;
  std::memcpy(&word, static_cast<const char*>(parameters) + declared.offset,
              declared.layout.own.bytes);
  return word;
}

uint64_t output(const Declaration& declared, const void* parameters) {
  uint64_t word = 0;
  ProcessMemory::unchecked().read(argument(declared, parameters), &word,
                                  declared.layout.pointee.bytes);
  return word;
}

std::string detail_of(const CudaEffect& effect, const std::vector<Declaration>& declared,
                      const void* parameters) {
  std::vector<std::string> parts;
  for (const Declaration& each : declared) {
    const uint64_t word = argument(each, parameters);
    if (word == 0) continue;
    if (each.name == "fname" || each.name == "fileName") {
      parts.emplace_back(reinterpret_cast<const char*>(word));  // NOLINT(performance-no-int-to-ptr)
    } else if (effect.kind == ObjectKind::kStream && each.name == "priority") {
      parts.push_back("priority " + std::to_string(static_cast<int32_t>(word)));
    } else if (effect.kind == ObjectKind::kStream && lower_case(each.name) == "flags" &&
               (word & CU_STREAM_NON_BLOCKING) != 0) {
      parts.emplace_back("non-blocking");
    }
  }
  return join(parts, ", ");
}

}  // namespace

std::optional<ObjectList::Entry> apply(const CudaEffect& effect,
                                       const std::vector<Declaration>& declared,
                                       const void* parameters, uint64_t context, uint64_t began,
                                       ObjectList& objects) {
  const auto given = [&](size_t index) { return argument(declared.at(index), parameters); };
  if (effect.shape == E::kEnds || effect.shape == E::kEndsRange) {
    objects.release(given(0), began, effect.shape == E::kEnds ? 1 : given(1));
    return std::nullopt;
  }
  ObjectList::Entry entry;
  entry.kind = effect.kind;
  entry.what = effect.what;
  entry.handle = effect.shape == E::kGiven ? given(0) : output(declared.at(0), parameters);
  entry.is_range = effect.shape != E::kHandle;
  if (entry.is_range) {
    entry.bytes =
        effect.shape == E::kPitched ? output(declared.at(1), parameters) * given(3) : given(1);
  }
  entry.context = effect.outlives_context ? 0 : context;
  entry.detail = detail_of(effect, declared, parameters);
  return entry;
}

}  // namespace igt::debug
