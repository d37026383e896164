// Entered by the CUDA driver, through CUDA_INJECTION64_PATH, from inside the program's cuInit.
#include "base/bytes.h"
#include "base/strings.h"
#include "collect/cuda/calls.h"
#include "collect/cuda/decode.h"
#include "gpu/drivers/cupti_search.h"

namespace igt {
namespace {

// The one owner of CUPTI in this process. It is never destroyed: CUPTI calls it until the end.
class Tracer {
 public:
  Tracer(const Library& library, Stream& stream) : cupti_(library), stream_(stream) {}

  // False where another profiler has CUPTI already.
  bool start() {
    const ShimState* shim = Stream::shim();
    if (shim != nullptr && shim->other_profiler_has_buffers) return false;
    CUpti_SubscriberHandle subscriber = nullptr;
    const CUptiResult result = cupti_.cuptiSubscribe(&subscriber, on_callback, this);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) return false;
    cupti_.check(result, "start");
    stream_.ring.populate();
    activity_.emplace(cupti_, stream_);
    calls_.emplace(cupti_, stream_, *activity_);
    calls_->enable(subscriber);
    for (const auto id : {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                          CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
      cupti_.check(cupti_.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id),
                   "report contexts");
    }
    stream_.add_backend(Api::kCuda, *activity_);
    return true;
  }

 private:
  static void CUPTIAPI on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void* data) {
    Tracer& tracer = *static_cast<Tracer*>(self);
    // CUDA does not work in the child of a fork, but its calls still arrive here.
    if (Stream::if_connected() != &tracer.stream_) return;
    guarded([&] {
      if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        tracer.on_resource(id, static_cast<const CUpti_ResourceData*>(data));
      } else {
        tracer.calls_->on_callback(domain == CUPTI_CB_DOMAIN_RUNTIME_API, id,
                                   *static_cast<const CUpti_CallbackData*>(data));
      }
    });
  }

  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData* data) {
    uint32_t number = 0;
    if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) {
      try {
        activity_->enable_migrations();
      } catch (const Error& error) {
        calls_->migration_warning =
            std::string("Unified-memory migrations are not recorded. ") + error.what();
      }
    } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
      if (cupti_.cuptiGetDeviceId(data->context, &number) == CUPTI_SUCCESS) send_device(number);
    } else if (cupti_.cuptiGetContextId(data->context, &number) == CUPTI_SUCCESS) {
      MemoryEvent event;  // CUPTI reports no frees for what a context takes with it
      event.start_ns = now_ns();
      event.context = number;
      event.action = MemoryAction::kDestroyContext;
      if (stream_.settings.all_work) stream_.ring.write(Message::kMemoryEvent, event);
    }
  }

  // CUPTI makes no callbacks for calls from inside one, so these do not show as the program's.
  void send_device(uint32_t ordinal) {
    DeviceMessage device{cuda_device_id(ordinal), ordinal, Api::kCuda, {}};
    std::array<char, 256> name{};
    const auto handle = static_cast<CUdevice>(ordinal);
    if (get_name_ != nullptr) get_name_(name.data(), name.size(), handle);
    if (get_uuid_ != nullptr) get_uuid_(device.uuid.data(), handle);
    stream_.ring.write(Message::kDevice, device, text_in(name));
  }

  const Cupti cupti_;
  Stream& stream_;
  std::optional<Activity> activity_;
  std::optional<Calls> calls_;
  const Library driver_{"libcuda.so.1"};
  int (*const get_name_)(char*, int, int) = driver_.find<int(char*, int, int)>("cuDeviceGetName");
  int (*const get_uuid_)(void*, int) = driver_.find<int(void*, int)>("cuDeviceGetUuid_v2");
};

Tracer* tracer = nullptr;

void start_tracing(Stream& stream) {
  const int driver_version = cuda_driver_version().value_or(0);
  const CuptiSearch search = find_cupti(driver_version, environment_value(kCuptiVariable));
  stream.fact("version.cuda_driver", cuda_version_text(driver_version));
  if (!search.library) {
    throw Error("no CUPTI fits the driver, which is for CUDA " + cuda_version_text(driver_version) +
                    " (tried: " + join(search.tried, "; ") + ")",
                cupti_advice(driver_version));
  }
  stream.fact("version.cupti", search.version);
  tracer = new Tracer(*search.library, stream);
  if (tracer->start()) return;
  stream.ring.count(Counter::kProfilerClash);
  stream.note(
      "Another CUPTI profiler, such as torch.profiler, started before CUDA did. igt left CUPTI to "
      "it. Run them separately");
}

}  // namespace
}  // namespace igt

IGT_EXPORT int InitializeInjection() {
  static std::atomic<bool> entered = false;
  igt::Stream* stream = entered.exchange(true) ? nullptr : igt::Stream::get();
  if (stream == nullptr) return 1;
  igt::guarded([&] {
    try {
      igt::start_tracing(*stream);
    } catch (const igt::Error& error) {
      stream->ring.count(igt::Counter::kCollectorUnavailable);
      stream->note(std::string("CUDA is not traced: ") + error.what() + ". " + error.fix());
    }
  });
  return 1;
}
