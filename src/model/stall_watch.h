#pragma once

#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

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

  // These three take the host's times. A stream that has got further is not stuck.
  void on_finished(const Work& work, int64_t end_ns) {
    last_finished_ns_ = std::max(last_finished_ns_, end_ns);
    if (finished_ns_.size() == kMostStreams && finished_ns_.count(key_of(work)) == 0)
      finished_ns_.erase(finished_ns_.begin());
    int64_t& on_stream = finished_ns_[key_of(work)];
    on_stream = std::max(on_stream, end_ns);
    while (!opaque_.empty() && opaque_.front().correlation <= work.correlation) opaque_.pop_front();
    if (untimed_.empty()) return;
    const auto known = untimed_.find(key_of(work));
    if (known != untimed_.end() && work.correlation > known->second.correlation)
      untimed_.erase(known);
  }
  void on_finished_launch(int64_t launched_ns) {
    last_served_ns_ = std::max(last_served_ns_, launched_ns);
  }
  void on_untimed_kernel(const Work& work, int64_t launched_ns, bool starts_early) {
    if (untimed_.size() == kMostStreams) return;
    const auto [entry, is_first] =
        untimed_.emplace(key_of(work), Launch{work.correlation, launched_ns, true, {}});
    Launch& first = entry->second;
    if (is_first) return;
    first.may_overlap &= starts_early && first.beside.size() < kMostBeside;
    if (first.may_overlap) first.beside.push_back(work.name);
  }

  // The launch of a graph or of a host function, either of which may be stuck with no record.
  void on_opaque(const Call& call) {
    if (opaque_.size() == kMostStreams) opaque_.pop_front();
    opaque_.push_back(call);
  }

  // The name of the first such call that came after all finished work and before all the rest.
  std::optional<uint32_t> opaque_call() const {
    if (opaque_.empty()) return std::nullopt;
    for (const auto& [stream, launch] : untimed_) {
      if (launch.correlation <= opaque_.front().correlation) return std::nullopt;
    }
    return opaque_.front().name;
  }

  // The names of kernels that may have begun before the first of their stream had finished.
  std::vector<uint32_t> early_kernels() const {
    std::vector<uint32_t> names;
    for (const auto& [stream, launch] : untimed_)
      names.insert(names.end(), launch.beside.begin(), launch.beside.end());
    return names;
  }

  bool has_untimed() const { return !untimed_.empty(); }

  // Those of which nothing more was heard.
  std::map<uint64_t, Work> take_unfinished() { return std::exchange(unfinished_, {}); }

  // Any shorter, and it is only work that was under way. While other streams go on, one is stuck
  // only if they have finished work that was launched a second after it last moved.
  std::optional<int64_t> stalled_ns(int64_t end_ns) const {
    int64_t ns = 0;
    for (const auto& [stream, launch] : untimed_) {
      const auto own = finished_ns_.find(stream);
      const int64_t moved_ns = std::max(launch.ns, own != finished_ns_.end() ? own->second : 0);
      const bool is_overtaken = last_served_ns_ - moved_ns >= kSecond;
      ns = std::max(ns, end_ns - (is_overtaken ? moved_ns : std::max(moved_ns, last_finished_ns_)));
    }
    return ns >= kSecond ? std::optional(ns) : std::nullopt;
  }

 private:
  struct Launch {
    uint64_t correlation;
    int64_t ns;
    bool may_overlap;  // each later one so far
    std::vector<uint32_t> beside;
  };

  static constexpr size_t kMostStreams = 4096, kMostBeside = 2;
  static uint64_t key_of(const Work& work) { return uint64_t{work.device} << 32 | work.stream; }

  std::map<uint64_t, Work> unfinished_;
  std::map<uint64_t, Launch> untimed_;  // the first of each stream
  std::deque<Call> opaque_;
  std::map<uint64_t, int64_t> finished_ns_;  // by stream
  int64_t last_finished_ns_ = 0, last_served_ns_ = 0;
};

}  // namespace igt
