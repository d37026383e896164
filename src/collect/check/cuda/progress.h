#pragma once

#include "collect/check/cuda/launches.h"
#include "collect/check/cuda/mapped_pages.h"

namespace igt::mem {

// Knows which launches have finished, even after the GPU has stopped: behind each, its stream
// writes a word into the host's memory.
class Progress {
 public:
  using StreamOfThread = std::pair<CUstream, pthread_t>;  // the thread only where each has its own

  struct Pending {
    Launch launch;
    CUcontext context;
    StreamOfThread stream;
    uint32_t slot, number;
  };

  // Right before and right after a launch in the current context.
  void prepare();
  void follow(Launch launch, CUstream stream);

  // Those of each context in the order of their launches.
  std::vector<Pending> unfinished();

  // In the current context: the last launch of each other stream that has not finished and `fits`.
  // That is called under a lock. A null stream is none.
  std::vector<Pending> unfinished_beside(CUstream stream,
                                         const std::function<bool(const Launch&)>& fits);
  bool has_several_streams() const { return has_several_streams_; }

  // Has `stream` look, when it gets there, whether that launch has finished. `on_late` is called
  // by a later collect() if it had not.
  void look_from(CUstream stream, const Pending& launch, std::function<void()> on_late);
  void collect();

  void forget(CUcontext context);

 private:
  struct Look {
    uint32_t slot, number;  // where the launch's word is copied to, and what it must have reached
    std::function<void()> on_late;
  };
  struct Context {
    Context();
    uint32_t word_in(uint32_t slot) const;
    bool has_finished(const Pending& each) const { return word_in(each.slot) == each.number; }
    void drop_finished();

    MappedPages words;  // one for each slot, and then one for each slot of a Look
    std::vector<uint32_t> free_slots;
    std::vector<Pending> pending;
    size_t next_look_at = 0;  // a size of `pending`
    CUdeviceptr relay = 0;    // a copy within the host's memory would not wait for its stream
    std::vector<Look> looks;
  };

  std::mutex mutex_;
  std::map<CUcontext, Context> contexts_;
  uint32_t last_number_ = 0;
  StreamOfThread last_stream_{};
  std::atomic<bool> has_several_streams_ = false;
};

}  // namespace igt::mem
