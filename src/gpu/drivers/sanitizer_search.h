// Finds NVIDIA's Sanitizer API, which comes with compute-sanitizer.
#pragma once

#include <optional>
#include <string>

namespace igt {

constexpr const char* kSanitizerAdvice =
    "Install the CUDA toolkit's compute-sanitizer or conda-forge's cuda-sanitizer-api, or point "
    "--sanitizer at a libsanitizer-public.so";

// The library's path. `chosen` is a file or a folder, and then nothing else is tried.
std::optional<std::string> find_sanitizer(const std::string& chosen);

}  // namespace igt
