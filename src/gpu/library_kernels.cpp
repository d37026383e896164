#include "gpu/library_kernels.h"

#include <array>

#include "base/cpp_names.h"
#include "base/strings.h"
#include "gpu/build_names.h"

namespace igt {
namespace {

constexpr size_t kLongestNameRead = 1000;

// `marks` have spaces between them. One that starts with '^' must start the name.
bool has_mark(std::string_view name, std::string_view marks) {
  while (!marks.empty()) {
    const std::string_view mark = marks.substr(0, marks.find(' '));
    if (mark[0] == '^' ? starts_with(name, mark.substr(1)) : contains(name, mark)) return true;
    marks.remove_prefix(std::min(mark.size() + 1, marks.size()));
  }
  return false;
}

struct Origin {
  const char* name;
  Framework framework;
  const char* marks;
  const char* loose_marks = "";  // that a user may well put in the name of a function
};

// The first that fits counts.
constexpr Origin kOrigins[] = {
    {"Inductor", Framework::kPyTorch,
     "^triton_poi_ ^triton_red_ ^triton_per_ ^triton_tem_ ^triton_for_"},
    {"PyTorch", Framework::kPyTorch,
     "at::native:: at::cuda:: at_cuda_detail:: pytorch_flash:: PyTorchMemEffAttention "
     "::softmax_warp_forward< ::softmax_warp_backward< ::elementwise_kernel_with_index<"},
    {"XLA", Framework::kXla,
     "stream_executor:: xla::gpu:: ^gemm_fusion ^triton_gemm_ ^triton_softmax"},
    {"TensorFlow", Framework::kTensorFlow, "tensorflow:: Eigen::internal::EigenMetaKernel"},
    {"cuDNN", Framework::kNone,
     "_xmma_fprop _xmma_dgrad _xmma_wgrad ^implicit_convolve_ ^explicit_convolve_ "
     "^precomputed_convolve_ ^convolve_common_engine ^wgrad_alg ^dgrad_engine< ^dgrad2d_ "
     "^winograd_nonfused:: ^nchwToNhwcKernel< ^nhwcToNchwKernel< ^tensorTransformGeneric< "
     "^nchwAddPaddingKernel< ^nhwcAddPaddingKernel< ^flip_filter< ^fft2d_ ^DSE::",
     "cudnn"},
    {"cuBLAS", Framework::kNone, "^nvjet_ _xmma_gemm ^gemmSN_ ^gemmk1_ ^magma_",
     "cublas ^maxwell_ ^volta_ ^turing_ ^ampere_ ^hopper_"},
    {"CUTLASS", Framework::kNone, "^cutlass:: ^cutlass3x_ ^_ZN7cutlass", "^cutlass_"},
    {"FlashAttention", Framework::kNone, "^flash::flash_ ^flash_fwd_kernel< ^flash_bwd_"},
    {"NCCL", Framework::kNone, "^ncclKernel ^ncclDevKernel ^rccl"},
    {"cuFFT", Framework::kNone, "^regular_fft< ^vector_fft< ^regular_fft_ ^vector_fft_"},
    {"CUB", Framework::kNone, "^cub:: ^thrust::"},
    {"CuPy", Framework::kNone, "^cupy_"},
    {"rocBLAS", Framework::kNone, "^Cijk_ ^rocblas_"},
    {"MIOpen", Framework::kNone, "^miopen ^MIOpen ^ck:: ^ck_tile:: ^batched_transpose_"}};

struct Purpose {
  KernelJob job;
  const char* words;
  const char* marks;
};

// For the kernels of those libraries. The first that fits counts.
constexpr Purpose kPurposes[] = {
    {KernelJob::kLayoutConversion, "layout conversion",
     "nchwToNhwc nhwcToNchw tensorTransformGeneric ^batched_transpose_ convertTensor_kernel"},
    {KernelJob::kOptimizer, "optimizer",
     "FusedAdam FusedSgd FusedAdagrad multi_tensor_apply_kernel addcdiv_cuda addcmul_cuda "
     "lerp_scalar_kernel"},
    {KernelJob::kAttention, "attention", "flash_ fmha _sdpa_ Attention"},
    {KernelJob::kNormalisation, "batch norm backward", "bn_bw_ batch_norm_backward batchnorm_bw"},
    {KernelJob::kNormalisation, "batch norm", "bn_fw_ batch_norm batchnorm_"},
    {KernelJob::kNormalisation, "normalisation",
     "layer_norm LayerNorm rms_norm GroupNorm RowwiseMoments GammaBeta"},
    {KernelJob::kConvolution, "convolution, weight gradient", "wgrad"},
    {KernelJob::kConvolution, "convolution, input gradient", "dgrad"},
    {KernelJob::kConvolution, "convolution",
     "fprop convolve scudnn cudnn_1 conv_dep conv2d winograd"},
    {KernelJob::kMatrixProduct, "matrix product", "gemm gemv Gemm ^nvjet_ ^Cijk_ ^triton_tem_"},
    {KernelJob::kElementwise, "elementwise", "elementwise_kernel"},
    {KernelJob::kReduction, "reduction", "::reduce_kernel< softmax_warp_ SoftMax"}};

// Without its result type and the number of its build.
std::string_view bare_name(std::string_view name) {
  for (const std::string_view result :
       {"void ", "std::enable_if<!(false), void>::type ", "std::enable_if<true, void>::type "}) {
    if (starts_with(name, result)) name.remove_prefix(result.size());
  }
  return name.substr(0, std::min(name.rfind(kBuildMark), kLongestNameRead));
}

// XLA names a kernel after what it fused, with a number where there are several.
bool is_xla_fusion(std::string_view name) {
  name = name.substr(0, name.find_last_not_of("_0123456789") + 1);
  return name.find_first_of("(<") == std::string_view::npos &&
         (name == "fusion" || starts_with(name, "wrapped_") ||
          (ends_with(name, "_fusion") && has_mark(name, "^loop_ ^input_")));
}

// Where a library has its name in that of a kernel, the kernel has C linkage, and so no parameters.
std::string_view without_own_name(std::string_view name) {
  const size_t end = name.find_first_of("(<");
  return end == std::string_view::npos || contains(name.substr(0, end), "::") ? name
                                                                              : name.substr(end);
}

const Origin* origin_of(std::string_view name) {
  for (const Origin& each : kOrigins) {
    if (has_mark(name, each.marks) || has_mark(without_own_name(name), each.loose_marks) ||
        (each.framework == Framework::kXla && is_xla_fusion(name)))
      return &each;
  }
  return nullptr;
}

const Purpose* purpose_of(std::string_view name) {
  for (const Purpose& each : kPurposes) {
    if (has_mark(name, each.marks)) return &each;
  }
  return nullptr;
}

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// PyTorch's generic kernels have their operation among their template's arguments: the first name
// there that is neither a wrapper nor a type.
std::string operation_inside(std::string_view name) {
  constexpr std::string_view kWrappers =
      "^gpu_kernel ^BinaryFunctor ^AUnaryFunctor ^BUnaryFunctor ^ReduceOp ^func_wrapper "
      "^TensorList ^FusedOptimizerTensor ^BinaryOp ^UnaryOp ^OpaqueType ^array ^Array";
  name.remove_prefix(std::min(name.find('<'), name.size()));
  for (size_t at = 0; at < name.size();) {
    size_t end = at;
    while (end < name.size() && is_name_character(name[end])) ++end;
    const std::string_view word = name.substr(at, end - at);
    const bool is_called = end < name.size() && (name[end] == '<' || name[end] == '(');
    if (is_called && word.size() > 2 && !has_mark(word, kWrappers)) return std::string(word);
    at = end + 1;
  }
  return "";
}

// The first of those that the name has.
std::string type_inside(std::string_view name) {
  std::pair<size_t, const char*> first{std::string_view::npos, ""};
  for (const auto& [mark, word] :
       {std::pair("BFloat16", "bf16"), std::pair("Half", "f16"), std::pair("float", "f32"),
        std::pair("double", "f64"), std::pair("long", "i64")})
    first = std::min(first, {name.find(mark), word});
  return first.first != std::string_view::npos ? first.second : "";
}

std::string telling_part(std::string_view name, const Origin& origin) {
  std::string function = plain_name(std::string(name));
  if (origin.framework == Framework::kPyTorch) {
    const bool is_generic = has_mark(function, "elementwise_kernel ^reduce_kernel ^multi_tensor_");
    const std::string inner = is_generic ? operation_inside(name) : "", type = type_inside(name);
    return (inner.empty() ? function : inner) + (type.empty() ? "" : " (" + type + ")");
  }
  const size_t open = name.find('<'), close = std::min(name.find(">("), name.size());
  if (open >= close) return function;
  const std::string arguments(name.substr(open + 1, close - open - 1));
  // CUTLASS's kernels are all one template, of the type that says what they do.
  if (has_mark(function, "^Kernel ^device_kernel")) return plain_name(arguments);
  return function + "<" + std::string(trim(arguments)) + ">";
}

}  // namespace

const char* phrase_for(KernelJob job) {
  constexpr std::array kPhrases{"other kernels", "matrix products",     "convolutions",
                                "attention",     "normalisation",       "layout conversions",
                                "the optimizer", "elementwise kernels", "reductions"};
  return kPhrases.at(static_cast<size_t>(job));
}

KernelKind kind_of_kernel(std::string_view name) {
  name = bare_name(name);
  KernelKind kind{};
  const Origin* origin = origin_of(name);
  if (origin == nullptr) return kind;
  const Purpose* purpose = purpose_of(name);
  kind.is_library = true;
  kind.framework = origin->framework;
  kind.job = purpose != nullptr ? purpose->job : KernelJob::kOther;
  kind.lacks_tensor_cores =
      kind.multiplies() && !has_mark(name, "tf32 tensorop __half gemv Cijk_") &&
      has_mark(name,
               "sgemm scudnn _f32f32_f32f32_f32_ dgrad_engine<float wgrad_alg0_engine<float "
               "wgrad_alg1_engine<float");
  kind.is_channels_first =
      has_mark(name,
               "bn_bw_1C11_kernel bn_fw_tr_1C11_kernel batch_norm_backward_kernel< "
               "batch_norm_collect_statistics_kernel<");
  kind.checks_a_trial = has_mark(name, "RedzoneAllocator xla_fp_comparison");
  kind.is_of_autotuner = kind.checks_a_trial || has_mark(name, "RepeatBufferKernel DelayKernel");
  kind.is_once_a_step =
      kind.job == KernelJob::kOptimizer ||
      has_mark(name, "loss indexSelect embedding gather_kernel ArgMax multinomial");
  return kind;
}

std::string display_name(const std::string& name) {
  const std::string_view bare = bare_name(name);
  // Numba puts a hash of its options, and the types of the arguments, after the function's name.
  if (const size_t tags = bare.find("[abi:v"); tags != std::string_view::npos)
    return "Numba: " + plain_name(std::string(bare.substr(0, tags)));
  const Origin* origin = origin_of(bare);
  // These have short names, which say more than igt could.
  if (origin == nullptr || has_mark(origin->name, "XLA Inductor CuPy")) return name;
  const Purpose* purpose = purpose_of(bare);
  const size_t build = name.rfind(kBuildMark);
  return origin->name + (purpose != nullptr ? " " + std::string(purpose->words) : "") + ": " +
         telling_part(bare, *origin) + (build != std::string::npos ? name.substr(build) : "");
}

std::string brief_name(const std::string& name) {
  const std::string kernel = without_build(name), shown = display_name(kernel);
  if (shown != kernel) return shown.substr(0, shown.find('<')).substr(shown.find(": ") + 2, 60);
  const std::string plain = starts_with(kernel, "[") ? "" : plain_name(kernel);
  return plain.empty() ? kernel : plain;
}

}  // namespace igt
