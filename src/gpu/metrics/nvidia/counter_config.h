#pragma once

#include "gpu/metrics/nvidia/profiler_api.h"

namespace igt {

// What CUPTI knows of a chip's counters in one mode.
class HostObject {
 public:
  HostObject(const ProfilerApi& api, const std::string& chip, CounterMode mode);
  HostObject(const HostObject&) = delete;
  HostObject& operator=(const HostObject&) = delete;
  ~HostObject();

  CUpti_Profiler_Host_Object* get() const { return object_; }

 private:
  decltype(cuptiProfilerHostDeinitialize)* const destroy_;
  CUpti_Profiler_Host_Object* object_ = nullptr;
};

// The set-up that makes a chip count some counters, and the reading of what it counted.
class CounterConfig {
 public:
  CounterConfig(const ProfilerApi& api, const std::string& chip, CounterMode mode,
                std::vector<std::string> counters);

  const std::vector<uint8_t>& image() const { return image_; }
  int passes();

  const std::vector<std::string>& counters() const { return counters_; }
  const char** names() { return names_.data(); }

  // Of one launch or sample in `data`, in the order of counters(). Good until the next call.
  const std::vector<double>& evaluate(const uint8_t* data, size_t size, size_t index);

 private:
  const ProfilerApi api_;
  const HostObject host_;
  decltype(cuptiProfilerHostEvaluateToGpuValues)* const evaluate_;
  const std::vector<std::string> counters_;
  std::vector<const char*> names_;
  std::vector<uint8_t> image_;
  std::vector<double> values_;
};

}  // namespace igt
