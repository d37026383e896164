#pragma once

#include <functional>
#include <map>

#include "gpu/metrics/nvidia/profiler_api.h"

namespace igt {

// CUPTI's sampling of where the warps of one context are. Each call throws where CUPTI refuses.
class PcSampler {
 public:
  PcSampler(const ProfilerApi& api, CUcontext context);

  struct Place {
    uint64_t cubin_crc;
    const char* function;
    uint64_t offset;
  };
  using Visit = std::function<void(const Place&, const std::string& reason, uint32_t samples)>;

  // Both visit what CUPTI has decoded since the last call, and return how many samples it dropped.
  uint64_t read(const Visit& visit);
  uint64_t finish(const Visit& visit);

 private:
  struct Buffer {
    void allocate(size_t reason_count);

    CUpti_PCSamplingData data{};
    std::vector<CUpti_PCSamplingPCData> places;
    std::vector<CUpti_PCSamplingStallReason> reasons;
  };

  void choose_reasons();
  void configure();
  void disable();

  const ProfilerApi api_;
  CUcontext context_;
  std::map<uint32_t, std::string> reasons_;
  Buffer own_, cuptis_;
};

}  // namespace igt
