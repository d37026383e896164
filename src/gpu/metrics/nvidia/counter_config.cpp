#include "gpu/metrics/nvidia/counter_config.h"

namespace igt {

HostObject::HostObject(const ProfilerApi& api, const std::string& chip, CounterMode mode)
    : destroy_(api.find<decltype(cuptiProfilerHostDeinitialize)>("cuptiProfilerHostDeinitialize")) {
  IGT_PARAMS(CUpti_Profiler_Host_Initialize_Params, host, pHostObject);
  host.profilerType = mode == CounterMode::kPoll ? CUPTI_PROFILER_TYPE_PM_SAMPLING
                                                 : CUPTI_PROFILER_TYPE_RANGE_PROFILER;
  host.pChipName = chip.c_str();
  IGT_CUPTI(api, cuptiProfilerHostInitialize, &host);
  object_ = host.pHostObject;
}

HostObject::~HostObject() {
  IGT_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, host, pHostObject);
  host.pHostObject = object_;
  destroy_(&host);
}

CounterConfig::CounterConfig(const ProfilerApi& api, const std::string& chip, CounterMode mode,
                             std::vector<std::string> counters)
    : api_(api),
      host_(api, chip, mode),
      evaluate_(api.find<decltype(cuptiProfilerHostEvaluateToGpuValues)>(
          "cuptiProfilerHostEvaluateToGpuValues")),
      counters_(std::move(counters)),
      values_(counters_.size()) {
  for (const auto& counter : counters_) names_.push_back(counter.c_str());
  IGT_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add, numMetrics);
  add.pHostObject = host_.get();
  add.ppMetricNames = names_.data();
  add.numMetrics = names_.size();
  IGT_CUPTI(api_, cuptiProfilerHostConfigAddMetrics, &add);

  IGT_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, size, configImageSize);
  size.pHostObject = host_.get();
  IGT_CUPTI(api_, cuptiProfilerHostGetConfigImageSize, &size);
  image_.resize(size.configImageSize);

  IGT_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, fill, pConfigImage);
  fill.pHostObject = host_.get();
  fill.configImageSize = image_.size();
  fill.pConfigImage = image_.data();
  IGT_CUPTI(api_, cuptiProfilerHostGetConfigImage, &fill);
}

int CounterConfig::passes() {
  IGT_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params, count, numOfPasses);
  count.configImageSize = image_.size();
  count.pConfigImage = image_.data();
  IGT_CUPTI(api_, cuptiProfilerHostGetNumOfPasses, &count);
  return static_cast<int>(count.numOfPasses);
}

const std::vector<double>& CounterConfig::evaluate(const uint8_t* data, size_t size, size_t index) {
  IGT_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, request, pMetricValues);
  request.pHostObject = host_.get();
  request.pCounterDataImage = data;
  request.counterDataImageSize = size;
  request.rangeIndex = index;
  request.ppMetricNames = names_.data();
  request.numMetrics = names_.size();
  request.pMetricValues = values_.data();
  api_.check(evaluate_(&request), "cuptiProfilerHostEvaluateToGpuValues");
  return values_;
}

}  // namespace igt
