#include "collect/trace/cuda/held_buffers.h"

#include <cstring>

#include "base/clock.h"

namespace igt {
namespace {

// CUPTI sets this in a record's kind until it has filled in the times, and will not step over such
// a record.
constexpr uint32_t kUnfinished = 1U << 31;

void unmark(std::vector<uint64_t>& words) {
  for (uint64_t& word : words) {
    const uint32_t kind = static_cast<uint32_t>(word) ^ kUnfinished;
    if (std::count(kWorkKinds.begin(), kWorkKinds.end(), kind) != 0) word ^= kUnfinished;
  }
}

}  // namespace

struct HeldBuffers::Reading {
  int64_t earliest_ns;
  const Send& finished;
  std::map<uint32_t, NamedWork> first_unfinished;  // by stream
};

void HeldBuffers::lend(uint8_t* data, size_t size) {
  const std::lock_guard lock(mutex_);
  held_[data] = {size, {}, 0};
}

void HeldBuffers::forget() {
  const std::scoped_lock lock(reading_mutex_, mutex_);
  held_.clear();
}

void HeldBuffers::take_back(uint8_t* data, size_t used, const Send& send) {
  std::vector<bool> was_sent;
  {
    const std::scoped_lock lock(reading_mutex_, mutex_);
    if (auto held = held_.extract(data)) was_sent = std::move(held.mapped().was_sent);
  }
  CUpti_Activity* record = nullptr;
  for (size_t i = 0; cupti_.cuptiActivityGetNextRecord(data, used, &record) == CUPTI_SUCCESS; ++i) {
    if (i < was_sent.size() && was_sent[i]) continue;
    Decoded decoded = decode_activity(*record, cupti_.version);
    send(decoded);
  }
}

// CUPTI may be writing meanwhile, so a record counts only where its times are possible.
void HeldBuffers::read(const uint8_t* data, Held& held, Reading& reading) {
  std::vector<uint64_t> copy(held.size / sizeof(uint64_t));
  std::memcpy(copy.data(), data, held.size);
  unmark(copy);
  auto* const bytes = reinterpret_cast<uint8_t*>(copy.data());
  const auto is_possible = [&, latest_ns = now_ns()](int64_t time_ns) {
    return time_ns >= reading.earliest_ns && time_ns <= latest_ns;
  };
  CUpti_Activity* record = nullptr;
  size_t count = 0;
  for (; cupti_.cuptiActivityGetNextRecord(bytes, held.size, &record) == CUPTI_SUCCESS; ++count) {
    if (count >= held.records_seen || held.was_sent[count]) continue;
    Decoded decoded = decode_activity(*record, cupti_.version);
    const auto* named = std::get_if<NamedWork>(&decoded);
    const auto* event = std::get_if<MemoryEvent>(&decoded);
    if (named != nullptr ? is_possible(named->work.start_ns) &&
                               is_possible(named->work.start_ns + named->work.duration_ns)
                         : event != nullptr && is_possible(event->start_ns)) {
      held.was_sent[count] = true;
      reading.finished(decoded);
    } else if (named != nullptr && !named->work.timed() && named->work.kind == WorkKind::kKernel) {
      NamedWork& first = reading.first_unfinished.emplace(named->work.stream, *named).first->second;
      if (named->work.correlation < first.work.correlation) first = *named;
    }
  }
  held.records_seen = std::max(held.records_seen, count);
  held.was_sent.resize(held.records_seen);
}

void HeldBuffers::read_early(int64_t earliest_ns, const Send& finished, const Send& unfinished) {
  const std::lock_guard reading_lock(reading_mutex_);
  std::vector<std::pair<const uint8_t*, Held*>> buffers;
  {
    const std::lock_guard lock(mutex_);
    for (auto& [data, held] : held_) buffers.emplace_back(data, &held);
  }
  Reading reading{earliest_ns, finished, {}};
  for (const auto& [data, held] : buffers) read(data, *held, reading);
  for (const auto& [stream, work] : reading.first_unfinished) {
    Decoded decoded = work;
    unfinished(decoded);
  }
}

}  // namespace igt
