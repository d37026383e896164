#pragma once

#include <unordered_map>

#include "collect/check/cuda/launches.h"

namespace igt::mem {

// Follows graphs from their capture to their launches. A graph's kernels use the blocks that were
// alive when each was captured, and the memory that its own nodes allocate and free.
class Graphs {
 public:
  explicit Graphs(Checker& checker) : checker_(checker) {}

  // Right after the program's calls on a stream that is being captured.
  CUgraphNode on_captured_launch(const Launch& launch, CUstream stream);  // its node, or null
  void on_captured_allocation(Allocation allocation, CUstream stream);
  void on_captured_free(uint64_t address, CUstream stream);

  // A launch names the captured nodes only while their graph exists. So one that was captured on
  // several streams is destroyed only after what was instantiated from it. True where it is kept.
  bool keeps(CUgraph destroyed);
  void destroy_unneeded();

  // The rest do not call the driver.
  void on_instantiated(CUgraph graph, CUgraphExec runnable);
  void forget(CUgraphExec runnable);

  // When the kernel that comes at that place in the launch was captured. 0 where it is not known.
  Moment moment_of(CUgraphExec runnable, CUgraphNode node, size_t place, const std::string& symbol);

  static inline thread_local uint32_t device_of_launch = 0;  // the id of its name
  void on_allocation_node(uint64_t address, uint64_t padded_bytes);
  void on_free(uint64_t address, uint32_t stack);

 private:
  struct Capture {
    uint64_t id = 0;
    CUstream only_stream = nullptr;
    std::vector<std::pair<Moment, std::shared_ptr<const Kernel>>> kernels;
    std::unordered_map<CUgraphNode, size_t> places;
  };

  void check_arguments(const Launch& launch, uint64_t capture);

  Checker& checker_;
  std::mutex mutex_;
  std::unordered_map<CUgraph, std::shared_ptr<Capture>> captured_;
  std::unordered_map<CUgraphExec, std::shared_ptr<Capture>> instantiated_;
  std::vector<std::pair<CUgraph, std::weak_ptr<Capture>>> kept_;
  std::map<std::pair<uint64_t, uint64_t>, Allocation> allocations_;  // by address and padded size
};

}  // namespace igt::mem
