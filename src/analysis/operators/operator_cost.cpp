#include "analysis/operators/operator_cost.h"

#include <algorithm>
#include <cmath>

#include "base/pattern.h"
#include "base/strings.h"

namespace igt {
namespace {

using Inputs = std::vector<Argument>;

// Their output is as large as their largest input.
constexpr std::string_view kPointwise =
    "add sub mul div neg pow sqrt rsqrt exp log abs sin cos erf tanh sigmoid relu gelu silu "
    "leaky_relu hardswish hardtanh clamp clamp_min clamp_max maximum minimum where masked_fill "
    "lerp "
    "addcmul addcdiv reciprocal threshold_backward gelu_backward silu_backward tanh_backward "
    "sigmoid_backward _softmax _log_softmax _softmax_backward_data _log_softmax_backward_data "
    "native_dropout native_dropout_backward native_layer_norm native_layer_norm_backward "
    "_fused_rms_norm _fused_rms_norm_backward native_group_norm native_group_norm_backward "
    "cudnn_batch_norm cudnn_batch_norm_backward native_batch_norm native_batch_norm_backward";

// Their output is next to nothing, or is among their inputs.
constexpr std::string_view kOnlyInputs =
    "sum mean amax amin argmax argmin linalg_vector_norm copy fill zero";

// Null unless that input is a tensor of so many dimensions, or with 0 of three or more.
const Argument* tensor_at(const Inputs& inputs, size_t place, size_t dimensions) {
  if (place >= inputs.size() || inputs[place].kind != Argument::kTensor) return nullptr;
  const size_t own = inputs[place].values.size();
  return (dimensions != 0 ? own == dimensions : own >= 3) ? &inputs[place] : nullptr;
}

// A list of one number holds for every dimension.
std::optional<double> number_at(const Inputs& inputs, size_t place, size_t index) {
  if (place >= inputs.size() || inputs[place].kind != Argument::kNumbers ||
      inputs[place].values.empty())
    return std::nullopt;
  return inputs[place].values[std::min(index, inputs[place].values.size() - 1)];
}

double size_of(const Argument& tensor, size_t dimension) {
  return static_cast<double>(tensor.values[dimension]);
}

// `outputs` counts elements, of the type of `like`.
OperatorCost with_traffic(double flops, const Inputs& inputs, const Argument& like,
                          double outputs) {
  OperatorCost cost{flops};
  if (like.type == nullptr) return cost;
  cost.precision = like.type->bytes == 1   ? Precision::kEightBits
                   : like.type->bytes == 2 ? Precision::kHalf
                   : like.type->bytes == 4 ? Precision::kSingle
                                           : Precision::kDouble;
  cost.bytes = outputs * like.type->bytes;
  for (const Argument& each : inputs) {
    if (each.kind == Argument::kTensor && each.type != nullptr)
      cost.bytes += each.elements() * each.type->bytes;
  }
  return cost;
}

// The factors are at `first` and after it.
std::optional<OperatorCost> product_cost(const Inputs& inputs, size_t first, size_t dimensions) {
  const Argument *left = tensor_at(inputs, first, dimensions),
                 *right = tensor_at(inputs, first + 1, dimensions);
  if (left == nullptr || right == nullptr) return std::nullopt;
  const double columns = size_of(*right, dimensions - 1), depth = size_of(*left, dimensions - 1);
  // A tensor after the factors is a scale, or the output.
  return with_traffic(2 * left->elements() * columns,
                      {inputs.begin(), inputs.begin() + static_cast<ptrdiff_t>(first + 2)}, *left,
                      left->elements() / std::max(depth, 1.0) * columns);
}

// The weights are applied once at each of these.
double positions_of(const Argument& image) {
  return image.elements() / std::max(size_of(image, 1), 1.0);
}

// (input, weight, bias, stride, padding, dilation, transposed, output_padding, groups)
std::optional<OperatorCost> convolution_cost(const Inputs& inputs) {
  const Argument* image = tensor_at(inputs, 0, 0);
  const Argument* weight = tensor_at(inputs, 1, image != nullptr ? image->values.size() : 0);
  const auto transposed = number_at(inputs, 6, 0);
  if (image == nullptr || weight == nullptr || !transposed) return std::nullopt;
  double positions = size_of(*image, 0);
  for (size_t i = 2; i < image->values.size(); ++i) {
    const auto stride = number_at(inputs, 3, i - 2), padding = number_at(inputs, 4, i - 2),
               dilation = number_at(inputs, 5, i - 2);
    if (!stride || !padding || !dilation || *stride < 1) return std::nullopt;
    const double reach = *dilation * (size_of(*weight, i) - 1) + 1 - 2 * *padding;
    positions *=
        std::max(0.0, *transposed != 0 ? (size_of(*image, i) - 1) * *stride + reach +
                                             number_at(inputs, 7, i - 2).value_or(0)
                                       : std::floor((size_of(*image, i) - reach) / *stride) + 1);
  }
  const double channels = *transposed != 0
                              ? size_of(*weight, 1) * number_at(inputs, 8, 0).value_or(1)
                              : size_of(*weight, 0);
  return with_traffic(
      2 * (*transposed != 0 ? positions_of(*image) : positions) * weight->elements(), inputs,
      *image, positions * channels);
}

// (grad_output, input, weight, …, transposed at 7, …, which gradients are wanted at 10)
std::optional<OperatorCost> convolution_backward_cost(const Inputs& inputs) {
  const Argument *gradient = tensor_at(inputs, 0, 0), *image = tensor_at(inputs, 1, 0),
                 *weight = tensor_at(inputs, 2, 0);
  const auto transposed = number_at(inputs, 7, 0), of_image = number_at(inputs, 10, 0),
             of_weight = number_at(inputs, 10, 1);
  if (gradient == nullptr || image == nullptr || weight == nullptr || !transposed || !of_image ||
      !of_weight)
    return std::nullopt;
  const double each = 2 * positions_of(*transposed != 0 ? *image : *gradient) * weight->elements();
  return with_traffic(each * (*of_image + *of_weight), inputs, *image,
                      *of_image * image->elements() + *of_weight * weight->elements());
}

// (query, key, value), each as batch, heads, length and width; backward, after the gradient. The
// backward pass works out the scores again. A causal mask is not taken off.
std::optional<OperatorCost> attention_cost(const Inputs& inputs, bool is_backward) {
  const size_t first = is_backward ? 1 : 0;
  const Argument *query = tensor_at(inputs, first, 4), *key = tensor_at(inputs, first + 1, 4),
                 *value = tensor_at(inputs, first + 2, 4);
  if (query == nullptr || key == nullptr || value == nullptr) return std::nullopt;
  const double queries = size_of(*query, 0) * size_of(*query, 1) * size_of(*query, 2);
  const double widths =
      (is_backward ? 3 : 1) * size_of(*query, 3) + (is_backward ? 2 : 1) * size_of(*value, 3);
  return with_traffic(2 * queries * size_of(*key, 2) * widths, inputs, *query,
                      is_backward ? query->elements() + key->elements() + value->elements()
                                  : queries * size_of(*value, 3));
}

std::optional<OperatorCost> traffic_cost(const Inputs& inputs, bool writes_as_much) {
  const Argument* largest = nullptr;
  for (const Argument& each : inputs) {
    if (each.kind == Argument::kTensor &&
        (largest == nullptr || each.elements() > largest->elements()))
      largest = &each;
  }
  if (largest == nullptr || largest->type == nullptr) return std::nullopt;
  return with_traffic(0, inputs, *largest, writes_as_much ? largest->elements() : 0);
}

}  // namespace

std::optional<OperatorCost> cost_of(std::string_view name, const Inputs& inputs) {
  if (starts_with(name, kCollectivePrefix)) return traffic_cost(inputs, false);
  if (!starts_with(name, "aten::")) return std::nullopt;
  name.remove_prefix(6);
  if (ends_with(name, "_")) name.remove_suffix(1);  // it works in place
  if (name == "mm" || name == "_scaled_mm" || name == "_int_mm") return product_cost(inputs, 0, 2);
  if (name == "addmm" || name == "_addmm_activation") return product_cost(inputs, 1, 2);
  if (name == "bmm") return product_cost(inputs, 0, 3);
  if (name == "baddbmm") return product_cost(inputs, 1, 3);
  if (name == "convolution") return convolution_cost(inputs);
  if (name == "convolution_backward") return convolution_backward_cost(inputs);
  if (matches_any("_scaled_dot_product_flash_attention* _scaled_dot_product_efficient_attention* "
                  "_scaled_dot_product_cudnn_attention*",
                  name))
    return attention_cost(inputs, ends_with(name, "_backward"));
  if (matches_any(kPointwise, name)) return traffic_cost(inputs, true);
  return matches_any(kOnlyInputs, name) ? traffic_cost(inputs, false) : std::nullopt;
}

}  // namespace igt
