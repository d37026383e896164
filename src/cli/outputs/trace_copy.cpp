#include "cli/outputs/trace_copy.h"

namespace igt {
namespace {

constexpr size_t kBytesInMemory = 32 << 20;

}  // namespace

TraceCopy::TraceCopy(bool is_needed)
    : file_(is_needed ? scratch_file() : memory_file_with("")),
      room_(is_needed ? SIZE_MAX : kBytesInMemory) {}

void TraceCopy::push(const std::string& bytes) {
  if (bytes.size() > room_ || !write_all(file_.get(), bytes)) file_.reset();
  room_ -= std::min(room_, bytes.size());
}

std::optional<Trace> TraceCopy::take() {
  if (!file_) return std::nullopt;
  return Trace(std::move(file_), "this run");
}

}  // namespace igt
