// The real CUPTI, but for a driver that refuses its counters with the error that REFUSAL holds.
#include <cstdlib>

extern "C" __attribute__((visibility("default"))) int cuptiProfilerInitialize(void* /*unused*/) {
  const char* refusal = std::getenv("REFUSAL");
  return refusal != nullptr ? static_cast<int>(std::strtol(refusal, nullptr, 10)) : 0;
}
