#include "gpu/metrics/nvidia/profiler_api.h"

namespace igt {
namespace {

Error no_permission() {
  return Error("this user may not read the GPU's counters (ERR_NVGPUCTRPERM)",
               "Use sudo (in a container, --cap-add SYS_ADMIN), or put 'options nvidia "
               "NVreg_RestrictProfilingToAdminUsers=0' in /etc/modprobe.d and reboot.");
}

Error virtual_gpu() {
  return Error("this is a virtual GPU whose host does not allow profiling",
               "Have the host's administrator set enable_profiling=1 for this vGPU.");
}

bool refused(CUpti_Profiler_Support_Level level) {
  return level == CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED ||
         level == CUPTI_PROFILER_CONFIGURATION_DISABLED;
}

}  // namespace

void ProfilerApi::throw_missing() const {
  throw Error(cupti_.path() + " lacks the counter functions of CUDA 12.6 to 13",
              "Install a CUPTI of those releases, and name it with --cupti.");
}

void ProfilerApi::check(CUptiResult result, const char* function) const {
  switch (result) {
    case CUPTI_SUCCESS: return;
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES: throw no_permission();
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES: throw virtual_gpu();
    case CUPTI_ERROR_HARDWARE_BUSY:
      throw CountersInUse("the GPU's counters are in use by another profiler, or by DCGM",
                          "Stop it, or run 'dcgmi profile --pause', and try again.");
    default: break;
  }
  const char* name = nullptr;
  find<decltype(cuptiGetResultString)>("cuptiGetResultString")(result, &name);
  throw Error(
      std::string(function) + " failed with " + (name != nullptr ? name : std::to_string(result)),
      "Check that no other profiler has the counters, that libnvperf_host.so and "
      "libnvperf_target.so lie beside " +
          cupti_.path() + ", and that it is for this driver and GPU.");
}

void ProfilerApi::check_support(int ordinal, CUpti_Profiler_API kind) const {
  IGT_PARAMS(CUpti_Profiler_DeviceSupported_Params, support, api);
  support.cuDevice = ordinal;
  support.api = kind;
  IGT_CUPTI(*this, cuptiProfilerDeviceSupported, &support);
  if (support.isSupported == CUPTI_PROFILER_CONFIGURATION_SUPPORTED) return;
  if (refused(support.vGpu)) throw virtual_gpu();
  if (refused(support.confidentialCompute)) {
    throw Error("confidential computing hides the GPU's counters", "Use its devtools mode.");
  }
  if (refused(support.wsl)) {
    throw Error("Windows does not let WSL read the GPU's counters",
                "Allow them in the NVIDIA Control Panel, under Developer.");
  }
  if (refused(support.sli)) throw Error("SLI hides the GPU's counters", "Turn SLI off.");
  if (kind == CUPTI_PROFILER_PM_SAMPLING) {
    throw Error("this GPU's counters cannot be sampled", "Use --mode inject.");
  }
  throw Error("CUPTI cannot read this GPU's counters", "Use a later CUPTI, or another GPU.");
}

std::string readable_chip_of(const Library& cupti, int ordinal) {
  const ProfilerApi api(cupti);
  api.find<void()>("cuptiProfilerHostInitialize");
  IGT_PARAMS(CUpti_Profiler_Initialize_Params, start, pPriv);
  IGT_CUPTI(api, cuptiProfilerInitialize, &start);
  api.check_support(ordinal, CUPTI_PROFILER_RANGE_PROFILING);
  IGT_PARAMS(CUpti_Device_GetChipName_Params, chip, pChipName);
  chip.deviceIndex = static_cast<size_t>(ordinal);
  IGT_CUPTI(api, cuptiDeviceGetChipName, &chip);
  return chip.pChipName;
}

}  // namespace igt
