#include "collect/trace/cuda/counters/pc_sampler.h"

#include <array>

#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kPlacesAtATime = 4096;
constexpr size_t kHardwareBufferBytes = 128 << 20;

// One sample of each multiprocessor's schedulers in 2^15 cycles. CUPTI's decoding keeps up with it.
constexpr uint32_t kPeriodExponent = 15;

template <class Parameters>
Parameters for_context(size_t size, CUcontext context) {
  Parameters parameters{};
  parameters.size = size;
  parameters.ctx = context;
  return parameters;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define IGT_CONTEXT_PARAMS(Type, name) auto name = for_context<Type>(Type##Size, context_)

void PcSampler::Buffer::allocate(size_t reason_count) {
  places.resize(kPlacesAtATime);
  reasons.resize(kPlacesAtATime * reason_count);
  for (size_t i = 0; i < places.size(); ++i) {
    places[i].size = sizeof places[i];
    places[i].stallReason = &reasons[i * reason_count];
  }
  data.size = sizeof data;
  data.collectNumPcs = places.size();
  data.pPcData = places.data();
}

PcSampler::PcSampler(const ProfilerApi& api, CUcontext context) : api_(api), context_(context) {
  IGT_CONTEXT_PARAMS(CUpti_PCSamplingEnableParams, enable);
  IGT_CUPTI(api_, cuptiPCSamplingEnable, &enable);
  try {
    choose_reasons();
    configure();
    IGT_CONTEXT_PARAMS(CUpti_PCSamplingStartParams, start);
    IGT_CUPTI(api_, cuptiPCSamplingStart, &start);
  } catch (const Error&) {
    disable();  // or CUPTI would go on using the buffers
    throw;
  }
}

void PcSampler::choose_reasons() {
  size_t count = 0;
  IGT_CONTEXT_PARAMS(CUpti_PCSamplingGetNumStallReasonsParams, how_many);
  how_many.numStallReasons = &count;
  IGT_CUPTI(api_, cuptiPCSamplingGetNumStallReasons, &how_many);
  own_.allocate(count);
  cuptis_.allocate(count);

  std::vector<uint32_t> indices(count);
  std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> texts(count);
  std::vector<char*> names(count);
  std::transform(texts.begin(), texts.end(), names.begin(), [](auto& text) { return text.data(); });
  IGT_CONTEXT_PARAMS(CUpti_PCSamplingGetStallReasonsParams, list);
  list.numStallReasons = count;
  list.stallReasonIndex = indices.data();
  list.stallReasons = names.data();
  IGT_CUPTI(api_, cuptiPCSamplingGetStallReasons, &list);
  constexpr std::string_view kPrefix = "smsp__pcsamp_warps_issue_stalled_";
  for (size_t i = 0; i < count; ++i) {
    // Each has a twin that counts some of the same samples again.
    if (starts_with(names[i], kPrefix) && !ends_with(names[i], "_not_issued")) {
      reasons_[indices[i]] = names[i] + kPrefix.size();
    }
  }
}

void PcSampler::configure() {
  std::vector<uint32_t> indices;
  for (const auto& [index, name] : reasons_) indices.push_back(index);
  std::vector<CUpti_PCSamplingConfigurationInfo> attributes;
  const auto add = [&](CUpti_PCSamplingConfigurationAttributeType type) -> auto& {
    attributes.emplace_back().attributeType = type;
    return attributes.back().attributeData;
  };
  add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER).samplingDataBufferData = {
      &cuptis_.data};
  add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON).stallReasonData = {indices.size(),
                                                                                 indices.data()};
  add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD).samplingPeriodData = {
      kPeriodExponent};
  add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE).hardwareBufferSizeData = {
      kHardwareBufferBytes};
  // Stopping hands over all that is left. Disabling keeps only what fits one buffer.
  add(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL)
      .enableStartStopControlData = {1};
  IGT_CONTEXT_PARAMS(CUpti_PCSamplingConfigurationInfoParams, setup);
  setup.numAttributes = attributes.size();
  setup.pPCSamplingConfigurationInfo = attributes.data();
  IGT_CUPTI(api_, cuptiPCSamplingSetConfigurationAttribute, &setup);
}

uint64_t PcSampler::read(const Visit& visit) {
  uint64_t dropped = 0;
  do {
    IGT_CONTEXT_PARAMS(CUpti_PCSamplingGetDataParams, request);
    request.pcSamplingData = &own_.data;
    IGT_CUPTI(api_, cuptiPCSamplingGetData, &request);
    dropped += own_.data.droppedSamples;
    for (size_t i = 0; i < own_.data.totalNumPcs; ++i) {
      const CUpti_PCSamplingPCData& place = own_.places[i];
      for (size_t j = 0; j < place.stallReasonCount && place.functionName != nullptr; ++j) {
        const auto reason = reasons_.find(place.stallReason[j].pcSamplingStallReasonIndex);
        if (reason == reasons_.end()) continue;
        visit({place.cubinCrc, place.functionName, place.pcOffset}, reason->second,
              place.stallReason[j].samples);
      }
    }
  } while (own_.data.totalNumPcs > 0);
  return dropped;
}

void PcSampler::disable() {
  IGT_CONTEXT_PARAMS(CUpti_PCSamplingDisableParams, parameters);
  api_.find<decltype(cuptiPCSamplingDisable)>("cuptiPCSamplingDisable")(&parameters);
}

uint64_t PcSampler::finish(const Visit& visit) {
  IGT_CONTEXT_PARAMS(CUpti_PCSamplingStopParams, stop);
  try {
    IGT_CUPTI(api_, cuptiPCSamplingStop, &stop);
  } catch (const Error&) {
    read(visit);  // what CUPTI has decoded is still good
    throw;
  }
  const uint64_t dropped = read(visit);
  disable();
  return dropped;
}

}  // namespace igt
