// The few signatures and constants here are stated by hand, so that 'igt doctor' can look at a
// driver even in a build that had none of its headers.
#include "gpu/drivers/probes.h"

#include <array>
#include <vector>

#include "base/file.h"
#include "base/strings.h"
#include "gpu/drivers/cuda_files.h"
#include "gpu/drivers/cupti_search.h"
#include "gpu/drivers/opencl_loader.h"
#include "gpu/metrics/local_chips.h"
#include "gpu/metrics/nvidia/nvidia.h"
#include "gpu/metrics/plan.h"
#include "gpu/sensors/search.h"

namespace igt {
namespace {

using Text = std::array<char, 512>;

std::string line(std::vector<std::string> fields) {
  for (auto& field : fields) {
    std::replace_if(field.begin(), field.end(), [](char c) { return c == '\t' || c == '\n'; }, ' ');
  }
  return join(fields, "\t") + "\t\n";
}

// All three APIs return 0 for success.
template <class... Argument>
int call(const Library& library, const char* name, Argument... arguments) {
  auto* function = library.find<int(Argument...)>(name);
  return function != nullptr ? function(arguments...) : -1;
}

std::string cuda_devices(const Library& cuda) {
  constexpr int kMajorAttribute = 75;
  constexpr int kMinorAttribute = 76;
  int count = 0;
  call(cuda, "cuDeviceGetCount", &count);
  std::string lines;
  for (int device = 0; device < count; ++device) {
    Text name{};
    int major = 0;
    int minor = 0;
    size_t bytes = 0;
    call(cuda, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    call(cuda, "cuDeviceGetAttribute", &major, kMajorAttribute, device);
    call(cuda, "cuDeviceGetAttribute", &minor, kMinorAttribute, device);
    call(cuda, "cuDeviceTotalMem_v2", &bytes, device);
    lines += line({"device", "cuda", name.data(), "sm_" + std::to_string(major * 10 + minor), "",
                   std::to_string(bytes)});
  }
  return lines;
}

}  // namespace

std::string probe_cuda(const std::string& cupti) {
  const auto version = cuda_driver_version();
  if (!version) return {};
  std::string lines = line({"cuda_driver", std::to_string(*version)});
  const Library cuda(kCudaDriverName);
  if (const int result = call(cuda, "cuInit", 0U); result != 0) {
    const char* name = nullptr;
    call(cuda, "cuGetErrorName", result, &name);
    lines += line({"cuda_error", name != nullptr ? name : "error " + std::to_string(result)});
  } else {
    lines += cuda_devices(cuda);
  }
  const CuptiSearch search = find_cupti(*version, cupti);
  if (search.library) lines += line({"cupti", search.version, real_path(search.library->path())});
  for (const auto& place : search.tried) lines += line({"cupti_tried", place});
  return lines;
}

std::string probe_counters(const std::string& cupti) {
  const Library cuda(kCudaDriverName);
  int count = 0;
  if (call(cuda, "cuInit", 0U) != 0 || call(cuda, "cuDeviceGetCount", &count) != 0) return {};
  std::string lines;
  for (int device = 0; device < count; ++device) {
    try {
      const Library library = cupti_for_counters(cupti);
      const auto chip = open_nvidia_chip(library, readable_chip_of(library, device));
      const auto offered = [&](CounterMode mode) {
        std::vector<std::string> names;
        for (const auto& name : metric_names(Metric::kOther)) {
          if (!recipes_for(*chip, name, mode).empty()) names.push_back(name);
        }
        return join(names, " ");
      };
      lines += line({"counters", std::to_string(device), chip->name(), offered(CounterMode::kPoll),
                     offered(CounterMode::kExact)});
    } catch (const Error& error) {
      lines += line({"no_counters", std::to_string(device), error.what(), error.fix()});
    }
  }
  return lines;
}

std::string probe_nvml() {
  constexpr int kVirtualGpuMode = 2;
  const Library nvml("libnvidia-ml.so.1");
  if (call(nvml, "nvmlInit_v2") != 0) return {};
  Text version{};
  call(nvml, "nvmlSystemGetDriverVersion", version.data(), static_cast<unsigned>(version.size()));
  std::string lines = line({"nvidia_driver", version.data()});
  unsigned count = 0;
  call(nvml, "nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    if (call(nvml, "nvmlDeviceGetHandleByIndex_v2", index, &device) != 0) continue;
    int mode = 0;
    unsigned mig = 0;
    unsigned pending = 0;
    call(nvml, "nvmlDeviceGetVirtualizationMode", device, &mode);
    call(nvml, "nvmlDeviceGetMigMode", device, &mig, &pending);
    if (mode == kVirtualGpuMode) lines += line({"virtual_gpu"});
    if (mig != 0) lines += line({"mig"});
  }
  return lines;
}

std::string probe_sensors() {
  const std::string chosen = environment_value("IGT_SYSFS");
  const SensorSearch search = find_sensors(chosen.empty() ? kSysfs : chosen);
  std::string lines = line({"sensors_tried", what_was_tried(search)});
  for (const auto& sensor : search.sensors) {
    const SensorFacts& facts = sensor->facts;
    lines += line({"sensor", facts.label() + " through " + facts.source +
                                 (facts.has(Gauge::kPower) ? "" : ", with no power")});
  }
  return lines;
}

std::string probe_opencl() {
  constexpr uint64_t kAllDevices = 0xFFFFFFFF;
  enum : unsigned { kMemory = 0x101F, kName = 0x102B, kDriver = 0x102D, kVersion = 0x102F };
  const Library loader(kOpenClLoaderName);
  const auto list = [&](const char* function, auto... subject) {
    std::vector<void*> handles(256);
    unsigned count = 0;
    if (call(loader, function, subject..., 256U, handles.data(), &count) != 0) count = 0;
    handles.resize(std::min(count, 256U));
    return handles;
  };
  std::string lines;
  for (void* platform : list("clGetPlatformIDs")) {
    for (void* device : list("clGetDeviceIDs", platform, kAllDevices)) {
      const auto get = [&](unsigned what, auto value) {
        call(loader, "clGetDeviceInfo", device, what, sizeof value, &value, nullptr);
        return value;
      };
      lines += line({"device", "opencl", get(kName, Text{}).data(), get(kVersion, Text{}).data(),
                     get(kDriver, Text{}).data(), std::to_string(get(kMemory, uint64_t{}))});
    }
  }
  return lines;
}

}  // namespace igt
