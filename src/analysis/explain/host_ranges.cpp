#include "analysis/explain/host_ranges.h"

#include "format/messages.h"

namespace igt {

// Flattens one thread's ranges, which come by their start.
class HostRanges::Sweep {
 public:
  void add(const Range& range) {
    reach(range.start_ns);
    const Stretch own{range.start_ns, range.start_ns + range.duration_ns, range.name};
    // Of two that start together, the longer is the outer.
    const auto place = std::partition_point(open_.begin(), open_.end(), [&](const Stretch& other) {
      return other.start_ns < own.start_ns || other.end_ns >= own.end_ns;
    });
    if (open_.end() - place < kMostAtOneStart) open_.insert(place, own);
  }

  std::vector<Stretch> finish() {
    reach(INT64_MAX);
    return std::move(stretches_);
  }

 private:
  static constexpr ptrdiff_t kMostAtOneStart = 256;

  void reach(int64_t time_ns) {
    for (; !open_.empty(); open_.pop_back()) {
      const int64_t end_ns = std::min(open_.back().end_ns, time_ns);
      if (end_ns > now_ns_)
        stretches_.push_back({std::exchange(now_ns_, end_ns), end_ns, open_.back().name});
      if (open_.back().end_ns > time_ns) break;
    }
    now_ns_ = std::max(now_ns_, time_ns);
  }

  std::vector<Stretch> open_, stretches_;
  int64_t now_ns_ = INT64_MIN;
};

HostRanges::HostRanges(const Slice& slice) : slice_(slice) {
  std::unordered_map<uint64_t, Sweep> sweeps;
  for (const Range& range : slice.ranges) {
    sweeps[thread_of(range)].add(range);
    if (range.domain != 0 && is_mpi_domain(slice.catalog->name(range.domain)))
      collectives_.insert(range.name);
  }
  for (auto& [thread, sweep] : sweeps) threads_[thread] = sweep.finish();
}

template <class Inside, class Outside>
void HostRanges::divide(const Step& step, int64_t from_ns, int64_t to_ns, Inside inside,
                        Outside outside) const {
  if (const auto own = threads_.find(thread_of(step)); own != threads_.end()) {
    auto each = std::partition_point(own->second.begin(), own->second.end(),
                                     [&](const Stretch& one) { return one.end_ns <= from_ns; });
    for (; each != own->second.end() && each->start_ns < to_ns && from_ns < to_ns; ++each) {
      if (each->start_ns > from_ns) outside(from_ns, each->start_ns);
      const int64_t start_ns = std::max(from_ns, each->start_ns);
      from_ns = std::min(to_ns, each->end_ns);
      inside(each->name, from_ns - start_ns);
    }
  }
  if (from_ns < to_ns) outside(from_ns, to_ns);
}

bool HostRanges::waits_for_ranks(Index step, int64_t from_ns) const {
  if (collectives_.empty()) return false;
  int64_t inside_ns = 0;
  for (const auto& [name, time_ns] : before(step, from_ns))
    inside_ns += collectives_.count(name) != 0 ? time_ns : 0;
  return inside_ns > std::max<int64_t>(slice_.steps[step].start_ns - from_ns, 0) / 2;
}

std::map<uint32_t, int64_t> HostRanges::before(Index step, int64_t from_ns) const {
  const Step& next = slice_.steps[step];
  const Index after = slice_.timing.steps[step].after;
  const Step& last = after != kNoIndex ? slice_.steps[after] : next;
  // A range that began in an earlier slice is known only as the scope of the calls.
  const bool shares_scope = after != kNoIndex && last.scope == next.scope;
  const Scope* scope = shares_scope ? slice_.catalog->find_scope(next.scope) : nullptr;
  const bool may_be_earlier = scope != nullptr && !slice_.starts_run;

  std::map<uint32_t, int64_t> times;
  const auto inside = [&](NameId name, int64_t time_ns) { times[name] += time_ns; };
  const auto nowhere = [&](int64_t start_ns, int64_t end_ns) {
    inside(may_be_earlier ? scope->name : NameId(), end_ns - start_ns);
  };
  divide(next, from_ns, next.start_ns, inside, [&](int64_t start_ns, int64_t end_ns) {
    divide(last, start_ns, end_ns, inside, nowhere);
  });
  return times;
}

}  // namespace igt
