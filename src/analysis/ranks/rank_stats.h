// What each rank of a parallel job did, in a form that adds up across files.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace igt {

struct RankStats {
  uint32_t job_size = 0;
  std::string host;
  bool is_whole = true;
  int64_t recordings = 1;  // more where the rank was given twice, or run again

  int64_t span_ns = 0;                          // from its first work to its last
  int64_t kernels = 0, kernel_ns = 0;           // less those that communicate
  std::optional<int64_t> unhindered_kernel_ns;  // were each launch as quick as its quick ones
  int64_t copy_ns = 0;
  int64_t collectives = 0, mpi_ns = 0, communication_ns = 0;
  std::optional<int64_t> between_collectives_ns;  // outside them, from the first to the last

  int64_t collective_ns() const;
  void merge(const RankStats& other);
};

// A collective that no rank can leave before all have entered it.
struct Meeting {
  int64_t start_ns, end_ns;
  uint32_t number;  // the same on every rank
  uint32_t name_hash;
};

struct FileClock {
  std::string id;  // the same for files that were timed by one clock; empty where it is not known
  int64_t origin_ns = 0;
  std::optional<int64_t> to_calendar_ns, calendar_error_ns;
  std::vector<Meeting> meetings;  // some of one rank's, by number
};

struct ClockAlignment {
  enum Method : uint8_t { kSameClock, kCollectives, kCalendar, kNone };  // best first

  Method method = kSameClock;
  std::optional<int64_t> error_ns;
};

struct JobStats {
  std::map<uint32_t, RankStats> ranks;
  std::vector<FileClock> clocks;  // one for each trace that has ranks, in order

  uint32_t size() const;
  bool has_each_once() const;
  void merge(const JobStats& other);
};

}  // namespace igt
