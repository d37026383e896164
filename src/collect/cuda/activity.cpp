#include "collect/cuda/activity.h"

#include "collect/cuda/decode.h"

namespace igt {
namespace {

constexpr std::array kWorkKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

// Switching CUPTI is slow and inexact, so it is on for a while around each open stretch of the
// gate. The launching call decides exactly what is kept.
constexpr int64_t kGateMarginNs = kSecond;

uint64_t CUPTIAPI timestamp() { return static_cast<uint64_t>(now_ns()); }

}  // namespace

Activity::Activity(const Cupti& cupti, Stream& stream) : cupti_(cupti), stream_(stream) {
  instance = this;
}

void Activity::start() {
  if (!stream_.records_work()) return;
  uint8_t yes = 1;
  size_t size = sizeof yes;
  cupti_.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &yes);
  if (stream_.settings.counters.mode == Mode::kInject) {
    // CUPTI's own thread deadlocks with a launch whose counters are being read, if it fetches times
    // from the device just then. So it is not woken, and has nothing to fetch.
    cupti_.cuptiActivityFlushPeriod(INT32_MAX);
    cupti_.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, &size,
                                     &yes);
  }
  cupti_.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  cupti_.check(cupti_.cuptiActivityRegisterTimestampCallback(timestamp), "use igt's clock");
  cupti_.check(cupti_.cuptiActivityRegisterCallbacks(on_request, on_complete), "take buffers");
  // Whatever the gate says: memory allocated outside the window still counts toward the peak.
  if (stream_.settings.all_work) {
    cupti_.check(cupti_.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMORY2), "trace allocations");
  }
  follow_gate();
}

void Activity::enable_migrations() {
  if (!stream_.settings.all_work) return;
  const auto counter = [](CUpti_ActivityUnifiedMemoryCounterKind kind) {
    return CUpti_ActivityUnifiedMemoryCounterConfig{
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1};
  };
  std::array counters{counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD),
                      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH),
                      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD)};
  cupti_.check(cupti_.cuptiActivityConfigureUnifiedMemoryCounter(counters.data(), counters.size()),
               "trace unified memory");
  cupti_.check(cupti_.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER),
               "trace unified memory");
}

void Activity::follow_gate() {
  const std::lock_guard lock(switch_mutex_);
  const int64_t time_ns = now_ns();
  const bool wanted =
      stream_.gate.is_open_between(time_ns - kGateMarginNs, time_ns + kGateMarginNs);
  if (wanted == tracing_) return;
  switch_work(wanted);
  tracing_ = wanted;
}

// Calls are sent before there is any work to link them to.
void Activity::get_ready() {
  const std::lock_guard lock(switch_mutex_);
  if (stream_.records_work() && !tracing_.exchange(true)) switch_work(true);
}

void Activity::stop() {
  const std::lock_guard lock(switch_mutex_);
  switch_work(false);
  cupti_.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_MEMORY2);
  cupti_.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);  // takes it 2 s
  tracing_ = false;
}

void Activity::switch_work(bool on) {
  for (const CUpti_ActivityKind kind : kWorkKinds) {
    if (on) {
      cupti_.check(cupti_.cuptiActivityEnable(kind), "trace kernels and copies");
    } else {
      cupti_.cuptiActivityDisable(kind);
    }
  }
  if (on) tracing_since_ns_ = now_ns();
}

void Activity::gate_opened() {
  if (stream_.settings.only_marked && stream_.records_work()) follow_gate();
}

void Activity::flush(bool last) {
  if (!stream_.records_work()) return;
  // A forced flush gives up on the times of work that is still running.
  cupti_.cuptiActivityFlushAll(last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  if (!last) follow_gate();
}

void Activity::on_request(uint8_t** data, size_t* size, size_t* record_limit) {
  const BufferPool::Buffer buffer = instance->pool_.take();
  *data = buffer.data;
  *size = buffer.data != nullptr ? buffer.size : 0;
  *record_limit = 0;
}

void Activity::on_complete(CUcontext context, uint32_t stream, uint8_t* data, size_t size,
                           size_t used) {
  Activity& self = *instance;
  if (data == nullptr) return;
  guarded([&] { self.send_records(data, used); });
  self.pool_.give_back({data, size});
  size_t dropped = 0;
  if (self.cupti_.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS) {
    self.stream_.ring.count(Counter::kDriverDropped, static_cast<int64_t>(dropped));
  }
}

void Activity::send_records(uint8_t* data, size_t used) {
  const uint32_t base = correlation_base;
  CUpti_Activity* record = nullptr;
  while (cupti_.cuptiActivityGetNextRecord(data, used, &record) == CUPTI_SUCCESS) {
    Decoded decoded = decode_activity(*record);
    if (auto* named = std::get_if<NamedWork>(&decoded)) {
      Work& work = named->work;
      if (work.graph != 0) has_met_graph.store(true, std::memory_order_relaxed);
      if (work.correlation != 0) work.correlation += base;
      work.name = stream_.name_id(named->name);
      if (!stream_.gate.is_open_between(work.start_ns, work.start_ns)) {
        work.flags |= Work::kOutsideWindow;
      }
      stream_.ring.write(Message::kWork, work);
    } else if (auto* event = std::get_if<MemoryEvent>(&decoded)) {
      if (event->correlation != 0) event->correlation += base;
      stream_.ring.write(Message::kMemoryEvent, *event);
    }
  }
}

}  // namespace igt
