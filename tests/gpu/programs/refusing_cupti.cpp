// The real CUPTI, but for a driver that refuses its counters with the error that REFUSAL holds.
// Without one, it fails to stop the sampling of warps.
#include <dlfcn.h>

#include <cstdlib>

namespace {

constexpr int kInvalidParameter = 1;

int call_real(const char* function, void* parameters) {
  return reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, function))(parameters);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int cuptiProfilerInitialize(void* parameters) {
  const char* refusal = std::getenv("REFUSAL");
  return refusal != nullptr ? static_cast<int>(std::strtol(refusal, nullptr, 10))
                            : call_real("cuptiProfilerInitialize", parameters);
}

extern "C" __attribute__((visibility("default"))) int cuptiPCSamplingStop(void* parameters) {
  call_real("cuptiPCSamplingStop", parameters);
  return kInvalidParameter;
}
