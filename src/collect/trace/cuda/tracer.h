#pragma once

#include <set>

#include "collect/trace/cuda/calls.h"
#include "collect/trace/cuda/devices.h"

namespace igt {

// The one owner of CUPTI in this process. It is never destroyed: CUPTI calls it until the end.
//
// CUPTI slows launches even with everything disabled, until it is shut down. So it is shut down
// for each pause and when igt leaves, unless counters or --inject need it throughout, or it has
// met a graph.
class CudaTracer final : public Backend {
 public:
  CudaTracer(const Library& library, Stream& stream)
      : library_(library), cupti_(library), stream_(stream) {}

  // From inside cuInit.
  void start_with_driver();

  // In a process that may have been using CUDA for long. It starts with the next flush.
  void start_late();

  void flush(bool last) override;
  void gate_opened() override;
  bool is_settled() const override { return state_ != State::kDraining; }

 private:
  enum class State { kOff, kOn, kDraining, kFailed };

  bool can_shut_down() const;
  void try_to_start(bool late);
  bool subscribe();
  void enable_callbacks();
  void follow_recorder();
  void look_for_stop();
  void shut_down_once_drained();
  uint32_t make_own_call(bool shuts_down);

  static void CUPTIAPI on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void* data);
  void on_own_call(const CUpti_CallbackData& data);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData* data);
  void on_graph_node(const CUpti_GraphData& graph, bool is_copy);
  void enable_migrations();

  const Library library_;
  const Cupti cupti_;
  Stream& stream_;
  Devices devices_{stream_};
  Activity activity_{cupti_, stream_};
  std::unique_ptr<Counters> counters_;
  std::optional<Calls> calls_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::atomic<State> state_ = State::kOff;
  int64_t drain_until_ns_ = 0;
  uint32_t last_correlation_ = 0;  // CUPTI's own, when it was last shut down

  std::mutex contexts_mutex_;
  std::set<CUcontext> contexts_;

  // A call that igt makes for the sake of its callback.
  struct {
    std::atomic<pthread_t> thread{};
    bool shuts_down = false;
    uint32_t correlation = 0;
  } own_call_;
  std::atomic<bool> follows_tensors_ = false;  // not after attaching, which missed the earlier ones
};

// Tells the recorder that this process's CUDA work is not traced, and why.
void report_unavailable(Stream& stream, const Error& error);

}  // namespace igt
