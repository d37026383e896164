#pragma once

#include <atomic>
#include <mutex>

#include "collect/common/stream.h"
#include "collect/cuda/buffer_pool.h"
#include "collect/cuda/cupti.h"

namespace igt {

// What the device did, from CUPTI's activity buffers. There is one in a process.
class Activity {
 public:
  Activity(const Cupti& cupti, Stream& stream);

  // Both throw where CUPTI refuses. The second traces work already, for a gate that is held shut.
  void start();
  void get_ready();

  // Work that is under way is still reported, by later flushes.
  void stop();
  bool has_reported_all() { return pool_.has_all_back(); }
  void release_buffers(bool has_shut_down) { pool_.release(has_shut_down); }

  // CUPTI counts its correlations from the start again after it was shut down.
  std::atomic<uint32_t> correlation_base = 0;

  // CUPTI takes this only once the driver has started.
  void enable_migrations();

  // Once set, it stays.
  std::atomic<bool> has_met_graph = false;

  bool is_tracing() const { return tracing_.load(std::memory_order_relaxed); }

  // A launch that was under way when tracing was switched on may get no record.
  bool was_tracing_at(int64_t time_ns) const {
    return time_ns >= tracing_since_ns_.load(std::memory_order_relaxed);
  }

  // As Backend's.
  void flush(bool last);
  void gate_opened();

 private:
  static void CUPTIAPI on_request(uint8_t** data, size_t* size, size_t* record_limit);
  static void CUPTIAPI on_complete(CUcontext context, uint32_t stream, uint8_t* data, size_t size,
                                   size_t used);
  void send_records(uint8_t* data, size_t used);
  void follow_gate();
  void switch_work(bool on);

  static inline Activity* instance = nullptr;  // CUPTI's buffer callbacks carry no pointer

  const Cupti& cupti_;
  Stream& stream_;
  BufferPool pool_;
  std::mutex switch_mutex_;
  std::atomic<bool> tracing_ = false;
  std::atomic<int64_t> tracing_since_ns_ = 0;
};

}  // namespace igt
