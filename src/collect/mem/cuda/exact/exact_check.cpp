// --check exact. NVIDIA's Sanitizer API calls igt's patches before each access of each kernel.
#include <chrono>

#include "base/strings.h"
#include "collect/mem/cuda/exact/device_state.h"
#include "collect/mem/cuda/exact/fault_reader.h"
#include "collect/mem/cuda/kernel_check.h"
#include "gpu/drivers/sanitizer_search.h"

namespace igt::mem {
namespace {

static_assert(kLaunchBits == Launches::kIdBits);

// The launch that this thread's hook is making.
thread_local const Launch* hooked_launch = nullptr;
thread_local std::vector<KernelRun>* hooked_runs = nullptr;
thread_local bool in_callback = false;

class ExactCheck final : public KernelCheck {
 public:
  ExactCheck(Checker& checker, Launches& launches, const std::string& library,
             std::function<void(CUcontext)> on_context_end)
      : checker_(checker),
        launches_(launches),
        api_(library),
        modules_(checker, api_),
        on_context_end_(std::move(on_context_end)) {}

  // Returns what went wrong, or nothing.
  std::string subscribe() {
    if (!api_.is_whole)
      return api_.library ? "it lacks a function that igt needs" : api_.library.error();
    Sanitizer_SubscriberHandle subscriber = nullptr;
    const SanitizerResult result = api_.subscribe(&subscriber, on_callback, this);
    if (result != SANITIZER_SUCCESS) return api_.text_of(result);
    for (const auto domain : {SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CB_DOMAIN_LAUNCH,
                              SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CB_DOMAIN_SYNCHRONIZE}) {
      api_.enable(1, subscriber, domain);
    }
    return {};
  }

  CUresult launch(Launch& launch, CUstream /*stream*/,
                  const std::function<CUresult()>& run) override {
    modules_.add_variables();
    std::vector<KernelRun> runs;
    hooked_launch = &launch;
    hooked_runs = &runs;
    const CUresult result = run();
    hooked_launch = nullptr;
    hooked_runs = nullptr;
    launch.runs = std::move(runs);
    launch.tick = kNow;
    return result;
  }

  CUresult collect() override {
    modules_.add_variables();
    const std::lock_guard lock(reading_);
    for (const auto& context : all_contexts()) {
      const Mailbox* mailbox = context->state.mailbox();
      if (mailbox != nullptr && context->reader.read(*mailbox, true)) found_ = true;
    }
    return CUDA_SUCCESS;
  }

  void gpu_went_on() override {
    const std::lock_guard lock(reading_);
    found_ = false;
    for (const auto& context : all_contexts()) context->reader.drop_doubts();
  }

  uint32_t stack_of_traps(const KernelRun& run) override {
    const std::lock_guard lock(reading_);
    return run.code ? modules_.stack_of_traps(*static_cast<const KernelCode*>(run.code.get())) : 0;
  }

  bool explain_stop(bool of_memory) override {
    if (!of_memory) return found_;
    const std::lock_guard lock(reading_);
    for (const auto& context : all_contexts()) {
      if (context->reader.report_doubts()) found_ = true;
    }
    return found_;
  }

  void before_end(CUcontext ending) override {
    collect();
    const std::lock_guard lock(reading_);
    for (const auto& context : all_contexts()) {
      const Mailbox* mailbox = context->state.mailbox();
      if (ending == nullptr && mailbox != nullptr) context->reader.finish(*mailbox);
    }
  }

 private:
  struct Context {
    Context(ExactCheck& owner, CUcontext handle)
        : state(owner.checker_, owner.api_, handle),
          reader(owner.checker_, owner.launches_, owner.modules_) {}
    DeviceState state;
    FaultReader reader;
  };

  std::shared_ptr<Context> context_of(CUcontext handle) {
    const std::lock_guard lock(contexts_mutex_);
    auto& context = contexts_[handle];
    if (!context) context = std::make_shared<Context>(*this, handle);
    return context;
  }

  std::vector<std::shared_ptr<Context>> all_contexts() {
    std::vector<std::shared_ptr<Context>> all;
    const std::lock_guard lock(contexts_mutex_);
    for (const auto& entry : contexts_) all.push_back(entry.second);
    return all;
  }

