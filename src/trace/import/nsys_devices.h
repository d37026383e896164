#pragma once

#include <map>

#include "trace/import/cupti_tables.h"

namespace igt {

// The GPUs of an nsys export. Its work has the number that CUDA gave the device in that process,
// and CUDA_VISIBLE_DEVICES can make that another GPU in each.
class NsysDevices {
 public:
  NsysDevices(Database& database, ImportedTrace& trace);

  Device& of(uint32_t pid, int64_t cuda_number);

  // Names them. Call it once all work is added.
  void finish();

 private:
  using Gpu = std::pair<int64_t, std::string>;  // its id, and the UUID that tells MIG slices apart
  struct Used {
    Device* device;
    uint32_t first_pid;
    int64_t cuda_number;
  };

  std::optional<Gpu> gpu_of(uint32_t pid, int64_t cuda_number) const;

  Database& database_;
  ImportedTrace& trace_;
  std::map<std::pair<uint32_t, int64_t>, Gpu> listed_;  // by pid and CUDA's number
  std::map<int64_t, std::optional<Gpu>> by_number_;     // absent where the processes disagree
  std::map<std::pair<uint32_t, int64_t>, Device*> known_;
  std::map<std::pair<Gpu, uint32_t>, Used> used_;  // with a pid where the GPU cannot be told
  bool numbers_are_ambiguous_ = false;
};

}  // namespace igt
