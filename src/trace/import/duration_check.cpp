#include "trace/import/duration_check.h"

#include <utility>

#include "base/clock.h"
#include "format/validate.h"

namespace igt {
namespace {

constexpr int64_t kShortestSuspectNs = kMillisecond;
constexpr size_t kStreamCap = 1 << 14, kSuspectsInStream = 8, kWaitsKept = 1 << 12;

// Dependent launches let a few kernels of one stream overlap, and never this many.
constexpr int64_t kOvertakenBeyondDoubt = 64;

}  // namespace

void DurationCheck::add(const Call& call) {
  if (call.category != Category::kWait || call.error != 0 ||
      api_function(catalog_.name(call.name)).verb != "DeviceSynchronize") {
    return;
  }
  auto& waits = device_waits_[call.process];
  if (waits.size() == kWaitsKept) waits.pop_front();
  waits.push_back({call.start_ns, end_of(call)});
}

bool DurationCheck::is_impossible(const Suspect& suspect) const {
  if (suspect.overtaken >= kOvertakenBeyondDoubt) return true;
  const auto known = device_waits_.find(suspect.work.process);
  if (known == device_waits_.end()) return false;
  const auto wait =
      std::partition_point(known->second.begin(), known->second.end(),
                           [&](const Wait& each) { return each.start_ns <= suspect.launch_ns; });
  if (wait == known->second.end()) return false;
  // Both are lengths on one clock each, so an offset between host and device does not matter.
  const int64_t excess_ns = suspect.work.duration_ns / 2 - (wait->end_ns - suspect.launch_ns);
  // The wait may have been for another device, so alone it is weak evidence.
  return suspect.overtaken > 0 ? excess_ns > 0 : has_one_device_ && excess_ns > kSecond / 2;
}

void DurationCheck::add(const Work& work, std::optional<int64_t> launch_ns) {
  const bool is_long = work.duration_ns >= kShortestSuspectNs;
  if (!launch_ns || !work.timed() || work.kind > WorkKind::kMemset || (held_.empty() && !is_long))
    return output_(work, false);
  const auto stream =
      held_.try_emplace({work.process, work.device, work.context, work.stream}).first;
  std::vector<Suspect>& suspects = stream->second;
  for (auto each = suspects.begin(); each != suspects.end();) {
    // The branches of one graph launch do run side by side.
    if (end_of(work) < end_of(each->work) && *launch_ns > each->launch_ns) ++each->overtaken;
    const bool is_settled =
        work.start_ns >= end_of(each->work) || each->overtaken >= kOvertakenBeyondDoubt;
    if (is_settled) release(*each);
    each = is_settled ? suspects.erase(each) : each + 1;
  }
  if (is_long && suspects.size() < kSuspectsInStream && held_.size() <= kStreamCap) {
    suspects.push_back({work, *launch_ns});
  } else {
    output_(work, false);
  }
  if (suspects.empty()) held_.erase(stream);
}

void DurationCheck::finish() {
  for (const auto& [stream, suspects] : std::exchange(held_, {})) {
    for (const Suspect& suspect : suspects) release(suspect);
  }
}

}  // namespace igt
