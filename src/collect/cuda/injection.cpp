// Entered by the CUDA driver, through CUDA_INJECTION64_PATH, from inside the program's cuInit.
#include "base/bytes.h"
#include "base/strings.h"
#include "collect/cuda/calls.h"
#include "collect/cuda/decode.h"
#include "gpu/drivers/cupti_search.h"

namespace igt {
namespace {

// The one owner of CUPTI in this process. It is never destroyed: CUPTI calls it until the end.
class Tracer final : public Backend {
 public:
  Tracer(const Library& library, Stream& stream)
      : library_(library), cupti_(library), stream_(stream) {}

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
    if (stream_.records_work()) counters_ = make_counters(library_, stream_);
    calls_.emplace(cupti_, stream_, *activity_, counters_.get());
    calls_->enable(subscriber);
    for (const auto id : {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                          CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
      cupti_.check(cupti_.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id),
                   "report contexts");
    }
    if (stream_.settings.counters.source) {
      cupti_.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                 CUPTI_CBID_RESOURCE_MODULE_LOADED);
    }
#if CUPTI_API_VERSION >= 22
    cupti_.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
#endif
    stream_.add_backend(Api::kCuda, *this);
    return true;
  }

  void flush(bool last) override {
    const auto quiet = counters_ ? counters_->keep_still() : Counters::Stillness();
    activity_->flush(last);
    if (counters_) counters_->flush(last);
  }

  void gate_opened() override { activity_->gate_opened(); }

 private:
  static void CUPTIAPI on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void* data) {
    Tracer& tracer = *static_cast<Tracer*>(self);
    // CUDA does not work in the child of a fork, but its calls still arrive here.
    if (Stream::if_connected() != &tracer.stream_) return;
    guarded([&] {
      if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        tracer.on_resource(id, static_cast<const CUpti_ResourceData*>(data));
      } else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        tracer.calls_->on_callback(domain == CUPTI_CB_DOMAIN_RUNTIME_API, id,
                                   *static_cast<const CUpti_CallbackData*>(data));
      } else {
        tracer.stream_.ring.count(Counter::kDriverDropped);
        tracer.stream_.note(
            "CUPTI shut down after an error, and the rest of the process was not traced. Try "
            "--mode trace");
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
      if (cupti_.cuptiGetDeviceId(data->context, &number) != CUPTI_SUCCESS) return;
      send_device(number);
      const int64_t began_ns = now_ns();
      if (counters_ == nullptr) return;
      counters_->on_context(data->context, number);
      Stream::flush_first_at_exit();  // CUPTI has loaded more libraries
      Calls::leave_out(now_ns() - began_ns);
    } else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
      const auto& loaded = *static_cast<const CUpti_ModuleResourceData*>(data->resourceDescriptor);
      if (counters_ && loaded.pCubin != nullptr)
        counters_->on_module({loaded.pCubin, loaded.cubinSize});
    } else if (cupti_.cuptiGetContextId(data->context, &number) == CUPTI_SUCCESS) {
      if (counters_) counters_->on_context_end(data->context);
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
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      if (get_attribute_ != nullptr) get_attribute_(&value, which, handle);
      return static_cast<uint32_t>(value);
    };
    device.limits = {attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                     attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / 32,
                     attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                     attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
                     attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
                     attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)};
    device.capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                        attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    stream_.ring.write(Message::kDevice, device, text_in(name));
  }

  const Library library_;
  const Cupti cupti_;
  Stream& stream_;
  std::optional<Activity> activity_;
  std::unique_ptr<Counters> counters_;
  std::optional<Calls> calls_;
  const Library driver_{"libcuda.so.1"};
  int (*const get_name_)(char*, int, int) = driver_.find<int(char*, int, int)>("cuDeviceGetName");
  int (*const get_uuid_)(void*, int) = driver_.find<int(void*, int)>("cuDeviceGetUuid_v2");
  int (*const get_attribute_)(int*, int,
                              int) = driver_.find<int(int*, int, int)>("cuDeviceGetAttribute");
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
