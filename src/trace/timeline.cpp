#include "trace/timeline.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "base/clock.h"
#include "base/error.h"

namespace igt {
namespace {

constexpr size_t kOverlappingEventLimit = 4 << 20;
constexpr size_t kLaunchesKept = 1 << 18;

// The driver's clock can put work before its launch, so calls are looked at this much earlier.
constexpr int64_t kLookAheadNs = 10 * kMillisecond;

std::vector<Event> events_of(Trace& trace, size_t batch) {
  std::vector<Event> events;
  const Rows* rows = trace.load(batch);
  if (rows == nullptr) return events;
  std::visit(
      [&](const auto& table) {
        using Row = RowOf<decltype(table)>;
        if constexpr (Row::kRole == RowRole::kEvent) {
          events.reserve(table.size());
          for (const Row& row : table) {
            int64_t time_ns = row.start_ns;
            if constexpr (std::is_same_v<Row, Work>) {
              time_ns = host_time_ns(trace.catalog(), row.device, time_ns);
            }
            events.push_back({time_ns, trace.run_of(batch), row});
          }
        }
      },
      *rows);
  return events;
}

// At the same instant a call comes before what it caused.
bool earlier(const Event& a, const Event& b) {
  return std::pair(a.time_ns, a.row.index()) < std::pair(b.time_ns, b.row.index());
}

struct OpenBatch {
  size_t number;
  std::vector<Event> events;
  size_t next = 0;
};

class RecentLaunches {
 public:
  void add(const Call& call) {
    if (call.category != Category::kLaunch && call.category != Category::kCopy) return;
    if (call.correlation == 0) return;
    calls_[order_.emplace_back(launch_key_of(call))] = call;
    if (order_.size() <= kLaunchesKept) return;
    calls_.erase(order_.front());
    order_.pop_front();
  }

  const Call* find(const Work& work) const {
    const auto found = calls_.find(launch_key_of(work));
    return found != calls_.end() ? &found->second : nullptr;
  }

 private:
  std::unordered_map<uint64_t, Call> calls_;
  std::deque<uint64_t> order_;
};

}  // namespace

void for_each_in_time_order(Trace& trace, const std::function<void(const Event&)>& visit) {
  // A chunk's own time span will not do: it may mix the clocks of several devices.
  std::vector<std::pair<int64_t, size_t>> by_start;
  for (size_t batch = 0; batch < trace.batch_count(); ++batch) {
    const auto events = events_of(trace, batch);
    const auto first = std::min_element(events.begin(), events.end(), earlier);
    if (first != events.end()) by_start.emplace_back(first->time_ns, batch);
  }
  std::sort(by_start.begin(), by_start.end());

  std::vector<OpenBatch> heap;
  const auto later = [](const OpenBatch& a, const OpenBatch& b) {
    const Event& first = a.events[a.next];
    const Event& second = b.events[b.next];
    return earlier(second, first) || (!earlier(first, second) && a.number > b.number);
  };
  size_t held = 0;
  for (auto waiting = by_start.begin(); waiting != by_start.end() || !heap.empty();) {
    if (waiting != by_start.end() &&
        (heap.empty() || waiting->first <= heap[0].events[heap[0].next].time_ns)) {
      OpenBatch batch{waiting->second, events_of(trace, waiting->second)};
      ++waiting;
      if (batch.events.empty()) continue;
      if ((held += batch.events.size()) > kOverlappingEventLimit) {
        throw Error("over 4 million events are stored out of order, too many to sort");
      }
      std::stable_sort(batch.events.begin(), batch.events.end(), earlier);
      heap.push_back(std::move(batch));
      std::push_heap(heap.begin(), heap.end(), later);
      continue;
    }
    std::pop_heap(heap.begin(), heap.end(), later);
    OpenBatch& batch = heap.back();
    visit(batch.events[batch.next++]);
    if (batch.next == batch.events.size()) {
      held -= batch.events.size();
      heap.pop_back();
      continue;
    }
    std::push_heap(heap.begin(), heap.end(), later);
  }
}

void for_each_linked(Trace& trace, const std::function<void(const Event&, const Call*)>& visit) {
  RecentLaunches launches;
  std::deque<Event> delayed;
  const auto release = [&] {
    const auto* work = std::get_if<Work>(&delayed.front().row);
    visit(delayed.front(), work != nullptr ? launches.find(*work) : nullptr);
    delayed.pop_front();
  };
  for_each_in_time_order(trace, [&](const Event& event) {
    if (const auto* call = std::get_if<Call>(&event.row)) launches.add(*call);
    delayed.push_back(event);
    while (delayed.front().time_ns < event.time_ns - kLookAheadNs ||
           delayed.size() > kLaunchesKept / 4) {
      release();
    }
  });
  while (!delayed.empty()) release();
}

}  // namespace igt
