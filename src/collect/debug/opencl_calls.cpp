#include "collect/debug/opencl_calls.h"

#include <tuple>

#include "base/strings.h"
#include "collect/debug/opencl_objects.h"

namespace igt::debug {
namespace {

const cl_icd_dispatch* behind = nullptr;

struct Function {
  const char* name = nullptr;
  bool launches_kernel = false;
  bool fails_with_null = false;
};

Function function_named(const char* name) {
  const std::string_view text = name;
  return {name, text == "clEnqueueNDRangeKernel" || text == "clEnqueueTask", text == "clSVMAlloc"};
}

class OpenClCall final : public ApiCall {
 public:
  OpenClCall(const Function& known, OpenClArguments arguments)
      : known_(known), arguments_(arguments) {
    function = known.name;
    launches_kernel = known.launches_kernel;
    guarded([&] {
      debugger_ = Debugger::get();
      if (debugger_ == nullptr) return;
      debugger_->before(*this);
    });
  }

  // No result: the function reports none.
  void finish(std::optional<cl_int> result, std::optional<uint64_t> returned) {
    if (debugger_ == nullptr) return;
    result_ = result;
    returned_ = returned;
    const bool failed = result.value_or(CL_SUCCESS) != CL_SUCCESS ||
                        (known_.fails_with_null && returned == uint64_t{0});
    guarded([&] {
      if (!failed && order == Order::kProfile) {
        opencl::next.clFlush(arguments_.as<cl_command_queue>(0));
      }
      debugger_->after(*this, failed);
    });
  }

  std::string kernel_symbol() override { return opencl_kernel_name(arguments_.words[1]); }

  void describe(StoppedCall& stop) override {
    const ValueWriter writer = opencl_writer(debugger_->objects);
    describe_opencl_arguments(writer, arguments_, stop.returned && !stop.failed, stop);
    for (size_t i = 0; i < stop.arguments.size(); ++i) {
      if (stop.arguments[i].type != "cl_kernel") continue;
      const std::string name = opencl_kernel_name(arguments_.words[i]);
      if (!name.empty()) stop.arguments[i].value += " (" + name + ")";
    }
    if (launches_kernel) describe_opencl_kernel(*debugger_, arguments_.words[1], stop);
    if (returned_) stop.returned_value = writer.address(*returned_);
    if (!result_) return;
    stop.result = *result_ == CL_SUCCESS ? "CL_SUCCESS" : opencl::error_name(*result_);
    if (result_ == CL_BUILD_PROGRAM_FAILURE || result_ == CL_COMPILE_PROGRAM_FAILURE) {
      stop.build_log = opencl_build_log(arguments_.words[0]);
    }
  }

 private:
  const Function& known_;
  const OpenClArguments arguments_;
  Debugger* debugger_ = nullptr;
  std::optional<cl_int> result_;
  std::optional<uint64_t> returned_;
};

template <class Value>
uint64_t word_of(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<uint64_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

template <class Result, class... Argument>
Result debugged_call(const Function& known, Result (*function)(Argument...),
                     Argument... arguments) {
  static constexpr std::array<Layout, sizeof...(Argument)> kLayouts{layout_of<Argument>()...};
  const std::array<uint64_t, sizeof...(Argument)> words{word_of(arguments)...};
  OpenClCall call(known, {words.data(), kLayouts.data(), words.size()});
  if constexpr (std::is_void_v<Result>) {
    function(arguments...);
    call.finish({}, {});
  } else if constexpr (std::is_same_v<Result, cl_int>) {
    const cl_int result = function(arguments...);
    call.finish(result, {});
    return result;
  } else {
    // Functions that return a handle report through their last argument, which may be null.
    std::tuple<Argument...> all(arguments...);
    auto& last = std::get<sizeof...(Argument) - 1>(all);
    [[maybe_unused]] cl_int own_result = CL_SUCCESS;
    const cl_int* result = nullptr;
    if constexpr (std::is_same_v<decltype(last), cl_int*&>) {
      result = last = last != nullptr ? last : &own_result;
    }
    Result handle = std::apply(function, all);
    call.finish(result != nullptr ? std::optional(*result) : std::nullopt, word_of(handle));
    return handle;
  }
}

template <auto Member>
void debug_calls(cl_icd_dispatch& table, const char* name) {
  static Function known;
  known = function_named(name);
  if (behind->*Member == nullptr) return;
  table.*Member = [](auto... all) { return debugged_call(known, behind->*Member, all...); };
}

}  // namespace

const cl_icd_dispatch* in_front_of(const cl_icd_dispatch& traced) {
  if (environment_value(kDebugVariable).empty()) return &traced;
  static cl_icd_dispatch table;
  table = traced;
  behind = &traced;
#define IGT_DEBUG(name, parameters, category) debug_calls<&cl_icd_dispatch::name>(table, #name);
  IGT_OPENCL_FUNCTIONS(IGT_DEBUG)
  return &table;
}

}  // namespace igt::debug
