// Stands in for libnvidia-ml.so.1, so that igt's handling of its answers is tested with no GPU.
// Card N is the folder $STAND_IN_NVML/N, with a file for each answer: a value, or ! and an error.
// A file that is not there is "not supported". See tests/sensors.py.
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>

#include "base/clock.h"
#include "base/strings.h"
#include "gpu/sensors/nvml_abi.h"

using namespace igt::nvml;

namespace {

constexpr int64_t kSampleUs = 20'000, kSamplesKept = 120;
constexpr intptr_t kSliceOffset = 100;

std::string folder_of(Handle card) {
  return igt::environment_value("STAND_IN_NVML") + "/" +
         std::to_string(reinterpret_cast<intptr_t>(card) - 1);
}

Handle handle_of(intptr_t number) {
  return reinterpret_cast<Handle>(number + 1);  // NOLINT(performance-no-int-to-ptr)
}

int answer(Handle card, const char* name, std::string& text) {
  const std::string folder = folder_of(card) + "/";
  while (access((folder + "hang").c_str(), F_OK) == 0) igt::sleep_ns(igt::kMillisecond);
  if (!std::getline(std::ifstream(folder + "error"), text) &&
      !std::getline(std::ifstream(folder + name), text)) {
    return kNotSupported;
  }
  return text[0] == '!' ? std::stoi(text.substr(1)) : kSuccess;
}

template <class Number>
int number(Handle card, const char* name, Number* value) {
  std::string text;
  const int result = answer(card, name, text);
  if (result == kSuccess) *value = static_cast<Number>(std::stoull(text));
  return result;
}

int words(Handle card, const char* name, char* buffer, unsigned size) {
  std::string text;
  const int result = answer(card, name, text);
  if (result == kSuccess) std::snprintf(buffer, size, "%s", text.c_str());
  return result;
}

// A counter that gains the file's value every second.
int counter(Handle card, const char* name, uint64_t* value) {
  const int result = number(card, name, value);
  *value = *value * (igt::now_ns() / igt::kMillisecond) / 1000;
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return igt::environment_value("STAND_IN_NVML").empty() ? 9 : kSuccess; }

const char* nvmlErrorString(int result) {
  return result == 9               ? "Driver Not Loaded"
         : result == kNotSupported ? "Not Supported"
                                   : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  for (*count = 0; access(folder_of(handle_of(*count)).c_str(), F_OK) == 0;) ++*count;
  return kSuccess;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle* card) {
  std::string text;
  *card = handle_of(index);
  return answer(*card, "name", text);
}

int nvmlDeviceGetMigMode(Handle card, unsigned* mode, unsigned* /*pending*/) {
  return number(card, "slices", mode);
}
int nvmlDeviceGetMaxMigDeviceCount(Handle card, unsigned* count) {
  return number(card, "slices", count);
}
int nvmlDeviceGetMigDeviceHandleByIndex(Handle /*card*/, unsigned index, Handle* slice) {
  *slice = handle_of(kSliceOffset + index);
  return kSuccess;
}

int nvmlDeviceGetName(Handle card, char* buffer, unsigned size) {
  return words(card, "name", buffer, size);
}
int nvmlDeviceGetUUID(Handle card, char* buffer, unsigned size) {
  return words(card, "uuid", buffer, size);
}
int nvmlDeviceGetPowerUsage(Handle card, unsigned* mw) { return number(card, "average_mw", mw); }
int nvmlDeviceGetEnforcedPowerLimit(Handle card, unsigned* mw) {
  return number(card, "limit_mw", mw);
}
int nvmlDeviceGetTemperature(Handle card, int /*sensor*/, unsigned* c) {
  return number(card, "temperature", c);
}
int nvmlDeviceGetMaxClockInfo(Handle card, int /*clock*/, unsigned* mhz) {
  return number(card, "max_clock", mhz);
}
int nvmlDeviceGetClockInfo(Handle card, int clock, unsigned* mhz) {
  return number(card, clock == kSmClock ? "sm_clock" : "memory_clock", mhz);
}
int nvmlDeviceGetUtilizationRates(Handle card, Utilization* use) {
  number(card, "memory_use", &use->memory);
  return number(card, "use", &use->gpu);
}
int nvmlDeviceGetMemoryInfo_v2(Handle card, Memory* memory) {
  number(card, "memory_total", &memory->total);
  return number(card, "memory_used", &memory->used);
}
// The name that drivers before 535 have.
int nvmlDeviceGetCurrentClocksThrottleReasons(Handle card, uint64_t* reasons) {
  return number(card, "reasons", reasons);
}
int nvmlDeviceGetTotalEnergyConsumption(Handle card, uint64_t* mj) {
  return counter(card, "counted_mw", mj);
}

int nvmlDeviceGetFieldValues(Handle card, int /*count*/, Field* field) {
  uint64_t* value = &field->value.as_unsigned64;
  field->type = kUnsigned64;
  field->result = field->id == kInstantPower        ? number(card, "instant_mw", value)
                  : field->id == kLastSecondsPower  ? number(card, "last_second_mw", value)
                  : field->id == kMemoryTemperature ? number(card, "memory_temperature", value)
                  : field->id == kPowerCapTime      ? counter(card, "capped_ns", value)
                                                    : kNotSupported;
  return kSuccess;
}

// One sample in five is history_high_mw, and the rest are history_mw.
int nvmlDeviceGetSamples(Handle card, int /*kind*/, uint64_t after_us, ValueType* type,
                         unsigned* count, Sample* samples) {
  unsigned usual = 0;
  if (const int result = number(card, "history_mw", &usual); result != kSuccess) return result;
  unsigned high = usual;
  number(card, "history_high_mw", &high);
  const int64_t last = igt::read_clock_ns(CLOCK_REALTIME) / igt::kMicrosecond / kSampleUs;
  *type = kUnsigned;
  *count = 0;
  for (int64_t i =
           std::max<int64_t>(last - kSamplesKept, static_cast<int64_t>(after_us) / kSampleUs) + 1;
       i <= last; ++i) {
    samples[(*count)++] = {static_cast<uint64_t>(i * kSampleUs), {i % 5 == 0 ? high : usual}};
  }
  return *count > 0 ? kSuccess : kNotFound;
}
}
// NOLINTEND(readability-identifier-naming)
