#pragma once

#include <unordered_map>
#include "format/catalog.h"
#include "gpu/cuda_functions.h"
#include "model/linker.h"

namespace igt {

// Counts the launches that no work came for, which is how a profiler's dropped records show.
class LostLaunches {
 public:
  struct Lost {
    int64_t kernels = 0, graphs = 0;
  };

  explicit LostLaunches(const Catalog& catalog) : catalog_(catalog) {}

  // The flags that say what work the call owes.
  uint8_t on_call(const Call& call);

  // `launch` is null where none was seen.
  void on_work(const Work& work, const Linker::Launch* launch);
  void on_unanswered(const Linker::Launch& launch);

  Lost finish();

 private:
  // A profiler starts and stops in mid-flight, so launches at the edges of a trace may lack work.
  struct Progress {
    int64_t first_answered_ns = INT64_MAX, last_answered_ns = INT64_MIN, last_wait_ns = INT64_MIN;
    int64_t open_captures = 0;
  };

  const Catalog& catalog_;
  std::unordered_map<NameId, const CudaFunction*> functions_;
  std::unordered_map<ProcessId, Progress> processes_;
  Lost lost_;
  int64_t first_launch_ns_ = INT64_MAX, unlinked_kernels_ = 0;
  bool has_answered_graph_ = false;
};

}  // namespace igt
