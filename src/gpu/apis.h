// What differs between the GPU APIs. Outside collect/ and the importers, code asks this table and
// does not name an API.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace igt {

// The values are stored in users' files.
enum class Api : uint8_t { kNone, kCuda, kOpenCl, kHip };

// What a function does. The values are stored too.
enum class Category : uint8_t {
  kOther,
  kLaunch,
  kCopy,
  kAllocate,
  kWait,
  kSwitchDevice,
  kBuild,
  kLast = kBuild
};

// What a program gets from an API, and has to give back.
enum class ObjectKind : uint8_t { kAllocation, kStream, kModule };

struct ApiTraits {
  enum Feature : uint16_t {
    kHostClock = 1,        // the times of its work are on the host's clock already
    kGraphs = 2,           // launches can be recorded once and replayed
    kLossStats = 4,        // igt can read hardware counters for its kernels
    kDynamicShared = 8,    // each launch states its dynamic shared memory, so 0 is a measurement
    kGlobalSize = 16,      // a launch counts threads and not blocks, and may leave out the block
    kKernelBuilds = 32,    // one name can stand for kernels with different registers and memory
    kUntimedQueues = 64,   // a queue that was made before igt came may give no times
    kStickyErrors = 128,   // its results are the codes of format/gpu_errors.h
    kNvmlDevices = 256,    // each of its devices has the UUID that NVML reports
    kUncheckedStart = 512  // its collector does not check that work starts after its launch
  };
  struct Terms {
    const char *stream, *blocks, *threads, *shared;
  };
  // A set of functions, such as the CUDA runtime. Its names are a prefix and then a capital.
  struct Interface {
    const char* title;
    std::string_view prefix;
  };

  Api api;
  const char* word;                     // in reports and exports
  const char* title;                    // for people
  std::array<Interface, 2> interfaces;  // the one that programs usually call comes first
  const char*
      library;  // the start of the name of its driver or loader; null where igt only imports
  std::array<std::string_view, 2> other_libraries;  // whose frames are not the program's either
  const char* injection_variable;                   // through which its driver loads a tool
  bool injection_is_list;                           // or else it takes one tool at a time
  uint8_t id_space;  // APIs that differ in this number their launches apart
  Terms terms;
  uint16_t features;

  bool has(Feature feature) const { return (features & feature) != 0; }
};

// By their values. The first stands for work whose API is not known.
inline constexpr std::array<ApiTraits, 4> kApis{{
    {Api::kNone,
     nullptr,
     "",
     {{{"Runtime API", ""}}},
     nullptr,
     {},
     nullptr,
     false,
     0,
     {"Stream", "blocks", "threads", "shared"},
     ApiTraits::kHostClock | ApiTraits::kGraphs},
    {Api::kCuda,
     "cuda",
     "CUDA",
     {{{"Runtime API", "cuda"}, {"Driver API", "cu"}}},
     "libcuda.so",
     {"libcudart", "libcupti"},
     "CUDA_INJECTION64_PATH",
     false,
     0,
     {"Stream", "blocks", "threads", "shared"},
     ApiTraits::kHostClock | ApiTraits::kGraphs | ApiTraits::kLossStats |
         ApiTraits::kDynamicShared | ApiTraits::kKernelBuilds | ApiTraits::kStickyErrors |
         ApiTraits::kNvmlDevices | ApiTraits::kUncheckedStart},
    {Api::kOpenCl,
     "opencl",
     "OpenCL",
     {{{"OpenCL API", "cl"}}},
     "libOpenCL",
     {},
     "OPENCL_LAYERS",
     true,
     1,
     {"Queue", "work-groups", "work-items", "local"},
     ApiTraits::kGlobalSize | ApiTraits::kUntimedQueues},
    {Api::kHip,
     "hip",
     "HIP",
     {{{"Runtime API", "hip"}}},
     nullptr,
     {},
     nullptr,
     false,
     0,
     {"Stream", "blocks", "threads", "shared"},
     ApiTraits::kHostClock | ApiTraits::kGraphs},
}};

// A value from a later release counts as not known.
constexpr const ApiTraits& traits_of(Api api) {
  return kApis[static_cast<size_t>(api) < kApis.size() ? static_cast<size_t>(api) : 0];
}

inline bool has_feature(Api api, ApiTraits::Feature feature) { return traits_of(api).has(feature); }

// Those that igt has a collector for.
std::vector<const ApiTraits*> collected_apis();

// Their titles, as in "CUDA or OpenCL".
std::string api_titles(std::string_view conjunction = "or");

// What a function's name says about it.
struct ApiFunction {
  Api api = Api::kNone;  // none for a name of no API
  size_t interface = 0;
  std::string_view verb;  // the name after its prefix
};
ApiFunction api_function(std::string_view name);

}  // namespace igt
