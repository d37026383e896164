// The timing of every OpenCL call.
#include "collect/trace/opencl/layer.h"
#include "collect/trace/mpi.h"

#include <dlfcn.h>

#include <memory>
#include <tuple>

#include "collect/debug/opencl_calls.h"
#include "collect/debug/opencl_objects.h"
#include "collect/runtime/per_process.h"
#include "collect/trace/opencl/tracer.h"
#include "collect/trace/pytorch/operations.h"

namespace igt::opencl {

thread_local CurrentCall* current_call = nullptr;

namespace {

cl_icd_dispatch inner_table;
cl_icd_dispatch outer;

struct FunctionInfo {
  const char* name;
  Category category;
};

#define IGT_INFO(name, parameters, category) {#name, Category::category},
constexpr FunctionInfo kFunctions[] = {IGT_OPENCL_FUNCTIONS(IGT_INFO)};
#define IGT_INDEX(name, parameters, category) name##_index,
enum : size_t { IGT_OPENCL_FUNCTIONS(IGT_INDEX) };

// Exit handlers destroy what a driver's threads may still be using, PoCL's compiler for one, and
// any time that igt takes among them makes a crash likelier. So work in flight ends first: glibc
// runs the main thread's own destructors before any handler. It is asked directly, since some
// builds of libstdc++ destroy a thread_local from an ordinary handler.
void settle_before_exit_handlers() {
  thread_local bool asked = false;
  static char in_this_library = 0;
  if (std::exchange(asked, true)) return;
  const auto settle = [](void*) {
    const Stream* stream = Stream::if_connected();
    if (stream == nullptr || stream->pid != getpid() || stream->flusher.stopped()) return;
    with_tracer([](Tracer& tracer) {
      if (tracer.flushing) tracer.pending.settle();
    });
  };
  using Register = int(void (*)(void*), void* argument, void* address_in_library);
  if (auto* add = reinterpret_cast<Register*>(dlsym(RTLD_DEFAULT, "__cxa_thread_atexit_impl"))) {
    add(settle, nullptr, &in_this_library);
  }
}

// Brackets one call of the program.
class Timing {
 public:
  explicit Timing(size_t index) : index_(index), enclosing_(current_call) {
    guarded([&] { tracer_ = Tracer::get(); });
    const Category category = kFunctions[index].category;
    flags_ =
        tracer_ != nullptr ? tracer_->functions[index].flags.load(std::memory_order_relaxed) : 0;
    if (category != Category::kLaunch && category != Category::kCopy) flags_ &= Call::kListed;
    if (flags_ != 0) {
      start_ns_ = now_ns();
      if (!tracer_->stream.gate.is_open(start_ns_)) flags_ = 0;
    }
    if (flags_ != 0) call_.correlation = ++tracer_->last_correlation;
    call_.function = kFunctions[index].name;
    call_.wants_work = (flags_ & Call::kKeepWork) != 0;
    current_call = &call_;
  }
  Timing(const Timing&) = delete;
  Timing& operator=(const Timing&) = delete;
  ~Timing() { current_call = enclosing_; }

  void finish(cl_int result) {
    if (flags_ != 0) guarded([&] { record(result, now_ns()); });
    if (tracer_ == nullptr || !tracer_->flushing) return;
    // An event that igt holds may keep a buffer alive that the program has released.
    const Category category = kFunctions[index_].category;
    if (category == Category::kWait || category == Category::kAllocate ||
        tracer_->stream.flusher.stopped()) {
      tracer_->pending.send_finished();
    }
  }

