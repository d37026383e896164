#include "record/streams.h"

#include <sys/resource.h>

#include <algorithm>

#include "base/clock.h"
#include "base/process.h"

namespace igt {
namespace {

constexpr size_t kRingBudget = 256 << 20;
constexpr size_t kLargestRing = 8 << 20;
constexpr size_t kSmallestRing = 256 << 10;  // even past the budget
constexpr size_t kCommandLimit = 1024;

}  // namespace

Streams::Stream::Stream(Streams& all, int ring_file, Process identity, uint64_t ticks)
    : ring(ring_file),
      process(std::move(identity)),
      start_ticks(ticks),
      decoder(all.recording_, all.devices_, process.id, now_ns()) {}

size_t Streams::next_capacity() const {
  const size_t share = (kRingBudget - std::min(ring_bytes_, kRingBudget)) / 16;
  size_t capacity = kLargestRing;
  while (capacity > kSmallestRing && capacity > share) capacity /= 2;
  // 'ulimit -f' limits memory files too.
  rlimit limit{};
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0) {
    while (capacity > page && capacity + page > limit.rlim_cur) capacity /= 2;
  }
  return capacity;
}

Fd Streams::open(pid_t pid, const CollectSettings& settings) {
  // A second request from one pid means that it called exec, or that the pid is in new hands.
  close_if([&](const Stream& each) { return each.process.pid == static_cast<uint32_t>(pid); },
           Ending::kAbrupt);
  const size_t known = recording_.catalog().processes().size();
  if (known + 1 >= kIdLimit / 4) throw Error("a recording holds at most 262,143 processes");
  const ProcessStatus status = process_status(pid).value_or(ProcessStatus{});
  const Process process{static_cast<uint32_t>(known + 1), static_cast<uint32_t>(pid),
                        static_cast<uint32_t>(status.parent), Ending::kUnknown,
                        shell_join(process_arguments(pid)).substr(0, kCommandLimit)};
  Fd file = create_ring_file(next_capacity());
  Stream& stream = streams_.emplace_back(*this, file.get(), process, status.start_ticks);
  stream.ring.control().settings = settings;
  ring_bytes_ += stream.ring.capacity();
  recording_.add(process);
  return file;
}

size_t Streams::drain(Stream& stream, bool last) {
  stream.decoder.set_time(now_ns());
  const auto drained = stream.ring.drain(
      [&](Message type, std::string_view record) { stream.decoder.on_message(type, record); },
      last);
  stream.decoder.retry_waiting_work(false);
  recording_.count(Counter::kBadRecords, drained.bad_records);
  for (size_t i = 0; i < kCounterCount; ++i) {
    const int64_t total = stream.ring.control().counters[i].load(std::memory_order_relaxed);
    if (total <= stream.counted[i]) continue;
    recording_.count(static_cast<Counter>(i), total - std::exchange(stream.counted[i], total));
  }
  return drained.bytes;
}

bool Streams::drain() {
  bool busy = false;
  for (Stream& stream : streams_) busy |= drain(stream, false) > stream.ring.capacity() / 4;
  return busy;
}

template <class Condition>
void Streams::close_if(Condition condition, Ending unless_clean) {
  streams_.remove_if([&](Stream& stream) {
    if (!condition(stream)) return false;
    stream.ring.control().closed = 1;
    const int64_t ended_ns = stream.ring.control().ended_ns;
    drain(stream, true);
    stream.decoder.finish(ended_ns);
    stream.process.ending = ended_ns != 0 ? Ending::kClean : unless_clean;
    if (ended_ns == 0) recording_.count(Counter::kUnfinishedProcesses);
    recording_.add(stream.process);
    ring_bytes_ -= stream.ring.capacity();
    return true;
  });
}

void Streams::close_finished() {
  close_if(
      [](const Stream& stream) {
        return !is_running(static_cast<pid_t>(stream.process.pid), stream.start_ticks);
      },
      Ending::kAbrupt);
}

void Streams::close_all() {
  close_finished();
  close_if([](const Stream&) { return true; }, Ending::kSurvived);
}

bool Streams::has(pid_t pid) const {
  return std::any_of(streams_.begin(), streams_.end(), [&](const Stream& stream) {
    return stream.process.pid == static_cast<uint32_t>(pid);
  });
}

std::vector<OpenRange> Streams::open_ranges() const {
  std::vector<OpenRange> ranges;
  for (const Stream& stream : streams_) stream.decoder.ranges().append_open_ranges(ranges);
  return ranges;
}

}  // namespace igt
