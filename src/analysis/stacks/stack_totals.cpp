#include "analysis/stacks/stack_totals.h"

#include "analysis/capped_map.h"

namespace igt {

void StackTotals::add_at(FrameId stack, uint32_t work, const StackTimes& times) {
  StackTimes* entry = entry_if_room(times_, uint64_t{stack} << 32 | work);
  (entry != nullptr ? *entry : times_[work != 0 ? kOtherName : NameId()]).merge(times);
}

void StackTotals::add(const HostSample& sample) {
  StackTimes times;
  (sample.state == HostSample::kRunning ? times.running_ns : times.waiting_ns) = sample.duration_ns;
  add_at(sample.stack, 0, times);
}

void StackTotals::add_to(StackNode& root,
                         const std::function<std::string(uint32_t)>& name_of) const {
  struct Known {
    StackNode* node = nullptr;
    bool has_own_code = false;
  };
  std::unordered_map<uint32_t, Known> known;
  std::vector<StackNode*> path;
  for (auto [key, times] : times_) {
    Known inner{&root};
    path.assign(1, &root);
    for (const Frame* frame : catalog_.stack(static_cast<uint32_t>(key >> 32))) {
      Known& step = known[frame->id];
      if (step.node == nullptr) {
        const StackPlace place = place_of(*frame, name_of);
        step = {&inner.node->children[place], inner.has_own_code || place.ownership() > 0};
      }
      inner = step;
      path.push_back(inner.node);
    }
    if (!inner.has_own_code) times.waiting_ns = 0;
    if (times.launches > 0) {
      const StackPlace work{Frame::kNative, true, name_of(static_cast<uint32_t>(key)), {}, {}};
      path.push_back(&inner.node->children[work]);
    }
    path.back()->own.merge(times);
    for (StackNode* node : path) node->total.merge(times);
  }
}

}  // namespace igt
