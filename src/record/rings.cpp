#include "record/rings.h"

#include <sys/resource.h>

#include <algorithm>

#include "base/clock.h"
#include "base/process.h"
#include "format/collect_settings.h"

namespace igt {
namespace {

constexpr size_t kRingBudget = 256 << 20;
constexpr size_t kLargestRing = 8 << 20;
constexpr size_t kSmallestRing = 256 << 10;  // even past the budget
constexpr size_t kCommandLimit = 1024;

}  // namespace

size_t Rings::next_capacity() const {
  const size_t share = (kRingBudget - std::min(ring_bytes_, kRingBudget)) / 16;
  size_t capacity = kLargestRing;
  while (capacity > kSmallestRing && capacity > share) capacity /= 2;
  // 'ulimit -f' limits memory files too.
  rlimit limit{};
  const auto page = page_bytes();
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0) {
    while (capacity > page && capacity + page > limit.rlim_cur) capacity /= 2;
  }
  return capacity;
}

Fd Rings::open(pid_t pid, const CollectSettings& settings, const MakeSink& make_sink) {
  // A second request from one pid means that it called exec, or that the pid is in new hands.
  close_if([&](const Entry& each) { return each.pid == pid; }, Ending::kAbrupt);
  const ProcessStatus status = process_status(pid).value_or(ProcessStatus{});
  Fd file = create_ring_file(next_capacity());
  std::list<Entry> added;
  Entry& entry = added.emplace_back(file.get(), pid, status.start_ticks);
  entry.ring.control().settings = settings;
  entry.ring.control().paused = paused_ ? 1 : 0;
  entry.sink =
      make_sink({0, static_cast<uint32_t>(pid), static_cast<uint32_t>(status.parent),
                 Ending::kUnknown, shell_join(process_arguments(pid)).substr(0, kCommandLimit)});
  ring_bytes_ += entry.ring.capacity();
  entries_.splice(entries_.end(), added);
  return file;
}

size_t Rings::drain(Entry& entry, bool last) {
  RingSink& sink = *entry.sink;
  sink.before_messages();
  const auto drained = entry.ring.drain(
      [&](Message type, std::string_view record) { sink.on_message(type, record); }, last);
  sink.after_messages(entry.ring.control());
  sink.count(LossStat::kBadRecords, drained.bad_records);
  for (size_t i = 0; i < kLossStatCount; ++i) {
    const int64_t total = entry.ring.control().losses[i].load(std::memory_order_relaxed);
    if (total <= entry.counted[i]) continue;
    sink.count(static_cast<LossStat>(i), total - std::exchange(entry.counted[i], total));
  }
  return drained.bytes;
}

bool Rings::drain() {
  bool busy = false;
  for (Entry& entry : entries_) busy |= drain(entry, false) > entry.ring.capacity() / 4;
  return busy;
}

template <class Condition>
void Rings::close_if(Condition condition, Ending unless_clean) {
  entries_.remove_if([&](Entry& entry) {
    if (!condition(entry)) return false;
    entry.ring.control().closed = 1;
    const int64_t ended_ns = entry.ring.control().ended_ns;
    drain(entry, true);
    const Ending said = entry.ring.control().signalled != 0 ? Ending::kAbrupt : Ending::kClean;
    entry.sink->finish(ended_ns != 0 ? said : unless_clean,
                       ended_ns != 0 ? ended_ns : entry.left_ns);
    ring_bytes_ -= entry.ring.capacity();
    return true;
  });
}

void Rings::close_finished() {
  close_if([](const Entry& entry) { return !is_running(entry.pid, entry.start_ticks); },
           Ending::kAbrupt);
}

void Rings::close_all() {
  close_finished();
  close_if([](const Entry&) { return true; }, Ending::kSurvived);
}

void Rings::leave_all() {
  close_finished();
  for (Entry& entry : entries_) entry.left_ns = now_ns();
  close_all();
}

void Rings::ask(bool paused) {
  paused_ = paused;
  for (Entry& entry : entries_) {
    entry.ring.control().paused = paused ? 1 : 0;
    ++entry.ring.control().asked;
  }
}

bool Rings::all_answered() const {
  return std::all_of(entries_.begin(), entries_.end(), [](const Entry& entry) {
    const RingControl& control = entry.ring.control();
    return control.answers == 0 || control.ended_ns != 0 || control.closed != 0 ||
           control.answered == control.asked;
  });
}

bool Rings::is_listening(pid_t pid) const {
  return std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return entry.pid == pid && entry.ring.control().answers != 0;
  });
}

void Rings::keep_beating() {
  for (Entry& entry : entries_)
    entry.heartbeat = std::make_unique<Heartbeat>(entry.ring.control().heartbeat);
}

bool Rings::is_deserted() const {
  return std::any_of(entries_.begin(), entries_.end(),
                     [](const Entry& entry) { return entry.ring.control().closed != 0; });
}

bool Rings::has(pid_t pid) const {
  return std::any_of(entries_.begin(), entries_.end(),
                     [&](const Entry& entry) { return entry.pid == pid; });
}

}  // namespace igt