  static void on_callback(void* self, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                          const void* data) {
    if (std::exchange(in_callback, true)) return;
    const bool was_in_hook = std::exchange(in_hook, true);
    guarded([&] { static_cast<ExactCheck*>(self)->dispatch(domain, id, data); });
    in_hook = was_in_hook;
    in_callback = false;
  }

  void dispatch(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void* data) {
    if (domain == SANITIZER_CB_DOMAIN_RESOURCE) {
      on_resource(id, data);
    } else if (domain == SANITIZER_CB_DOMAIN_LAUNCH && id == SANITIZER_CBID_LAUNCH_BEGIN) {
      on_launch(*static_cast<const Sanitizer_LaunchData*>(data), false);
    } else if (domain == SANITIZER_CB_DOMAIN_GRAPHS) {
      if (id == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN)
        on_node(*static_cast<const Sanitizer_GraphNodeLaunchData*>(data));
      if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED &&
          static_cast<const Sanitizer_GraphExecData*>(data)->containsDeviceGraphLaunches != 0) {
        checker_.withhold_verdict(
            "A kernel may launch graphs, and --check exact cannot follow those. --check guard can");
      }
    } else if (domain == SANITIZER_CB_DOMAIN_SYNCHRONIZE &&
               id == SANITIZER_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED) {
      context_of(static_cast<const Sanitizer_SynchronizeData*>(data)->context)
          ->state.context_was_idle();
    }
  }

  void on_node(const Sanitizer_GraphNodeLaunchData& node) {
    if (node.nodeType == CU_GRAPH_NODE_TYPE_MEM_ALLOC) add_memory(node.memAllocData);
    if (node.isGraphUpload != 0) return;
    if (node.nodeType == CU_GRAPH_NODE_TYPE_KERNEL) on_launch(node.launchData, true);
    if (node.nodeType == CU_GRAPH_NODE_TYPE_MEMSET) check_still_there(node.memsetData.address);
    if (node.nodeType == CU_GRAPH_NODE_TYPE_MEMCPY) {
      check_still_there(node.memcpyData.srcAddress);
      check_still_there(node.memcpyData.dstAddress);
    }
  }

  // A node's ranges were checked when it was made, but the memory may have been freed since.
  void check_still_there(uint64_t address) {
    AllocationFacts facts;
    {
      const auto registry = checker_.registry();
      if (const Allocation* found = registry->outer_at(address)) facts = found->facts_at(kNow);
    }
    if (facts.freed != 0)
      checker_.report_call(FaultKind::kUseAfterFree, "cuGraphLaunch", facts, address);
  }

  void on_resource(Sanitizer_CallbackId id, const void* data) {
    const auto* memory = static_cast<const Sanitizer_ResourceMemoryData*>(data);
    switch (id) {
      case SANITIZER_CBID_RESOURCE_MODULE_LOADED:
        return modules_.loaded(*static_cast<const Sanitizer_ResourceModuleData*>(data));
      case SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
        return modules_.unloading(static_cast<const Sanitizer_ResourceModuleData*>(data)->module);
      case SANITIZER_CBID_RESOURCE_STREAM_DESTROY_STARTING: {
        const auto& stream = *static_cast<const Sanitizer_ResourceStreamData*>(data);
        return context_of(stream.context)->state.stream_ended(stream.hStream);
      }
      case SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
        return on_context_ending(static_cast<const Sanitizer_ResourceContextData*>(data)->context);
      case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC:
      case SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC:
      case SANITIZER_CBID_RESOURCE_MEMORY_ALLOC_ASYNC:
      case SANITIZER_CBID_RESOURCE_MEMPOOL_IMPORT_POINTER:
        if (!in_tracked_call) add_memory(*memory);
        return;
      case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE:
      case SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE:
        return remove_untracked(checker_, Memory::kForeign, memory->address);
      default: return;
    }
  }

  // The driver's own workspaces, and whatever else came by no hook.
  void add_memory(const Sanitizer_ResourceMemoryData& memory) {
    add_untracked(checker_, Memory::kForeign, memory.address, memory.size, memory.context);
  }

