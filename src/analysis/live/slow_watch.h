#pragma once

#include <array>
#include <deque>
#include <utility>

#include "format/catalog.h"

namespace igt {

struct SlowLimit {
  std::string range;  // a glob; empty for an iteration, as the order of the kernels shows it
  int64_t time_ns = 0;
};

// Notices, while a program runs, a range or an iteration that takes too long.
class SlowWatch {
 public:
  SlowWatch(const Catalog& catalog, std::vector<SlowLimit> limits);

  void add(const Rows& rows);

  // So that one which never ends is noticed too, once.
  void add_open(const std::vector<OpenRange>& ranges, int64_t time_ns);

  // What was slow first since the last call, in words. Empty where nothing was.
  std::string take_finding() { return std::exchange(finding_, {}); }

  // A warning for each limit that had nothing to apply to.
  std::vector<std::string> unused_limits() const;

 private:
  struct Kernel {
    NameId name;
    int64_t start_ns;
  };

  bool is_slow(const Range& range, const char* verb);
  void add(const Work& kernel);
  void learn_pattern();
  void follow(const std::deque<Kernel>& latest, size_t seen);
  bool spans_pause(int64_t from_ns, int64_t to_ns) const;

  const Catalog& catalog_;
  const std::vector<SlowLimit> limits_;
  std::vector<bool> used_;
  std::string finding_;
  std::unordered_map<uint64_t, int64_t> range_limits_ns_;  // by name and domain
  std::set<std::pair<uint32_t, uint64_t>> reported_open_;

  int64_t iteration_limit_ns_ = INT64_MAX;
  std::map<std::array<uint32_t, 3>, std::deque<Kernel>> streams_;  // their latest kernels
  std::optional<std::array<uint32_t, 3>> main_stream_;
  std::vector<uint32_t> anchor_;
  size_t next_attempt_ = 32, since_anchor_ = 0, length_ = 0;
  int64_t round_start_ns_ = 0;
  bool has_learnt_ = false;
};

}  // namespace igt
