// --check exact. NVIDIA's Sanitizer API calls igt's patches before each access of each kernel.
#include <chrono>

#include "base/strings.h"
#include "collect/check/cuda/exact/device_state.h"
#include "collect/check/cuda/exact/modules.h"
#include "collect/check/cuda/faults/fault_reader.h"
#include "collect/check/cuda/kernel_check.h"
#include "format/session_variables.h"
#include "gpu/drivers/sanitizer_search.h"

namespace igt::mem {
namespace {

static_assert(kLaunchBits == Launches::kIdBits);

// The launch that this thread's hook is making.
thread_local const Launch* hooked_launch = nullptr;
thread_local std::vector<KernelRun>* hooked_runs = nullptr;
thread_local bool in_callback = false;
thread_local uint64_t faults_before_copy = 0;
thread_local size_t kernel_nodes = 0;  // so far, of the graph that is being launched

// The runtime refuses these by itself where they are too long, so no hook sees them.
constexpr std::array kSymbolCopies{SANITIZER_CBID_RUNTIME_API_cudaMemcpyToSymbol,
                                   SANITIZER_CBID_RUNTIME_API_cudaMemcpyToSymbol_ptds,
                                   SANITIZER_CBID_RUNTIME_API_cudaMemcpyToSymbolAsync,
                                   SANITIZER_CBID_RUNTIME_API_cudaMemcpyToSymbolAsync_ptsz,
                                   SANITIZER_CBID_RUNTIME_API_cudaMemcpyFromSymbol,
                                   SANITIZER_CBID_RUNTIME_API_cudaMemcpyFromSymbol_ptds,
                                   SANITIZER_CBID_RUNTIME_API_cudaMemcpyFromSymbolAsync,
                                   SANITIZER_CBID_RUNTIME_API_cudaMemcpyFromSymbolAsync_ptsz};
struct SymbolCopy {
  const void *to, *from;
  size_t bytes;
};

const KernelCode* code_of(const Launch& launch) {
  return static_cast<const KernelCode*>(launch.code.get());
}

class ExactCheck final : public KernelCheck, FaultPlaces {
 public:
  ExactCheck(Checker& checker, Launches& launches, Graphs& graphs, const std::string& library,
             std::function<void(CUcontext)> on_context_end)
      : checker_(checker),
        launches_(launches),
        graphs_(graphs),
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
    for (const auto id : kSymbolCopies)
      api_.enable_one(1, subscriber, SANITIZER_CB_DOMAIN_RUNTIME_API, id);
    return {};
  }

  bool sees_nodes() const override { return true; }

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

  void learn_variables() override { modules_.add_variables(); }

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
        : state(owner.checker_, owner.api_, handle), reader(owner.checker_, owner) {}
    DeviceState state;
    FaultReader reader;
  };

  // In a graph, the id may be that of a later node.
  std::optional<Launch> launch_at(uint32_t id, uint64_t pc) {
    auto named = launches_.find(id);
    for (auto each = named; each && each->is_node; each = launches_.find(--id)) {
      if (pc - code_of(*each)->start < code_of(*each)->bytes) return each;
    }
    return named;
  }

  std::optional<Source> source_of(uint32_t id, uint64_t pc) override {
    const auto launch = launch_at(id, pc);
    if (!launch || !launch->code) return std::nullopt;
    const KernelCode& code = *code_of(*launch);
    return Source{*launch, !code.module || code.module->has_unnamed_data,
                  code.module && code.module->launches_kernels, code.shared_end.has_value()};
  }