  void on_launch(const Sanitizer_LaunchData& data, bool is_node) {
    const auto code = modules_.kernel_of(data);
    Launch launch = hooked_launch != nullptr ? *hooked_launch : Launch();
    if (hooked_launch == nullptr) launch.stack = checker_.stacks.here();
    // The driver may run a kernel of its own within the program's launch.
    const bool is_drivers = launch.kernel && launch.kernel->symbol != code->kernel->symbol;
    if (is_drivers) launch.dynamic_shared_bytes.reset();
    if (hooked_runs != nullptr && !is_drivers) hooked_runs->push_back({code->kernel, code});
    launch.kernel = code->kernel;
    launch.code = code;
    launch.whole_pools |= is_node;
    launch.is_node = is_node;
    Sanitizer_StreamHandle stream =
        is_node && data.hApiStream != nullptr ? data.hApiStream : data.hStream;
    uint64_t word = 0;
    if (code->module && code->module->is_patched) {
      launches_.add(launch);
      // Even a kernel that is not selected must tell of what it allocates.
      const uint64_t table = context_of(data.context)->state.table_for(stream, launch.whole_pools);
      constexpr uint32_t kFarthest = (1U << kSharedEndBits) - 1;
      const uint32_t shared_end = code->shared_end
                                      ? *code->shared_end + launch.dynamic_shared_bytes.value_or(0)
                                      : kFarthest;
      const bool is_own = launch.dynamic_shared_bytes && !code->module->launches_kernels;
      if (table != 0) {
        word = table >> kTableAlignmentBits << kTableShift |
               uint64_t{Launches::id_of(launch.tick)} << kLaunchShift |
               (is_own ? 0 : kMayBeAnothers) | std::min(shared_end, kFarthest);
        if (static_cast<uint32_t>(word) == 0) word |= 1;
      }
      const auto* given = reinterpret_cast<void*>(word);  // NOLINT(performance-no-int-to-ptr)
      const auto result = api_.set_launch_data(data.hLaunch, data.function, stream, given);
      if (result != SANITIZER_SUCCESS)
        checker_.withhold_verdict("Launches could not be given igt's tables: " +
                                  api_.text_of(result));
      if (result != SANITIZER_SUCCESS) word = 0;
    }
    if (word != 0 || !code->kernel->selected) checker_.count_launch(code->kernel->selected);
    if (word == 0 && code->kernel->selected && hooked_launch != nullptr && !is_drivers)
      checker_.count_unchecked_launches(1);
    if (is_node && !said_of_graphs_.exchange(true)) {
      checker_.unchecked(
          "In graphs, the up to 255 bytes by which the GPU rounds up a kernel's shared memory");
    }
    if (word != 0 && !said_.exchange(true)) {
      checker_.unchecked(
          "Local and constant memory, textures and surfaces, tensor-map copies, the operands of "
          "warpgroup MMA, and overruns from one shared array or device variable into the next");
    }
  }

  void on_context_ending(CUcontext handle) {
    // The thread that is reading may be waiting for the driver, which is waiting for this one.
    const std::unique_lock reading(reading_, std::chrono::seconds(2));
    modules_.context_ending(handle);
    const auto context = context_of(handle);
    const Mailbox* mailbox = context->state.mailbox();
    if (reading && mailbox != nullptr) {
      context->reader.read(*mailbox, false);
      context->reader.finish(*mailbox);
    }
    {
      const std::lock_guard lock(contexts_mutex_);
      contexts_.erase(handle);
    }
    on_context_end_(handle);
  }

  Checker& checker_;
  Launches& launches_;
  const SanitizerApi api_;
  Modules modules_;
  const std::function<void(CUcontext)> on_context_end_;
  std::atomic<bool> said_ = false, said_of_graphs_ = false;
  std::mutex contexts_mutex_;
  std::map<CUcontext, std::shared_ptr<Context>> contexts_;
  std::timed_mutex reading_;
};

}  // namespace

std::unique_ptr<KernelCheck> start_exact_check(
    Checker& checker, Launches& launches, const std::function<void(CUcontext)>& on_context_end) {
  const std::string library = environment_value(kSanitizerVariable);
  std::string problem = std::string("NVIDIA's Sanitizer API was not found. ") + kSanitizerAdvice;
  if (!library.empty()) {
    auto check = std::make_unique<ExactCheck>(checker, launches, library, on_context_end);
    const std::string failure = check->subscribe();
    if (failure.empty()) return check;
    problem = library + " could not be used: " + failure;
  }
  checker.stream.note("igt ran --check guard instead of exact, since " + problem);
  return nullptr;
}

}  // namespace igt::mem
