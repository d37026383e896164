#include "collect/trace/cuda/counters/pm_sampler.h"

#include "base/strings.h"
#include "format/collect_settings.h"

namespace igt {
namespace {

// While sampling goes on, the room of samples that were read is given back late. On GH100 a window
// of 2,048 samples takes under 32 MiB, and a fifth of a second at 500 us takes more than that.
constexpr size_t kWindowBufferBytes = 64 << 20, kContinuousBufferBytes = 256 << 20;
constexpr size_t kMostSamples = 2560;

// Turing and A100 count the interval in cycles, of a clock that runs at about this rate.
constexpr double kCyclesPerNs = 1.4;

}  // namespace

PmSampler::PmSampler(const ProfilerApi& api, uint32_t ordinal, const std::string& chip,
                     CounterConfig& config, int64_t interval_ns)
    : api_(api), config_(config) {
  auto* disable = api_.find<decltype(cuptiPmSamplingDisable)>("cuptiPmSamplingDisable");
  IGT_PARAMS(CUpti_PmSampling_Enable_Params, enable, pPmSamplingObject);
  enable.deviceIndex = ordinal;
  IGT_CUPTI(api_, cuptiPmSamplingEnable, &enable);
  object_.reset(enable.pPmSamplingObject, [disable](CUpti_PmSampling_Object* object) {
    IGT_PARAMS(CUpti_PmSampling_Disable_Params, parameters, pPmSamplingObject);
    parameters.pPmSamplingObject = object;
    disable(&parameters);
  });

  const bool in_cycles = starts_with(chip, "TU") || chip == "GA100";
  IGT_PARAMS(CUpti_PmSampling_SetConfig_Params, setup, triggerMode);
  setup.pPmSamplingObject = object_.get();
  setup.configSize = config.image().size();
  setup.pConfig = config.image().data();
  setup.hardwareBufferSize =
      interval_ns >= kUnbrokenIntervalNs ? kContinuousBufferBytes : kWindowBufferBytes;
  setup.samplingInterval =
      static_cast<uint64_t>(static_cast<double>(interval_ns) * (in_cycles ? kCyclesPerNs : 1));
  setup.triggerMode = in_cycles ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                                : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL;
  IGT_CUPTI(api_, cuptiPmSamplingSetConfig, &setup);
}

void PmSampler::start() {
  IGT_PARAMS(CUpti_PmSampling_Start_Params, parameters, pPmSamplingObject);
  parameters.pPmSamplingObject = object_.get();
  IGT_CUPTI(api_, cuptiPmSamplingStart, &parameters);
}

void PmSampler::stop() {
  IGT_PARAMS(CUpti_PmSampling_Stop_Params, parameters, pPmSamplingObject);
  parameters.pPmSamplingObject = object_.get();
  IGT_CUPTI(api_, cuptiPmSamplingStop, &parameters);
}

// A sample takes some 75 KB here, all of which has to be cleared, so the image fits the need.
void PmSampler::prepare_image(size_t samples) {
  IGT_PARAMS(CUpti_PmSampling_GetCounterDataSize_Params, size, counterDataSize);
  size.pPmSamplingObject = object_.get();
  size.pMetricNames = config_.names();
  size.numMetrics = config_.counters().size();
  size.maxSamples = static_cast<uint32_t>(std::min(samples, kMostSamples));
  IGT_CUPTI(api_, cuptiPmSamplingGetCounterDataSize, &size);
  image_bytes_ = size.counterDataSize;
  if (image_bytes_ > allocated_bytes_ || image_bytes_ < allocated_bytes_ / 3) {
    image_.reset();
    allocated_bytes_ = 0;
    const size_t bytes = image_bytes_ + image_bytes_ / 4;
    image_.reset(new uint8_t[bytes]);  // not zeroed, so the spare part takes no memory
    allocated_bytes_ = bytes;
  }
  IGT_PARAMS(CUpti_PmSampling_CounterDataImage_Initialize_Params, clear, pCounterData);
  clear.pPmSamplingObject = object_.get();
  clear.counterDataSize = image_bytes_;
  clear.pCounterData = image_.get();
  IGT_CUPTI(api_, cuptiPmSamplingCounterDataImageInitialize, &clear);
}

bool PmSampler::read(size_t expected, const Visit& visit) {
  prepare_image(expected);
  IGT_PARAMS(CUpti_PmSampling_DecodeData_Params, decode, overflow);
  decode.pPmSamplingObject = object_.get();
  decode.pCounterDataImage = image_.get();
  decode.counterDataImageSize = image_bytes_;
  IGT_CUPTI(api_, cuptiPmSamplingDecodeData, &decode);

  IGT_PARAMS(CUpti_PmSampling_GetCounterDataInfo_Params, info, numCompletedSamples);
  info.pCounterDataImage = image_.get();
  info.counterDataImageSize = image_bytes_;
  IGT_CUPTI(api_, cuptiPmSamplingGetCounterDataInfo, &info);

  constexpr const char* kTimesOf = "cuptiPmSamplingCounterDataGetSampleInfo";
  auto* times_of = api_.find<decltype(cuptiPmSamplingCounterDataGetSampleInfo)>(kTimesOf);
  for (size_t i = 0; i < info.numCompletedSamples; ++i) {
    IGT_PARAMS(CUpti_PmSampling_CounterData_GetSampleInfo_Params, times, endTimestamp);
    times.pPmSamplingObject = object_.get();
    times.pCounterDataImage = image_.get();
    times.counterDataImageSize = image_bytes_;
    times.sampleIndex = i;
    api_.check(times_of(&times), kTimesOf);
    visit(static_cast<int64_t>(times.startTimestamp), static_cast<int64_t>(times.endTimestamp),
          config_.evaluate(image_.get(), image_bytes_, i));
  }
  return decode.decodeStopReason != CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
}

}  // namespace igt
