#pragma once

#include <list>

#include "format/ring.h"
#include "record/stream_decoder.h"

namespace igt {

// The rings of all processes being recorded, within one memory budget.
class Streams {
 public:
  explicit Streams(Recording& recording) : recording_(recording), devices_(recording) {}

  // A ring for that process, to be sent to it. Throws where none can be made.
  Fd open(pid_t pid, const CollectSettings& settings);

  // True where a ring was filling fast, so that it is worth coming back at once.
  bool drain();

  // Drains for the last time, and frees, the rings of processes that are gone.
  void close_finished();
  void close_all();

  bool has(pid_t pid) const;
  std::vector<OpenRange> open_ranges() const;

 private:
  struct Stream {
    Stream(Streams& all, int ring_file, Process identity, uint64_t ticks);

    RingReader ring;
    Process process;
    uint64_t start_ticks;
    StreamDecoder decoder;
    std::array<int64_t, kCounterCount> counted{};
  };

  size_t next_capacity() const;
  size_t drain(Stream& stream, bool last);
  template <class Condition>
  void close_if(Condition condition, Ending unless_clean);

  Recording& recording_;
  DeviceRegistry devices_;
  std::list<Stream> streams_;
  size_t ring_bytes_ = 0;
};

}  // namespace igt
