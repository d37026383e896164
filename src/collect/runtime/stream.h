#pragma once

#include <sys/types.h>

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "collect/runtime/entry_points.h"
#include "collect/runtime/flusher.h"
#include "collect/runtime/gate.h"
#include "collect/runtime/host_stacks.h"
#include "collect/runtime/range_filter.h"
#include "format/collect_settings.h"
#include "format/facts.h"
#include "format/ring.h"

namespace igt {

// All of the collector's state in one process, with every lock. The child of a fork abandons its
// parent's Stream and gets a new one, so no lock that it takes can have been left held.
class Stream {
 public:
  explicit Stream(int ring_fd);

  // Connects at first use. Null where there is no recorder.
  static Stream* get() {
    Stream* stream = current.load(std::memory_order_acquire);
    return stream != nullptr ? stream : connect();
  }
  static Stream* if_connected() { return current.load(std::memory_order_acquire); }

  // Connects a process that igt did not start, or connects it again. It keeps its one Stream, in
  // which a new ring takes the place of the old. `start_backends` runs while nothing is flushed.
  static void attach(const std::string& session,
                     const std::function<void(Stream&)>& start_backends);

  // The id of a name, which is sent the first time.
  uint32_t name_id(std::string_view name);

  // The calling thread's id, whose name is sent the first time.
  uint32_t thread_id();

  // Whether --trace asks for any work of the device.
  bool records_work() const { return settings.all_work || settings.call_patterns[0] != '\0'; }

  // The Call flags that follow from --trace.
  uint8_t call_flags(const char* function, Category category) const;

  void note(std::string_view warning);
  template <class Key>
  void state(const Key& key, const typename Key::Value& value) {
    const std::string text = key.key();
    ring.write(Message::kFact, FactMessage{static_cast<uint32_t>(text.size())}, text,
               Key::write(value));
  }

  // Call this once the driver is loaded.
  void add_backend(Api api, Backend& backend);

  // Exit handlers run in reverse order. This puts the last flush before those of all that has
  // started so far.
  static void flush_first_at_exit();

  // Null where the shim is not preloaded.
  static ShimState* shim();

  RingWriter ring;
  CollectSettings settings;  // they change only between two attachments
  std::atomic<uint32_t> attachments = 0;
  const pid_t pid;
  Gate gate;
  RangeFilter range_filter;
  Flusher flusher{ring};
  HostStacks stacks{ring, true};

 private:
  static Stream* connect();
  static void set_handlers();
  static void after_fork();
  void take_ring(int ring_fd);
  bool matches_pattern(const char* function) const;

  static inline std::atomic<Stream*> current = nullptr;

  std::mutex names_mutex_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, uint32_t> name_ids_;
  size_t name_bytes_ = 0;
};

// No exception may reach the program.
template <class Job>
void guarded(Job job) {
  try {
    job();
  } catch (const std::exception&) {
    if (Stream* stream = Stream::if_connected()) stream->ring.count(LossStat::kCollectorErrors);
  }
}

}  // namespace igt
