#include "stand_in_cupti.h"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>

namespace {

// A function's id is its place here, in both domains.
constexpr std::array kNames{"",
                            "cudaMalloc_v3020",
                            "cudaFree_v3020",
                            "cudaMemcpy_v3020",
                            "cudaStreamCreateWithPriority_v5050",
                            "cudaStreamQuery_v3020",
                            "cudaLaunchKernel_v7000",
                            "cudaLaunchKernelExC_v11060",
                            "cudaGetLastError_v3020",
                            "cudaDeviceSynchronize_v3020",
                            "cudaIpcOpenMemHandle_v4010",
                            "cudaFromLater_v99000",
                            "cuCtxGetDevice",
                            "cuMemAlloc_v2",
                            "cuMemFree_v2",
                            "cuModuleLoad",
                            "cuProfilerStart",
                            "cuLaunchKernel"};

CUpti_CallbackFunc subscriber = nullptr;
void* subscriber_data = nullptr;
CUpti_BuffersCallbackRequestFunc request = nullptr;
CUpti_BuffersCallbackCompleteFunc complete = nullptr;
std::array<bool, kNames.size()> enabled{};
uint32_t correlation = 0;
int depth = 0;
char context_object = 0;

CUcontext context() { return reinterpret_cast<CUcontext>(&context_object); }

CUpti_CallbackDomain domain_of(std::string_view name) {
  return name.substr(0, 4) == "cuda" ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
}

void report_context(CUpti_CallbackId id) {
  CUpti_ResourceData data{};
  data.context = context();
  if (subscriber != nullptr) subscriber(subscriber_data, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

}  // namespace

void stand_in_start() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (path != nullptr) {
    reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  }
  report_context(CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
}

void stand_in_end_context() { report_context(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING); }

void stand_in_call(const char* name, const void* parameters, const std::function<int()>& body,
                   const char* symbol) {
  CUpti_CallbackId id = 0;
  while (std::strcmp(kNames.at(id), name) != 0) ++id;
  if (depth++ == 0) ++correlation;
  uint64_t kept = 0;
  int result = 0;
  CUpti_CallbackData data{CUPTI_API_ENTER, name, parameters, &result,    symbol,
                          context(),       1,    &kept,      correlation};
  if (enabled[id]) subscriber(subscriber_data, domain_of(name), id, &data);
  result = body();
  data.callbackSite = CUPTI_API_EXIT;
  if (enabled[id]) subscriber(subscriber_data, domain_of(name), id, &data);
  --depth;
}

void stand_in_run_kernel(const char* symbol) {
  if (request == nullptr) return;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  CUpti_ActivityKernel9 record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = symbol;
  record.correlationId = correlation;
  record.start = now.tv_sec * 1'000'000'000ULL + now.tv_nsec;
  record.end = record.start + 5000;
  record.gridX = record.gridY = record.gridZ = record.blockY = record.blockZ = 1;
  record.blockX = 32;
  uint8_t* buffer = nullptr;
  size_t size = 0;
  size_t limit = 0;
  request(&buffer, &size, &limit);
  std::memcpy(buffer, &record, sizeof record);
  complete(context(), 0, buffer, size, sizeof record);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuDriverGetVersion(int* version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUptiResult cuptiGetVersion(uint32_t* version) {
  return *version = CUPTI_API_VERSION, CUPTI_SUCCESS;
}
CUptiResult cuptiGetContextId(CUcontext, uint32_t* id) { return *id = 1, CUPTI_SUCCESS; }
CUptiResult cuptiGetDeviceId(CUcontext, uint32_t* id) { return *id = 0, CUPTI_SUCCESS; }

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute, CUfunction) {
  *value = 0;
  return CUDA_SUCCESS;
}

// Every kernel takes an address and then four bytes.
CUresult cuFuncGetParamInfo(CUfunction, size_t index, size_t* offset, size_t* size) {
  *offset = 8 * index;
  *size = index == 0 ? 8 : 4;
  return index < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void* data) {
  subscriber = callback;
  subscriber_data = data;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  if (id >= kNames.size() || domain_of(kNames[id]) != domain) return CUPTI_ERROR_INVALID_PARAMETER;
  return *name = kNames[id], CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  if (id < kNames.size() && domain_of(kNames[id]) == domain) enabled[id] = on != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete) {
  request = on_request;
  complete = on_complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  return *record = reinterpret_cast<CUpti_Activity*>(buffer), CUPTI_SUCCESS;
}

int stand_in_nothing() { return 0; }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
