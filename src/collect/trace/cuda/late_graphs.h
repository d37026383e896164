#pragma once

#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "format/rows.h"

namespace igt {

// Graphs that were instantiated before CUPTI started. It reports the body of a loop in one only
// once for each launch, and nothing says whether there is a loop. Nodes are numbered from 0, so
// there is none where every number has its work.
class LateGraphs {
 public:
  // Ids count up, so this graph and all later ones are traced whole.
  void on_instantiated(uint32_t graph) {
    const std::lock_guard lock(mutex_);
    first_whole_ = std::min(first_whole_, graph);
  }

  void on_work(const Work& work) {
    const std::lock_guard lock(mutex_);
    if (work.graph >= first_whole_) return;
    Nodes& nodes = graphs_[work.graph];
    nodes.is_growing |= nodes.numbers.insert(work.graph_node).second;
  }

  // How many more have turned out to have other nodes. Call it now and then.
  int64_t count_doubtful(bool last) {
    const std::lock_guard lock(mutex_);
    int64_t count = 0;
    for (auto& [graph, nodes] : graphs_) {
      if (std::exchange(nodes.is_growing, false) && !last) continue;
      const bool has_gaps = *nodes.numbers.rbegin() >= nodes.numbers.size();
      if (has_gaps && !std::exchange(nodes.is_counted, true)) ++count;
    }
    return count;
  }

  // For a new recorder.
  void forget_launches() {
    const std::lock_guard lock(mutex_);
    graphs_.clear();
  }

 private:
  struct Nodes {
    std::set<uint64_t> numbers;
    bool is_growing = false, is_counted = false;
  };

  std::mutex mutex_;
  uint32_t first_whole_ = UINT32_MAX;
  std::map<uint32_t, Nodes> graphs_;
};

}  // namespace igt
