#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "collect/trace/cuda/cupti.h"
#include "collect/trace/cuda/decode.h"

namespace igt {

// The buffers that CUPTI has. It keeps one back while any record in it is unfinished, so a kernel
// that hangs would take its finished neighbours with it when the program is killed. A forced flush
// would cost a long kernel its time. So igt reads such a buffer where it is.
class HeldBuffers {
 public:
  using Send = std::function<void(Decoded&)>;

  explicit HeldBuffers(const Cupti& cupti) : cupti_(cupti) {}

  void lend(uint8_t* data, size_t size);

  // Sends those of its records that were not sent early.
  void take_back(uint8_t* data, size_t used, const Send& send);

  // Of the records that were there at the last call too: sends each that has finished, and
  // gives `unfinished` the first kernel of each stream that has not. No record's time is before
  // `earliest_ns`.
  void read_early(int64_t earliest_ns, const Send& finished, const Send& unfinished);

  // CUPTI has shut down, and will return none.
  void forget();

 private:
  struct Held {
    size_t size = 0;
    std::vector<bool> was_sent;  // by record
    size_t records_seen = 0;     // at the last call, so these are written whole
  };
  struct Reading;

  void read(const uint8_t* data, Held& held, Reading& reading);

  const Cupti& cupti_;
  std::mutex reading_mutex_;  // for the entries; taken first
  std::mutex mutex_;          // for the map, which a launch may need
  std::map<uint8_t*, Held> held_;
};

}  // namespace igt
