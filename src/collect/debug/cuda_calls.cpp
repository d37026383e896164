#include "collect/debug/cuda_calls.h"

#include "base/bytes.h"
#include "base/process.h"
#include "base/strings.h"
#include "collect/cuda/kernels.h"
#include "collect/debug/cuda_arguments.h"
#include "collect/debug/debugger.h"

namespace igt::debug {
namespace {

// A call that this thread is inside.
struct Frame {
  const CudaCalls::Function* function;
  uint64_t began;      // the moment of ObjectList
  uint64_t last_made;  // by a call inside it
  Order order;
  bool can_stop;
  bool is_unnamed;  // a launch whose kernel only the driver's call will name
};

thread_local struct {
  std::array<Frame, 8> frames;
  size_t depth;
} this_thread;

bool is_own_thread() {
  thread_local const bool is = own_thread_name() == "igt-flush";
  return is;
}

std::optional<std::vector<size_t>> parameter_sizes(uint64_t handle) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  CUfunction function = function_to_launch(reinterpret_cast<CUfunction>(handle));
  const auto parameters = function != nullptr ? parameters_of(function) : std::nullopt;
  if (!parameters || parameters->empty()) return std::nullopt;
  std::vector<size_t> sizes;
  for (const KernelParameter& each : *parameters) sizes.push_back(each.bytes);
  return sizes;
}

class CudaCall final : public ApiCall {
 public:
  CudaCall(const Debugger& debugger, Frame& frame, const CUpti_CallbackData& data)
      : debugger_(debugger), frame_(frame), known_(*frame.function), data_(data) {
    function = known_.name.c_str();
    launches_kernel =
        known_.role == CudaRole::kLaunchKernel || known_.role == CudaRole::kLaunchKernelConfig;
    order = frame.order;
  }

  // Nothing where the function returns something else. Only as the call returns.
  std::optional<int> result() const {
    if (data_.functionReturnValue == nullptr || known_.has(CudaFunction::kNoStatus)) {
      return std::nullopt;
    }
    return *static_cast<const int*>(data_.functionReturnValue);
  }

  bool failed() const {
    const int code = result().value_or(0);
    return code != 0 && code != CUDA_ERROR_NOT_READY && known_.can_fail();
  }

  std::string kernel_symbol() override {
    std::string symbol = checked_symbol(data_.symbolName);
    frame_.is_unnamed = symbol.empty();
    return symbol;
  }

  void describe(StoppedCall& stop) override {
    const void* parameters = data_.functionParams;
    const auto code = stop.returned ? result() : std::nullopt;
    describe_cuda_arguments(debugger_.objects, known_.callback_name, parameters, code == 0, stop);
    if (launches_kernel) {
      // Only a handle whose kernel CUPTI could name is safe to ask the driver about.
      const auto handle = cuda_argument(known_.callback_name, parameters, "f");
      describe_cuda_kernel(debugger_.objects, known_.callback_name, parameters,
                           handle && !stop.kernel.empty() ? parameter_sizes(*handle) : std::nullopt,
                           stop);
    }
    if (is_capturing) stop.no_profile_because = "a stream is being captured into a graph";
    if (code == 0) stop.result = known_.from_runtime ? "cudaSuccess" : "CUDA_SUCCESS";
    if (code && code != 0) stop.result = cuda_error_name(known_.from_runtime, *code);
  }

  bool is_capturing = false;

 private:
  const Debugger& debugger_;
  Frame& frame_;
  const CudaCalls::Function& known_;
  const CUpti_CallbackData& data_;
};

// The runtime's calls make the driver's, and whichever returns first adds the object.
void follow_objects(Debugger& debugger, Frame& frame, const CUpti_CallbackData& data) {
  const CudaCalls::Function& function = *frame.function;
  if (function.parameters == nullptr || data.functionParams == nullptr) return;
  auto made = apply(function.effect, *function.parameters, data.functionParams,
                    address_of(data.context), frame.began, debugger.objects);
  if (!made || made->handle == frame.last_made) return;
  Frame& outermost = this_thread.depth > 0 ? this_thread.frames[0] : frame;
  outermost.last_made = made->handle;
  made->call = (made->kind == ObjectKind::kModule ? frame : outermost).function->name;
  debugger.add_object(std::move(*made));
}

}  // namespace

bool CudaCalls::add(bool from_runtime, CUpti_CallbackId id, const char* callback_name) {
  Function function{cuda_callback(callback_name), callback_name, from_runtime};
  if (function.has(CudaFunction::kFindsFunctions)) return false;
  if (find(from_runtime, id) != nullptr) return true;
  function.parameters = cuda_parameters_of(function.callback_name);
  auto& functions = from_runtime ? runtime_ : driver_;
  if (id >= functions.size()) functions.resize(id + 1);
  functions[id] = std::move(function);
  return true;
}

const CudaCalls::Function* CudaCalls::find(bool from_runtime, CUpti_CallbackId id) const {
  const auto& functions = from_runtime ? runtime_ : driver_;
  return id < functions.size() && !functions[id].callback_name.empty() ? &functions[id] : nullptr;
}

void CudaCalls::enter(bool from_runtime, CUpti_CallbackId id, const CUpti_CallbackData& data,
                      bool is_capturing) const {
  const Function* function = find(from_runtime, id);
  Debugger* debugger = function != nullptr && !is_own_thread() ? Debugger::get() : nullptr;
  auto& [frames, depth] = this_thread;
  if (debugger == nullptr || depth == frames.size()) return;
  Frame& frame = frames[depth++] = {function, 0, 0, Order::kGo, false, false};
  CudaCall call(*debugger, frame, data);
  call.is_capturing = is_capturing;
  frame.can_stop =
      depth == 1 || (call.launches_kernel && frames[0].is_unnamed && frames[0].order == Order::kGo);
  if (frame.can_stop) debugger->before(call);
  frame.order = call.order;
  if (depth > 1 && frame.order == Order::kProfile) {  // the kernel is linked to the outermost call
    frames[0].order = Order::kProfile;
    frame.can_stop = false;
  }
  frame.began = debugger->objects.moment();
}

void CudaCalls::leave(bool from_runtime, CUpti_CallbackId id,
                      const CUpti_CallbackData& data) const {
  const Function* function = find(from_runtime, id);
  auto& [frames, depth] = this_thread;
  size_t place = depth;
  while (place > 0 && frames[place - 1].function != function) --place;
  if (place == 0) return;  // it began before tracing did
  depth = place - 1;
  Frame frame = frames[depth];
  Debugger* debugger = Debugger::get();
  if (debugger == nullptr) return;
  CudaCall call(*debugger, frame, data);
  if (function->effect.shape != CudaEffect::kNothing && call.result() == 0)
    follow_objects(*debugger, frame, data);
  if (!frame.can_stop) return;
  // What igt asks the driver meanwhile is inside this call too.
  depth = place;
  guarded([&] { debugger->after(call, call.failed()); });
  depth = place - 1;
}

bool CudaCalls::is_profiling() {
  const auto& [frames, depth] = this_thread;
  return std::any_of(frames.begin(), frames.begin() + depth,
                     [](const Frame& frame) { return frame.order == Order::kProfile; });
}

void CudaCalls::on_context_end(CUcontext context) {
  Debugger* debugger = context != nullptr ? Debugger::get() : nullptr;
  if (debugger != nullptr) debugger->objects.end_context(address_of(context));
}

}  // namespace igt::debug