 private:
  void record(cl_int result, int64_t end_ns) {
    Stream& stream = tracer_->stream;
    Tracer::Function& function = tracer_->functions[index_];
    Call call;
    call.name = function.name_id.load(std::memory_order_relaxed);
    if (call.name <= kOtherName) function.name_id = call.name = stream.name_id(call_.function);
    call.start_ns = start_ns_;
    call.duration_ns = end_ns - start_ns_;
    call.thread = stream.thread_id();
    if (call.thread == static_cast<uint32_t>(stream.pid)) settle_before_exit_handlers();
    call.correlation = call_.correlation;
    call.stream = call_.stream;
    call.api = Api::kOpenCl;
    call.category = kFunctions[index_].category;
    call.result = result;
    call.error = result != CL_SUCCESS ? stream.name_id(error_name(result)) : 0;
    call.flags = flags_ | (call_.command ? Call::kExpectsWork : 0);
    if (call_.command) add_host_context(stream, call);
    stream.ring.write(Message::kCall, call);

    if (auto& launch = call_.failed_launch) {
      launch->start_ns = start_ns_;
      launch->api = call.api;
      launch->call = call.name;
      launch->error = call.error;
      launch->thread = call.thread;
      launch->correlation = call.correlation;
      stream.ring.write(Message::kFailedLaunch, *launch);
    }
    if (auto& command = call_.command) {
      command->call_start_ns = start_ns_;
      command->call_end_ns = end_ns;
      command->work.correlation = call.correlation;
      if (command->work.name == 0) command->work.name = call.name;
      if (!tracer_->flushing && !tracer_->flushing.exchange(true)) {
        follow_rank(stream);
        follow_pytorch(stream);
        stream.add_backend(Api::kOpenCl, tracer_->pending);
      }
      tracer_->pending.add(*command);
    }
  }

  const size_t index_;
  CurrentCall* const enclosing_;  // the driver may call the program back
  Tracer* tracer_ = nullptr;
  CurrentCall call_;
  uint8_t flags_ = 0;
  int64_t start_ns_ = 0;
};

template <class Result, class... Argument>
Result timed_call(size_t index, Result (*function)(Argument...), Argument... arguments) {
  Timing timing(index);
  if constexpr (std::is_void_v<Result>) {
    function(arguments...);
    timing.finish(CL_SUCCESS);
  } else if constexpr (std::is_same_v<Result, cl_int>) {
    const cl_int result = function(arguments...);
    timing.finish(result);
    return result;
  } else {
    // Functions that return a handle report through their last argument, which may be null.
    std::tuple<Argument...> all(arguments...);
    auto& last = std::get<sizeof...(Argument) - 1>(all);
    cl_int own_result = CL_SUCCESS;
    const cl_int* result = &own_result;
    if constexpr (std::is_same_v<decltype(last), cl_int*&>) {
      result = last = last != nullptr ? last : &own_result;
    }
    Result handle = std::apply(function, all);
    if (index == clSVMAlloc_index && !handle) own_result = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    timing.finish(*result);
    return handle;
  }
}

template <auto Member, size_t Index>
void time_calls() {
  if (next.*Member == nullptr) return;
  outer.*Member = [](auto... arguments) {
    return timed_call(Index, inner_table.*Member, arguments...);
  };
}

}  // namespace

const cl_icd_dispatch* make_layer() {
  inner_table = outer = next;
  hook_queues(inner_table);
  hook_commands(inner_table);
  hook_object_state(inner_table);
  debug::observe_objects(inner_table);
  hook_objects(inner_table);
#define IGT_TIME(name, parameters, category) time_calls<&cl_icd_dispatch::name, name##_index>();
  IGT_OPENCL_FUNCTIONS(IGT_TIME)
  return debug::in_front_of(outer);
}

Tracer::Tracer(Stream& owner) : stream(owner), functions(std::size(kFunctions)) { start_again(); }

void Tracer::start_again() {
  ids.restate_devices();
  pending.restate_clocks();
  for (size_t i = 0; i < functions.size(); ++i) {
    functions[i].flags = stream.call_flags(kFunctions[i].name, kFunctions[i].category);
  }
}

Tracer* Tracer::get() { return of_this_process<Tracer>(Stream::get()); }

}  // namespace igt::opencl
