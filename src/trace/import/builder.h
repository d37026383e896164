#pragma once

#include <deque>
#include <tuple>

#include "model/recording.h"
#include "trace/import/sorter.h"
#include "trace/trace.h"

namespace igt {

// Makes a trace of events that come in any order. Every importer feeds one.
class ImportedTrace {
 public:
  using NameKind = Recording::NameKind;

  enum class Links {
    kGiven,      // the rows have their scopes already
    kByProcess,  // work finds its call by process and correlation
    kByFile      // by correlation alone, and takes the call's process
  };

  // A flag for a range that is being added: it was started and not pushed. It is not stored.
  static constexpr uint8_t kStartedRange = 128;

  // And one for a call that is not in the file, and only ties work to the ranges around it.
  static constexpr uint8_t kImpliedCall = 128;

  // `name` is the file's, for warnings.
  explicit ImportedTrace(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  Recording& recording() { return recording_; }

  // 0 for an empty text.
  NameId name_id(NameKind kind, std::string_view text);

  // By the file's own numbers. Each is made at first use, and may be changed until the end.
  Process& process(uint64_t key);
  Device& device(uint64_t key);
  std::deque<Process>& processes() { return processes_; }
  std::deque<Device>& devices() { return devices_; }

  // Times may be negative. One that cannot be true is counted, and left out unless it is of work.
  template <class Row>
  void add(Row row) {
    if (!has_sound_times(row)) {
      if constexpr (std::is_same_v<Row, Work>) {
        row.start_ns = row.duration_ns = 0;
        row.flags |= Work::kUntimed;
      } else {
        return count_bad_event();
      }
    }
    if constexpr (std::is_same_v<Row, Work>) {
      // Drivers give zero for a time that they could not read.
      if (row.timed() && row.start_ns != 0) note_times(row.start_ns, end_of(row));
    } else {
      note_times(row.start_ns, end_of(row));
    }
    std::get<Sorter<Row>>(events_).add(row);
  }

  void add_run(const Run& run);
  void set_cost(const End& cost) { cost_ = cost; }
  void set_origin(int64_t time_ns) { note_times(time_ns, time_ns); }
  void add_pause(const Pause& pause) {
    has_sound_times(pause) && pauses_.size() < kIdLimit ? pauses_.push_back(pause)
                                                        : count_bad_event();
  }
  void count_bad_event() { ++bad_events_; }

  // `text` follows the file's name.
  void warn(const std::string& text);
  void report_loss(const char* tally, int64_t count, const std::string& text);

  // The same for a loss that leaves a device looking idle when it was not.
  void report_missing_work(const char* tally, int64_t count, const std::string& text);

  // For a file whose work nests, so that adding it all up would count time twice.
  void keep_outermost_work() { keeps_outermost_ = true; }

  int64_t last_ns() const { return last_ns_; }

  Trace finish(Links links);

 private:
  // Half of what a trace allows would not hold the calendar's times, which these files use.
  static constexpr int64_t kEarliestNs = -(int64_t{1} << 59), kLatestNs = int64_t{1} << 61;

  template <class Row>
  static bool has_sound_times(const Row& row) {
    if constexpr (kHasDuration<Row>) {
      if (!valid_duration(row.duration_ns)) return false;
    }
    return row.start_ns >= kEarliestNs && row.start_ns < kLatestNs;
  }

  // One for each kind of row that is not state. It is only for decltype.
  template <class... Row>
  static auto sorters_for(RowList<Row...> kinds) -> decltype(std::tuple_cat(
      std::declval<std::conditional_t<kIsState<Row> || Row::kRole == RowRole::kRestated,
                                      std::tuple<>, std::tuple<Sorter<Row>>>>()...));

  void note_times(int64_t start_ns, int64_t end_ns) {
    first_ns_ = std::min(first_ns_, start_ns);
    last_ns_ = std::max(last_ns_, end_ns);
  }

  template <class Row>
  void write(Row row);
  void mend_time(Work& work);
  bool is_nested(const Work& work);
  void write_checked(Work work, bool is_impossible);
  void write_linked(Links links);
  void report_lost(int64_t graphs, int64_t kernels);
  void report_impossible_work();
  void write_as_given(int64_t before_ns);
  void write_state();

  std::string name_;
  Recording recording_{Recording::Source::kFile};
  decltype(sorters_for(AllRows())) events_;
  std::deque<Process> processes_;
  std::deque<Device> devices_;
  std::unordered_map<uint64_t, uint32_t> process_places_, device_places_;
  std::vector<Run> runs_;
  std::vector<Pause> pauses_;
  End cost_;
  int64_t first_ns_ = INT64_MAX, last_ns_ = kEarliestNs, shift_ns_ = 0;
  int64_t last_written_ns_ = 0;
  bool zero_is_no_time_ = false, keeps_outermost_ = false;
  std::unordered_map<uint32_t, int64_t> outermost_ends_;  // by device
  int64_t bad_events_ = 0, impossible_works_ = 0;
  Work first_impossible_;
  uint32_t last_checked_name_ = 0;
};

}  // namespace igt
