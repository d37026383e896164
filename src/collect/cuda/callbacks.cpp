#include "collect/cuda/callbacks.h"

#include "base/process.h"
#include "base/strings.h"
#include "format/messages.h"

namespace igt {
namespace {

struct ErrorName {
  int code;
  const char* name;
};

// Both lists are written by CMake, from the toolkit's headers.
constexpr ErrorName kRuntimeErrors[] = {
#include "cuda_runtime_errors.inc"
};
constexpr ErrorName kDriverErrors[] = {
#include "cuda_driver_errors.inc"
};

template <class Names>
std::string name_in(const Names& names, int code) {
  for (const ErrorName& each : names) {
    if (each.code == code) return each.name;
  }
  return "CUDA error " + std::to_string(code);
}

}  // namespace

CudaCallback cuda_callback(std::string_view callback_name) {
  return {cuda_function(callback_name),
          std::string(callback_name.substr(0, callback_name.find('_', 2))),
          contains(callback_name, "_ptsz")};
}

std::string cuda_error_name(bool from_runtime, int code) {
  return from_runtime ? name_in(kRuntimeErrors, code) : name_in(kDriverErrors, code);
}

// CUPTI 12.4 leaves a wild pointer here where the launch is the process's first CUDA call.
std::string checked_symbol(const char* symbol) {
  const std::string text = text_if_readable(symbol, kTextLimit).value_or("");
  const auto fits_a_symbol = [](unsigned char c) { return c > ' ' && c < 0x7f; };
  return std::all_of(text.begin(), text.end(), fits_a_symbol) ? text : "";
}

}  // namespace igt
