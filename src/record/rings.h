#pragma once

#include <functional>
#include <list>
#include <memory>

#include "format/collect_settings.h"
#include "format/ring.h"
#include "record/heartbeat.h"

namespace igt {

// Takes what one process sends.
class RingSink {
 public:
  virtual ~RingSink() = default;

  // Around each round of messages.
  virtual void before_messages() {}
  virtual void after_messages(RingControl& /*control*/) {}

  virtual void on_message(Message type, std::string_view record) = 0;
  virtual void count(LossStat loss, int64_t amount) = 0;

  // Nothing more will come. `ended_ns` is 0 where the process did not say goodbye.
  virtual void finish(Ending ending, int64_t ended_ns) = 0;
};

// The rings of all processes being recorded, within one memory budget.
class Rings {
 public:
  // The process comes without an id. Throwing refuses it.
  using MakeSink = std::function<std::unique_ptr<RingSink>(Process)>;

  // A ring for that process, to be sent to it. Throws where none can be made.
  Fd open(pid_t pid, const CollectSettings& settings, const MakeSink& make_sink);

  // True where a ring was filling fast, so that it is worth coming back at once.
  bool drain();

  // Drains for the last time, and frees, the rings of processes that are gone.
  void close_finished();
  void close_all();

  // For processes that igt has attached to, and that have handed over everything.
  void leave_all();

  bool has(pid_t pid) const;

  // Has each process, present or to come, follow `paused` and hand over what it has.
  void ask(bool paused);
  bool all_answered() const;

  // Whether that process has a thread that will answer.
  bool is_listening(pid_t pid) const;

  // Keeps the present processes from taking igt for dead while it is busy, as with reading symbols.
  void keep_beating();

  // Whether a process that igt attached to has taken igt for dead, and stopped recording.
  bool is_deserted() const;

  template <class Visit>
  void for_each_sink(Visit visit) const {
    for (const Entry& entry : entries_) visit(*entry.sink);
  }

 private:
  struct Entry {
    Entry(int ring_file, pid_t id, uint64_t ticks) : ring(ring_file), pid(id), start_ticks(ticks) {}

    RingReader ring;
    std::unique_ptr<Heartbeat> heartbeat;
    pid_t pid;
    uint64_t start_ticks;
    int64_t left_ns = 0;
    std::unique_ptr<RingSink> sink;
    std::array<int64_t, kLossStatCount> counted{};
  };

  size_t next_capacity() const;
  static size_t drain(Entry& entry, bool last);
  template <class Condition>
  void close_if(Condition condition, Ending unless_clean);

  std::list<Entry> entries_;
  size_t ring_bytes_ = 0;
  bool paused_ = false;
};

}  // namespace igt
