#include "collect/trace/pytorch/record_function.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/process_memory.h"

namespace igt {
namespace {

// Stand-ins for PyTorch's types, which are passed and returned in the same way.
struct NoContext {
  ~NoContext() {}  // NOLINT(modernize-use-equals-default): it is returned as a unique_ptr is
  void* pointer = nullptr;
};
struct Callback {
  NoContext (*start)(const void*);
  void (*end)(const void*, void*);
  double probability;
  std::array<bool, 10> scopes;
  bool needs_inputs, needs_outputs, needs_ids;
};
struct BoxedValue {
  uint64_t payload;
  uint32_t tag;
};
struct BoxedValues {
  const BoxedValue* first;
  size_t count;
};
// In a TensorImpl. Past five dimensions, the sizes are behind a pointer in the first one's place.
struct TensorShape {
  int64_t dimensions;
  std::array<int64_t, 5> sizes, strides;
  int64_t storage_offset, elements;
  uint16_t type;
};

constexpr uint32_t kTensorTag = 1;
constexpr size_t kFunctionScope = 0, kBackwardScope = 1, kUserScope = 7;
constexpr int32_t kFloatType = 6, kCpuDevice = 0;
constexpr size_t kWordsSearched = 48;
constexpr int64_t kMostDimensions = 16;

// Each argument starts with one of these, or a tensor with its type. Then comes a count of numbers.
constexpr int64_t kOtherArgument = -1, kNumbersArgument = -2;

struct Torch {
  const char* (*name_of)(const void*);
  uint64_t (*add_callback)(Callback);
  void (*remove_callback)(uint64_t);
  void (*disable_callback)(uint64_t);
  void (*enable_callback)(uint64_t);
  RecordFunctions::Observer observer;
  std::array<uint64_t, 2> handles;
  size_t inputs_at, shape_at;       // offsets in a RecordFunction and in a TensorImpl
  std::atomic<size_t> elements_at;  // and in a list
} torch_api;

template <class Value>
const Value& value_at(uint64_t address) {
  return *reinterpret_cast<const Value*>(address);  // NOLINT(performance-no-int-to-ptr)
}

thread_local uint64_t probed_tensor = 0;

// aten::copy_ has three inputs, of which the first is that tensor.
NoContext probe(const void* record) {
  const ProcessMemory memory(getpid());
  for (size_t at = 8; probed_tensor != 0 && at < 8 * kWordsSearched; at += 8) {
    const auto inputs = memory.get<BoxedValues>(address_of(record) + at);
    const auto first = memory.get<BoxedValue>(inputs.count == 3 ? address_of(inputs.first) : 0);
    if (first.payload != probed_tensor || first.tag != kTensorTag) continue;
    torch_api.inputs_at = at;
    probed_tensor = 0;
  }
  return {};
}

// With PyTorch's stable C functions, on the CPU.
bool find_layout(const Library& torch) {
  auto* const make = torch.find<int32_t(int64_t, const int64_t*, const int64_t*, int32_t, int32_t,
                                        int32_t, uint64_t**)>("aoti_torch_empty_strided");
  auto* const copy = torch.find<int32_t(uint64_t*, uint64_t*, int32_t)>("aoti_torch_copy_");
  auto* const destroy = torch.find<int32_t(uint64_t*)>("aoti_torch_delete_tensor_object");
  constexpr std::array<int64_t, 3> kSizes{3, 5, 7}, kStrides{35, 7, 1};
  uint64_t* tensor = nullptr;
  if (make == nullptr || copy == nullptr || destroy == nullptr ||
      make(3, kSizes.data(), kStrides.data(), kFloatType, kCpuDevice, 0, &tensor) != 0)
    return false;
  for (size_t at = 0; at < 8 * kWordsSearched && torch_api.shape_at == 0; at += 8) {
    const auto shape = ProcessMemory(getpid()).get<TensorShape>(*tensor + at);
    if (shape.dimensions == 3 && std::equal(kSizes.begin(), kSizes.end(), shape.sizes.begin()) &&
        shape.elements == 105 && shape.type == kFloatType)
      torch_api.shape_at = at;
  }
  const uint64_t handle = torch_api.add_callback({probe, nullptr, 1, {true}, true, false, false});
  probed_tensor = *tensor;
  copy(tensor, tensor, 0);
  probed_tensor = 0;
  torch_api.remove_callback(handle);
  destroy(tensor);
  return torch_api.shape_at != 0 && torch_api.inputs_at != 0;
}

template <bool IsScope>
NoContext on_start(const void* record) {
  torch_api.observer.start(record, IsScope);
  return {};
}

void on_end(const void* record, void* /*context*/) { torch_api.observer.end(record); }

// A list's vector follows its reference counts, whose size has changed. The first that is not empty
// shows where.
BoxedValues elements_of(uint64_t list) {
  using Vector = std::array<uint64_t, 2>;
  const auto count_of = [](const Vector& vector) {
    return (vector[1] - vector[0]) / sizeof(BoxedValue);
  };
  for (size_t at = 16; at <= 24 && torch_api.elements_at == 0; at += 8) {
    const ProcessMemory memory(getpid());
    const auto vector = memory.get<Vector>(list + at);
    if (count_of(vector) > 0 && count_of(vector) <= kMostDimensions &&
        memory.get<BoxedValue>(vector[0]).tag != 0)
      torch_api.elements_at = at;
  }
  if (torch_api.elements_at == 0) return {nullptr, 0};
  const auto& vector = value_at<Vector>(list + torch_api.elements_at);
  return {value_at<const BoxedValue*>(address_of(&vector)),
          std::min<size_t>(count_of(vector), kMostDimensions)};
}

// A bool fills only the first byte. A symbolic number is a pointer, and launches nothing.
int64_t number_of(const BoxedValue& value) {
  constexpr uint32_t kIntTag = 5;
  return static_cast<int64_t>(value.tag == kIntTag ? value.payload : value.payload & 1);
}

}  // namespace

bool RecordFunctions::observe(const Library& torch, Observer observer) {
  const auto resolve = [&](auto*& function, const char* symbol) {
    function = torch.find<std::remove_reference_t<decltype(*function)>>(symbol);
    return function != nullptr;
  };
  if (!resolve(torch_api.name_of, "_ZNK2at14RecordFunction4nameEv") ||
      !resolve(torch_api.add_callback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE") ||
      !resolve(torch_api.remove_callback, "_ZN2at14removeCallbackEm") ||
      !resolve(torch_api.disable_callback, "_ZN2at15disableCallbackEm") ||
      !resolve(torch_api.enable_callback, "_ZN2at16reenableCallbackEm") || !find_layout(torch))
    return false;
  torch_api.observer = observer;
  Callback functions{on_start<false>, on_end, 1, {}, true, false, false};
  Callback scopes{on_start<true>, on_end, 1, {}, false, false, false};
  functions.scopes[kFunctionScope] = functions.scopes[kBackwardScope] = scopes.scopes[kUserScope] =
      true;
  torch_api.handles = {torch_api.add_callback(functions), torch_api.add_callback(scopes)};
  return true;
}

void RecordFunctions::enable(bool on) {
  for (const uint64_t handle : torch_api.handles)
    (on ? torch_api.enable_callback : torch_api.disable_callback)(handle);
}

const char* RecordFunctions::name_of(const void* record) { return torch_api.name_of(record); }

int64_t RecordFunctions::sequence_of(const void* record) {
  return value_at<int64_t>(address_of(record) + torch_api.inputs_at - sizeof(int64_t));
}

// It reads the tensors' fields itself. PyTorch's functions would call Python for a subclass.
int64_t* RecordFunctions::copy_inputs(const void* record, std::string_view name, int64_t* out,
                                      const int64_t* end) {
  const auto& inputs = value_at<BoxedValues>(address_of(record) + torch_api.inputs_at);
  const std::string_view wanted = numbers_wanted(name);
  int64_t* const start = out;
  for (size_t i = 0; i < inputs.count; ++i) {
    if (end - out < 2 + kMostDimensions) return start;
    const BoxedValue& value = inputs.first[i];
    const char form = inputs.count == wanted.size() ? wanted[i] : '_';
    int64_t* const head = std::exchange(out, out + 2);
    head[0] = form == '_' ? kOtherArgument : kNumbersArgument;
    if (value.tag == kTensorTag) {
      const auto& shape = value_at<TensorShape>(value.payload + torch_api.shape_at);
      const int64_t* sizes = shape.dimensions <= 5
                                 ? shape.sizes.data()
                                 : value_at<const int64_t*>(address_of(&shape.sizes));
      const bool is_defined = shape.elements != 0 || element_type_numbered(shape.type) != nullptr;
      if (is_defined) out = std::copy_n(sizes, std::min(shape.dimensions, kMostDimensions), out);
      if (is_defined) head[0] = shape.type;
    } else if (form == 'n') {
      *out++ = number_of(value);
    } else if (form == 'l' && value.tag != 0) {
      const BoxedValues list = elements_of(value.payload);
      out = std::transform(list.first, list.first + list.count, out, number_of);
    }
    head[1] = out - head - 2;
  }
  return out;
}

std::vector<Argument> RecordFunctions::arguments_in(const int64_t* numbers, const int64_t* end) {
  std::vector<Argument> arguments;
  for (; numbers != end; numbers += 2 + numbers[1]) {
    arguments.push_back({numbers[0] == kOtherArgument     ? Argument::kOther
                         : numbers[0] == kNumbersArgument ? Argument::kNumbers
                                                          : Argument::kTensor,
                         element_type_numbered(numbers[0]),
                         {numbers + 2, numbers + 2 + numbers[1]}});
  }
  return arguments;
}

}  // namespace igt
