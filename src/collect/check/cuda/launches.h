#pragma once

#include <unordered_map>

#include "collect/check/checker.h"
#include "collect/cuda/kernels.h"

namespace igt::mem {

struct Kernel {
  std::string symbol;
  bool selected = true;  // by --kernel
  std::vector<KernelParameter> parameters;
  CUfunction function = nullptr;  // in its context, where the driver has named it
};

// What stands for the kernel where only its graph is known.
constexpr const char* kWholeGraph = "(a graph)";

struct KernelRun {
  std::shared_ptr<const Kernel> kernel;
  std::shared_ptr<const void> code;
  uint32_t rewritten = 0;  // its number, where it has inline checks
};

struct Launch {
  std::shared_ptr<const Kernel> kernel;  // none for a whole graph
  LaunchSite site;
  std::vector<uint64_t> arguments;  // the words of its parameters that may be pointers
  std::vector<uint16_t> places;     // where among its parameters each of those first is
  std::vector<uint64_t> pointers;   // those of them that cannot be a large struct's leftovers
  Tick made_at = 0;                 // what is born later is not meant
  std::optional<uint32_t> dynamic_shared_bytes;
  bool whole_pools = false;  // it may use blocks that have been freed, as a graph does
  bool is_node = false;      // of a graph
  Tick tick = 0;
  std::shared_ptr<const void> code;  // for the exact check
  std::vector<KernelRun> runs;       // what that saw it start: for a graph, each node

  std::string symbol() const { return kernel ? kernel->symbol : ""; }
};

// The other way to pass parameters: as one buffer, in a list of keys and values.
std::string_view buffer_of_list(void** list);

// For a kernel that was given a pointer to memory that is gone before it ends.
void report_use_after_free(Checker& checker, const Launch& launch, uint64_t pointer,
                           const AllocationFacts& freed);

// The latest launches, so that a fault can be traced to its own when it turns up.
class Launches {
 public:
  static constexpr uint32_t kIdBits = 17;
  static uint32_t id_of(Tick tick) { return tick % (1U << kIdBits); }

  explicit Launches(Checker& checker) : checker_(checker) {}

  // The arguments are those of cuLaunchKernel. This loads the kernel, if it is not loaded yet.
  Launch describe(CUfunction function, void** parameters, void** extra);

  // Their handles may now be given to others.
  void forget_kernels();

  // Gives it its tick.
  void add(Launch& launch);

  // Nothing where it is too long ago.
  std::optional<Launch> find(uint32_t id);

  // Of that kernel, or with no symbol of any.
  std::optional<Launch> latest(const std::string& symbol);

  std::shared_ptr<const Kernel> kernel_of(CUfunction function);

 private:
  Checker& checker_;
  std::mutex mutex_;
  std::map<std::pair<CUcontext, CUfunction>, std::shared_ptr<const Kernel>> kernels_;
  std::deque<Launch> recent_;
};

}  // namespace igt::mem