  uint32_t stack_at(uint32_t id, uint64_t pc, const CallRecord* calls) override {
    const auto launch = launch_at(id, pc);
    return launch && launch->code ? modules_.stack_at(*code_of(*launch), pc, calls) : 0;
  }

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
      on_launch(*static_cast<const Sanitizer_LaunchData*>(data), nullptr);
    } else if (domain == SANITIZER_CB_DOMAIN_GRAPHS) {
      on_graph(id, data);
    } else if (domain == SANITIZER_CB_DOMAIN_RUNTIME_API) {
      on_symbol_copy(*static_cast<const Sanitizer_CallbackData*>(data));
    } else if (domain == SANITIZER_CB_DOMAIN_SYNCHRONIZE &&
               id == SANITIZER_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED) {
      context_of(static_cast<const Sanitizer_SynchronizeData*>(data)->context)
          ->state.context_was_idle();
    }
  }

  void on_symbol_copy(const Sanitizer_CallbackData& call) {
    const auto& copy = *static_cast<const SymbolCopy*>(call.functionParams);
    if (call.callbackSite == SANITIZER_API_ENTER) {
      faults_before_copy = faults_of_this_thread;
    } else if (*static_cast<const int*>(call.functionReturnValue) == CUDA_ERROR_INVALID_VALUE &&
               faults_before_copy == faults_of_this_thread && copy.to != nullptr &&
               copy.from != nullptr) {
      checker_.report_call(FaultKind::kCopy, call.functionName, {}, 0, copy.bytes);
    }
  }

  void on_graph(Sanitizer_CallbackId id, const void* data) {
    const auto* made = static_cast<const Sanitizer_GraphExecData*>(data);
    switch (id) {
      case SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED:
        graphs_.on_instantiated(made->graph, made->graphExec);
        if (made->containsDeviceGraphLaunches == 0) return;
        return checker_.withhold_verdict(
            "A kernel may launch graphs, and --check exact cannot follow those. --check guard can");
      case SANITIZER_CBID_GRAPHS_GRAPHEXEC_DESTROYING: return graphs_.forget(made->graphExec);
      case SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN: kernel_nodes = 0; return;
      case SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN:
        return on_node(*static_cast<const Sanitizer_GraphNodeLaunchData*>(data));
      default: return;
    }
  }

  void on_node(const Sanitizer_GraphNodeLaunchData& node) {
    if (node.isGraphUpload != 0) return;
    if (node.nodeType == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
      graphs_.on_allocation_node(node.memAllocData.address, node.memAllocData.size);
    if (node.nodeType == CU_GRAPH_NODE_TYPE_MEM_FREE) graphs_.on_free(node.memFreeAddress, 0);
    if (node.nodeType == CU_GRAPH_NODE_TYPE_KERNEL) on_launch(node.launchData, &node);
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

  void on_launch(const Sanitizer_LaunchData& data, const Sanitizer_GraphNodeLaunchData* of_graph) {
    constexpr uint32_t kFarthest = (1U << kSharedEndBits) - 1;
    const auto code = modules_.kernel_of(data);
    const bool is_node = of_graph != nullptr;
    std::optional<GraphNode> node;
    if (is_node) {
      node = GraphNode{data.gridId, code->shared_end.value_or(kFarthest),
                       graphs_.moment_of(of_graph->graphExec, of_graph->node, kernel_nodes++,
                                         code->kernel->symbol)};
    }
    if (code->module && code->module->is_rewritten) return;
    Launch launch = hooked_launch != nullptr ? *hooked_launch : Launch();
    if (hooked_launch == nullptr) launch.site = LaunchSite::now_at(checker_.stacks.here());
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
      const uint64_t table =
          context_of(data.context)->state.table_for(stream, launch.whole_pools, node);
      const uint32_t shared_end = code->shared_end
                                      ? *code->shared_end + launch.dynamic_shared_bytes.value_or(0)
                                      : kFarthest;
      const bool is_own = launch.dynamic_shared_bytes && !code->module->launches_kernels;
      if (table != 0) {
        word = table >> kTableAlignmentBits << kTableShift |
               uint64_t{Launches::id_of(launch.tick)} << kLaunchShift |
               (is_own ? std::min(shared_end, kFarthest) : kMayBeAnothers);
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
    if (word != 0 && !said_.exchange(true)) {
      checker_.unchecked(
          "In kernels that the Sanitizer API checks: local and constant memory, textures, "
          "surfaces, "
          "tensor-map copies, the operands of warpgroup MMA, and a jump into another allocation "
          "or shared array");
      checker_.unchecked(kPoolsNote);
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
  Graphs& graphs_;
  const SanitizerApi api_;
  Modules modules_;
  const std::function<void(CUcontext)> on_context_end_;
  std::atomic<bool> said_ = false;
  std::mutex contexts_mutex_;
  std::map<CUcontext, std::shared_ptr<Context>> contexts_;
  std::timed_mutex reading_;
};

}  // namespace

std::unique_ptr<KernelCheck> start_exact_check(
    Checker& checker, Launches& launches, Graphs& graphs,
    const std::function<void(CUcontext)>& on_context_end) {
  const std::string library = environment_value(kSanitizerVariable);
  std::string problem = std::string("NVIDIA's Sanitizer API was not found. ") + kSanitizerAdvice;
  if (!library.empty()) {
    auto check = std::make_unique<ExactCheck>(checker, launches, graphs, library, on_context_end);
    const std::string failure = check->subscribe();
    if (failure.empty()) return check;
    problem = library + " could not be used: " + failure;
  }
  checker.stream.note("igt could not run --check exact, since " + problem);
  return nullptr;
}

}  // namespace igt::mem
