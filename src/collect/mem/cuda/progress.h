#pragma once

#include "collect/mem/cuda/launches.h"
#include "collect/mem/cuda/mapped_pages.h"

namespace igt::mem {

// Knows which launches have finished, even after the GPU has stopped: behind each, its stream
// writes a word into the host's memory.
class Progress {
 public:
  struct Pending {
    Launch launch;
    CUcontext context;
    std::pair<CUstream, pthread_t> stream;  // the thread only where each has its own
    uint32_t slot, number;
  };

  // Right before and right after a launch in the current context.
  void prepare();
  void follow(Launch launch, CUstream stream);

  // Those of each context in the order of their launches.
  std::vector<Pending> unfinished();

  void forget(CUcontext context);

 private:
  struct Context {
    Context();
    void drop_finished();

    MappedPages words;
    std::vector<uint32_t> free_slots;
    std::vector<Pending> pending;
    size_t next_look_at = 0;  // a size of `pending`
  };

  std::mutex mutex_;
  std::map<CUcontext, Context> contexts_;
  uint32_t last_number_ = 0;
};

}  // namespace igt::mem
