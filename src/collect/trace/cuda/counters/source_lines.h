#pragma once

#include <map>
#include <mutex>

#include "collect/trace/cuda/counters/pc_sampler.h"

namespace igt {

// Finds the source line of an instruction, in the loaded cubins that have line information.
class SourceLines {
 public:
  explicit SourceLines(const ProfilerApi& api) : api_(api) {}

  // It keeps a copy, since the samples of a module may come after it is unloaded.
  void add_cubin(std::string_view cubin);

  struct Line {
    std::string file;  // empty where it is not known
    uint32_t number = 0;
  };
  Line line_of(const PcSampler::Place& place);

 private:
  struct Cubin {
    std::string bytes;
    std::map<std::pair<std::string, uint64_t>, Line> lines;  // by function and offset
  };

  const ProfilerApi api_;
  std::mutex mutex_;
  std::map<uint64_t, Cubin> cubins_;
  size_t bytes_ = 0;
};

}  // namespace igt
