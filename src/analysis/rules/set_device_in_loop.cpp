#include <set>
#include "analysis/rules/interludes.h"

namespace igt {

namespace {

constexpr int64_t kFewestSwitches = 100;

Finding find_set_device_in_loop(const Slice& slice) {
  std::set<std::pair<uint32_t, uint32_t>> used;  // process and device
  for (const Op& op : slice.ops) used.emplace(op.process, op.device);
  std::unordered_map<uint32_t, int> devices;
  for (const auto& [process, device] : used) ++devices[process];
  std::vector<Index> steps;
  int64_t rounds = 0;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    const size_t before = steps.size();
    std::copy_if(interlude.steps.begin(), interlude.steps.end(), std::back_inserter(steps),
                 [&](Index i) {
                   return slice.steps[i].category == Category::kSwitchDevice &&
                          devices[slice.steps[i].process] == 1;
                 });
    rounds += steps.size() > before ? 1 : 0;
  });
  return rounds >= kFewestSwitches ? without(slice, steps, rounds, 2 * rounds >= launches_in(slice))
                                   : Finding();
}

constexpr TimelinePattern kSetDeviceInLoop{
    find_set_device_in_loop, 2, nullptr,
    "{name} is called {count} times between launches{where}, and the process uses one device.",
    "Call it once in each thread."};

}  // namespace

extern const Rule kSetDeviceInLoopRule = Rule("set-device-in-loop").on_timeline(kSetDeviceInLoop);

}  // namespace igt
