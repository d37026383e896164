#pragma once

#include <map>
#include <optional>
#include <utility>

#include "base/clock.h"
#include "format/rows.h"

namespace igt {

// Notices that a process ended while its GPU had long been stuck in one kernel.
class StallWatch {
 public:
  // The first kernel of its stream that has yet to finish.
  void on_unfinished(const Work& work) {
    if (unfinished_.size() < kMostStreams) unfinished_[key_of(work)] = work;
  }

  void on_work(const Work& work) {
    if (unfinished_.empty()) return;
    const auto known = unfinished_.find(key_of(work));
    if (known != unfinished_.end() && known->second.correlation == work.correlation &&
        known->second.graph_node == work.graph_node) {
      unfinished_.erase(known);
    }
  }

  // These two take the host's times. A stream that has got further is not stuck.
  void on_finished(const Work& work, int64_t end_ns) {
    last_finished_ns_ = std::max(last_finished_ns_, end_ns);
    if (untimed_.empty()) return;
    const auto known = untimed_.find(key_of(work));
    if (known != untimed_.end() && work.correlation > known->second.correlation)
      untimed_.erase(known);
  }
  void on_untimed_kernel(const Work& work, int64_t launched_ns) {
    if (untimed_.size() < kMostStreams)
      untimed_.emplace(key_of(work), Launch{work.correlation, launched_ns});
  }

  // Those of which nothing more was heard.
  std::map<uint64_t, Work> take_unfinished() { return std::exchange(unfinished_, {}); }

  // Any shorter, and it is only work that was under way.
  std::optional<int64_t> stalled_ns(int64_t end_ns) const {
    int64_t first_ns = end_ns;
    for (const auto& [stream, launch] : untimed_) first_ns = std::min(first_ns, launch.ns);
    const int64_t ns = end_ns - std::max(last_finished_ns_, first_ns);
    return ns >= kSecond ? std::optional(ns) : std::nullopt;
  }

 private:
  struct Launch {
    uint64_t correlation;
    int64_t ns;
  };

  static constexpr size_t kMostStreams = 4096;
  static uint64_t key_of(const Work& work) { return uint64_t{work.device} << 32 | work.stream; }

  std::map<uint64_t, Work> unfinished_;
  std::map<uint64_t, Launch> untimed_;  // the first of each stream
  int64_t last_finished_ns_ = 0;
};

}  // namespace igt
