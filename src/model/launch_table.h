#pragma once

#include <unordered_map>

#include "format/catalog.h"

namespace igt {

// The latest calls by their correlation, for work to find. It also counts the launches that no work
// came for, which is how a profiler's dropped records show.
class LaunchTable {
 public:
  struct Launch {
    enum Awaits : uint8_t { kNothing, kKernel, kGraph };
    int64_t start_ns = 0;
    uint32_t correlation = 0, process = 0, scope = 0;
    Awaits awaits = kNothing;
  };
  struct Lost {
    int64_t kernels = 0, graphs = 0;
  };

  LaunchTable(const Catalog& catalog, bool by_process)
      : catalog_(catalog), by_process_(by_process) {}

  void add(const Call& call);

  // Null where its launch was not seen.
  const Launch* take_for(const Work& work);

  Lost finish();

 private:
  enum class Verb : uint8_t { kOther, kKernel, kGraph, kBeginCapture, kEndCapture };

  // A profiler starts and stops in mid-flight, so launches at the edges of a trace may lack work.
  struct Progress {
    int64_t first_answered_ns = INT64_MAX, last_answered_ns = INT64_MIN, last_wait_ns = INT64_MIN;
    int64_t open_captures = 0;
  };

  Launch& slot_of(uint32_t process, uint32_t correlation);
  Verb verb_of(uint32_t name);
  void retire(const Launch& launch);

  const Catalog& catalog_;
  const bool by_process_;
  std::vector<Launch> launches_;
  std::unordered_map<uint32_t, Verb> verbs_;
  std::unordered_map<uint32_t, Progress> processes_;
  Lost lost_;
  int64_t first_launch_ns_ = INT64_MAX, unlinked_kernels_ = 0;
  bool has_answered_graph_ = false;
};

}  // namespace igt
