#include "analysis/live/slow_watch.h"

#include <fmt/core.h>

#include "analysis/explain/period.h"
#include "base/units.h"
#include "format/range_names.h"

namespace igt {
namespace {

constexpr size_t kKernelsKept = 1 << 15, kStreamCap = 16;

}  // namespace

SlowWatch::SlowWatch(const Catalog& catalog, std::vector<SlowLimit> limits)
    : catalog_(catalog), limits_(std::move(limits)), used_(limits_.size()) {
  for (const SlowLimit& limit : limits_) {
    if (limit.range.empty()) iteration_limit_ns_ = std::min(iteration_limit_ns_, limit.time_ns);
  }
}

bool SlowWatch::is_slow(const Range& range, const char* verb) {
  const auto [known, is_new] =
      range_limits_ns_.try_emplace(uint64_t{range.name} << 32 | range.domain, INT64_MAX);
  for (size_t i = 0; is_new && i < limits_.size(); ++i) {
    const std::string& pattern = limits_[i].range;
    if (pattern.empty() ||
        !names_range(pattern, catalog_.name(range.domain), catalog_.name(range.name)))
      continue;
    known->second = std::min(known->second, limits_[i].time_ns);
    used_[i] = true;
  }
  if (range.duration_ns <= known->second) return false;
  if (finding_.empty() && reported_open_.count({range.process, range.id}) == 0) {
    finding_ = fmt::format("the range '{}' {} {}", catalog_.name(range.name), verb,
                           format_duration(range.duration_ns));
  }
  return true;
}

void SlowWatch::add_open(const std::vector<OpenRange>& ranges, int64_t time_ns) {
  for (Range range : ranges) {
    range.duration_ns = time_ns - range.start_ns;
    if (is_slow(range, "had been open for")) reported_open_.emplace(range.process, range.id);
  }
}

bool SlowWatch::spans_pause(int64_t from_ns, int64_t to_ns) const {
  return catalog_.resumed_ns(to_ns) > from_ns;
}

// On the stream with the most kernels.
void SlowWatch::learn_pattern() {
  const auto busiest = std::max_element(streams_.begin(), streams_.end(), [](auto& a, auto& b) {
    return a.second.size() < b.second.size();
  });
  std::vector<uint32_t> names;
  for (const Kernel& kernel : busiest->second) names.push_back(kernel.name);
  const auto found = find_repetition(names);
  next_attempt_ = std::min(2 * names.size(), 16 * kKernelsKept);
  if (!found || (main_stream_ == busiest->first && anchor_ == found->anchor)) return;
  main_stream_ = busiest->first;
  anchor_ = found->anchor;
  length_ = found->length;
  round_start_ns_ = 0;
  since_anchor_ = length_;
  // The iterations that it was learnt from may have been slow themselves.
  for (size_t seen = has_learnt_ ? names.size() : 1; seen < names.size(); ++seen)
    follow(busiest->second, seen);
  has_learnt_ = true;
  for (size_t i = 0; i < limits_.size(); ++i) used_[i] = used_[i] || limits_[i].range.empty();
}

void SlowWatch::add(const Work& kernel) {
  const std::array<uint32_t, 3> stream{kernel.process, kernel.device, kernel.stream};
  if (streams_.size() == kStreamCap && streams_.count(stream) == 0) {
    streams_.erase(std::min_element(streams_.begin(), streams_.end(), [](auto& a, auto& b) {
      return a.second.size() < b.second.size();
    }));
  }
  auto& latest = streams_[stream];
  if (latest.size() == kKernelsKept) latest.pop_front();
  latest.push_back({kernel.name, host_time_ns(catalog_, kernel.device, kernel.start_ns)});
  if (--next_attempt_ == 0) learn_pattern();
  if (stream == main_stream_) follow(latest, latest.size());
}

// Takes the last of the first `seen` kernels.
void SlowWatch::follow(const std::deque<Kernel>& latest, size_t seen) {
  const auto is_named = [](NameId name, const Kernel& each) { return each.name == name; };
  if (++since_anchor_ <= length_ / 2 || seen < anchor_.size() ||
      !std::equal(anchor_.rbegin(), anchor_.rend(), latest.rend() - static_cast<ptrdiff_t>(seen),
                  is_named)) {
    return;
  }
  since_anchor_ = 0;
  const int64_t end_ns = latest[seen - anchor_.size()].start_ns;
  const int64_t start_ns = std::exchange(round_start_ns_, end_ns);
  if (start_ns != 0 && end_ns - start_ns > iteration_limit_ns_ && !spans_pause(start_ns, end_ns) &&
      finding_.empty()) {
    finding_ = "an iteration took " + format_duration(end_ns - start_ns);
  }
}

void SlowWatch::add(const Rows& rows) {
  if (const auto* ranges = std::get_if<std::vector<Range>>(&rows)) {
    for (const Range& range : *ranges) {
      if (is_slow(range, "took")) reported_open_.erase({range.process, range.id});
    }
  }
  const auto* works = std::get_if<std::vector<Work>>(&rows);
  if (works == nullptr || iteration_limit_ns_ == INT64_MAX) return;
  for (const Work& work : *works) {
    if (work.kind == WorkKind::kKernel && work.timed()) add(work);
  }
}

std::vector<std::string> SlowWatch::unused_limits() const {
  std::vector<std::string> warnings;
  for (size_t i = 0; i < limits_.size(); ++i) {
    if (used_[i]) continue;
    warnings.push_back(limits_[i].range.empty()
                           ? "--dump-slow found no iterations in the order of the kernels. Name a "
                             "range, as in --dump-slow step=200ms"
                           : "--dump-slow: no range is named '" + limits_[i].range + "'");
  }
  return warnings;
}

}  // namespace igt
