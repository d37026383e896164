// What the name of a kernel says about the library that it comes from, and about its job.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace igt {

enum class Framework : uint8_t { kNone, kXla, kTensorFlow, kPyTorch };

enum class KernelJob : uint8_t {
  kOther,
  kMatrixProduct,
  kConvolution,
  kAttention,
  kNormalisation,
  kLayoutConversion,
  kOptimizer,
  kElementwise,
  kReduction,
  kLast = kReduction
};

// "matrix products"
const char* phrase_for(KernelJob job);

struct KernelKind {
  KernelJob job = KernelJob::kOther;
  Framework framework = Framework::kNone;
  bool is_library : 1;          // the user did not write it, and cannot change it
  bool lacks_tensor_cores : 1;  // it multiplies matrices in single precision, without them
  bool is_channels_first : 1;   // a kernel for NCHW that has a faster twin for NHWC
  bool is_of_autotuner : 1;     // XLA's autotuner runs it around its candidates
  bool checks_a_trial : 1;      // and this one just after a candidate
  bool is_once_a_step : 1;      // of a loss, an embedding, sampling or an optimizer

  bool multiplies() const {
    return job >= KernelJob::kMatrixProduct && job <= KernelJob::kAttention;
  }
};

KernelKind kind_of_kernel(std::string_view name);

// For a library's kernel, what it does and then the telling part of its name, such as
// "cuDNN batch norm backward: bn_bw_1C11_kernel_new<__half, 128>". Any other text stays as it is.
std::string display_name(const std::string& name);

// The name of its function alone, or for a library's generic kernel that of its operation.
std::string brief_name(const std::string& name);

}  // namespace igt
