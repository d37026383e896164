#include "trace/import/builder.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/unicode.h"
#include "base/units.h"
#include "trace/import/duration_check.h"
#include "trace/import/replay.h"

namespace igt {
namespace {

constexpr size_t kProcessLimit = 1 << 16;

// A device's clock can put work before its launch.
constexpr int64_t kLookAheadNs = kSecond;

template <class Row>
Row& entry_for(std::deque<Row>& rows, std::unordered_map<uint64_t, uint32_t>& places, uint64_t key,
               size_t limit, const char* what) {
  const auto [place, is_new] = places.try_emplace(key, rows.size());
  if (!is_new) return rows[place->second];
  if (rows.size() == limit) throw Error(fmt::format("it has over {} {}", limit, what));
  rows.emplace_back().id = place->second + 1;
  return rows.back();
}

template <class Row>
int64_t next_start(const Sorter<Row>& rows) {
  return rows.empty() ? INT64_MAX : rows.front().start_ns;
}

}  // namespace

NameId ImportedTrace::name_id(NameKind kind, std::string_view text) {
  if (text.empty()) return 0;
  const uint32_t id = recording_.name_id(kind, text);
  if (id <= last_checked_name_) return id;
  last_checked_name_ = id;
  if (text.size() > kStoredTextLimit) warn("has a name of over 256 KiB, which is cut to that");
  if (valid_utf8(text) != text) warn("has a name that is not UTF-8. Its bad bytes show as \uFFFD");
  return id;
}

Process& ImportedTrace::process(uint64_t key) {
  return entry_for(processes_, process_places_, key, kProcessLimit, "processes");
}

Device& ImportedTrace::device(uint64_t key) {
  return entry_for(devices_, device_places_, key, kLastDeviceId, "devices");
}

void ImportedTrace::add_run(const Run& run) {
  if (!has_sound_times(run) || runs_.size() == UINT16_MAX) return count_bad_event();
  note_times(run.start_ns, run.start_ns);
  runs_.push_back(run);
}

void ImportedTrace::warn(const std::string& text) { recording_.note("'" + name_ + "' " + text); }

void ImportedTrace::report_loss(const char* tally, int64_t count, const std::string& text) {
  recording_.add(Tally{tally, count, 1});
  warn(text);
}

void ImportedTrace::report_missing_work(const char* tally, int64_t count, const std::string& text) {
  report_loss(tally, count, text);
  recording_.state(fact::kWhyWorkIsMissing, "the trace lacks some of the device's work");
}

void ImportedTrace::mend_time(Work& work) {
  if (work.start_ns == 0 && zero_is_no_time_) work.flags |= Work::kUntimed;
  if (work.timed()) return;
  work.start_ns = std::clamp(work.start_ns, first_ns_, last_ns_);
  work.duration_ns = 0;
}

template <class Row>
void ImportedTrace::write(Row row) {
  row.start_ns += shift_ns_;
  if (!is_valid(row)) return count_bad_event();
  if constexpr (!kIsState<Row>) last_written_ns_ = std::max(last_written_ns_, end_of(row));
  recording_.add(row);
}

bool ImportedTrace::is_nested(const Work& work) {
  if (!keeps_outermost_ || !work.timed()) return false;
  int64_t& end_ns = outermost_ends_.try_emplace(work.device, INT64_MIN).first->second;
  if (end_of(work) <= end_ns) return true;
  end_ns = end_of(work);
  return false;
}

void ImportedTrace::write_checked(Work work, bool is_impossible) {
  if (is_impossible) {
    if (impossible_works_++ == 0) first_impossible_ = work;
    work.flags |= Work::kUntimed;
    work.duration_ns = 0;
  }
  write(work);
}

void ImportedTrace::report_lost(int64_t graphs, int64_t kernels) {
  if (graphs > 0 && recording_.catalog().tallies().count("graphs_without_nodes") == 0) {
    report_missing_work("graphs_without_nodes", graphs,
                        "has no work for " + count_of(graphs, "graph launch", "graph launches") +
                            ". Its profiler dropped those records, or does not trace graphs");
  }
  if (kernels > 0) {
    report_missing_work("launches_without_kernels", kernels,
                        "has no kernel for " + count_of(kernels, "launch", "launches") +
                            ". Its profiler dropped those records, or they were taken out");
  }
}

void ImportedTrace::report_impossible_work() {
  if (impossible_works_ == 0) return;
  report_loss(
      "impossible_durations", impossible_works_,
      fmt::format("has {} that cannot be true, such as {} for '{}', which outlasts what waited for "
                  "it. Such work is counted, and left out of the times",
                  count_of(impossible_works_, "duration"),
                  format_duration(first_impossible_.duration_ns),
                  elide(recording_.catalog().name(first_impossible_.name), 80, 20)));
  Run& run = runs_.back();  // it was taken to last until that work's end
  run.duration_ns =
      std::clamp<int64_t>(last_written_ns_ - shift_ns_ - run.start_ns, 0, run.duration_ns);
  write(run);
}

void ImportedTrace::write_linked(Links links) {
  auto& ranges = std::get<Sorter<Range>>(events_);
  auto& calls = std::get<Sorter<Call>>(events_);
  auto& works = std::get<Sorter<Work>>(events_);
  ImportReplay replay(recording_, processes_, links == Links::kByProcess);
  DurationCheck durations(
      recording_.catalog(), devices_.size() == 1,
      [this](const Work& work, bool is_impossible) { write_checked(work, is_impossible); });
  while (!ranges.empty() || !calls.empty() || !works.empty()) {
    const int64_t range_ns = next_start(ranges), call_ns = next_start(calls);
    if (next_start(works) < std::min(range_ns, call_ns) - kLookAheadNs) {
      Work work = works.pop();
      mend_time(work);
      if (is_nested(work)) continue;
      if (!work.timed()) recording_.count(LossStat::kUntimedWork);
      if (work.device != 0) work.api = devices_[work.device - 1].api;
      const auto launch_ns = replay.link(work);
      durations.add(work, launch_ns);
    } else if (range_ns <= call_ns) {
      Range range = ranges.pop();
      const bool is_started = (range.flags & kStartedRange) != 0;
      range.flags &= static_cast<uint8_t>(~kStartedRange);
      if (range.flags >= ImportedOperations::kRecordedRange) replay.operations.open(range);
      if ((range.flags & ImportedOperations::kModuleRange) != 0) continue;
      range.flags &= static_cast<uint8_t>(~ImportedOperations::kRecordedRange);
      write(replay.open(range, is_started));
    } else {
      const Call call = replay.place(calls.pop());
      durations.add(call);
      if (call.flags != kImpliedCall) write(call);
    }
  }
  durations.finish();
  const auto lost = replay.finish();
  report_lost(lost.graphs, lost.kernels);
}

void ImportedTrace::write_as_given(int64_t before_ns) {
  const auto drain = [&](auto& rows) {
    while (next_start(rows) < before_ns) {
      auto row = rows.pop();
      if constexpr (std::is_same_v<decltype(row), Work>) mend_time(row);
      write(row);
    }
  };
  std::apply([&](auto&... rows) { (drain(rows), ...); }, events_);
}

void ImportedTrace::write_state() {
  for (Process& process : processes_) {
    process.command.resize(std::min(process.command.size(), kStoredTextLimit));
    recording_.add(process);
  }
  for (Device& device : devices_) {
    device.name.resize(std::min(device.name.size(), kDeviceTextLimit));
    device.uuid.resize(std::min(device.uuid.size(), kDeviceTextLimit));
    recording_.add(device);
  }
  if (runs_.empty()) {
    Run& run = runs_.emplace_back();
    run.start_ns = first_ns_;
    run.duration_ns = std::min(last_ns_ - first_ns_, kDurationLimitNs - 1);
    run.ended = Run::kEndedUnseen;
  }
  std::stable_sort(runs_.begin(), runs_.end(),
                   [](const Run& a, const Run& b) { return a.start_ns < b.start_ns; });
  for (size_t i = 0; i < runs_.size(); ++i) {
    runs_[i].id = static_cast<uint32_t>(i + 1);
    write(runs_[i]);
  }
}

Trace ImportedTrace::finish(Links links) {
  std::apply([](auto&... rows) { (rows.finish(), ...); }, events_);
  const auto& works = std::get<Sorter<Work>>(events_);
  if (first_ns_ == INT64_MAX) first_ns_ = last_ns_ = 0;
  zero_is_no_time_ = first_ns_ > 3600 * kSecond;
  if (!zero_is_no_time_ && next_start(works) == 0 && works.front().timed()) {
    note_times(0, end_of(works.front()));
  }
  shift_ns_ = std::max<int64_t>(0, -first_ns_);
  write_state();

  Fd file = scratch_file();
  recording_.save_to([&](const std::string& bytes) {
    write_scratch(file.get(), bytes);
    return true;
  });
  for (const Pause& pause : pauses_) write(pause);
  for (size_t run = 1; run <= runs_.size(); ++run) {
    recording_.begin_run(static_cast<uint16_t>(run));
    if (links != Links::kGiven) write_linked(links);
    write_as_given(run < runs_.size() ? runs_[run].start_ns : INT64_MAX);
  }
  report_impossible_work();
  if (bad_events_ > 0) {
    report_loss(
        "bad_events", bad_events_,
        "has " + count_of(bad_events_, "event") + " with no usable time or value, left out");
  }
  recording_.flush();
  recording_.add(is_valid(cost_) ? cost_ : End());
  recording_.flush();
  recording_.stop_saving();
  return {std::move(file), name_};
}

}  // namespace igt
