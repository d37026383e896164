// Saves CUPTI's raw activity records, for the decoder's tests in ../logic:
//
//   CAPTURE_CUPTI=libcupti.so.13 CAPTURE_TO=FILE CUDA_INJECTION64_PATH=libcapture_records.so
//   PROGRAM
//
// Each record is appended as its length, its bytes, and the length and text of its kernel's name.
#include <cupti.h>

#include <fstream>

#include "base/bytes.h"
#include "base/library.h"
#include "base/strings.h"

#define CUPTI(name) \
  igt::Library(igt::environment_value("CAPTURE_CUPTI")).find<decltype(name)>(#name)

namespace {

void save(std::string_view bytes) {
  std::ofstream(igt::environment_value("CAPTURE_TO"), std::ios::app)
      << igt::bytes_of(static_cast<uint32_t>(bytes.size())) << bytes;
}

void on_request(uint8_t** data, size_t* size, size_t* record_limit) {
  *size = 1 << 20;
  *data = new uint8_t[*size]();
  *record_limit = 0;
}

void on_complete(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* data, size_t /*size*/,
                 size_t used) {
  std::vector<const char*> starts;
  for (CUpti_Activity* record = nullptr;
       CUPTI(cuptiActivityGetNextRecord)(data, used, &record) == CUPTI_SUCCESS;) {
    starts.push_back(reinterpret_cast<const char*>(record));
  }
  starts.push_back(reinterpret_cast<const char*>(data) + used);
  for (size_t i = 0; i + 1 < starts.size(); ++i) {
    const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(starts[i]);
    save({starts[i], static_cast<size_t>(starts[i + 1] - starts[i])});
    save(kernel->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? kernel->name : "");
  }
  delete[] data;
}

void on_driver_started(void* /*self*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                       const void* /*data*/) {
  constexpr auto kScope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters{
      {kScope, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 0, 1},
      {kScope, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, 0, 1}};
  CUPTI(cuptiActivityConfigureUnifiedMemoryCounter)(counters.data(), 2);
  CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  CUpti_SubscriberHandle subscriber = nullptr;
  CUPTI(cuptiSubscribe)(&subscriber, on_driver_started, nullptr);
  CUPTI(cuptiEnableCallback)
  (1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
  CUPTI(cuptiActivityRegisterCallbacks)(on_request, on_complete);
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMORY2}) {
    CUPTI(cuptiActivityEnable)(kind);
  }
  std::atexit([] { CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); });
  return 1;
}
