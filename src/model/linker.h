#pragma once

#include <cstdlib>
#include <deque>
#include <functional>
#include <memory>
#include <unordered_map>
#include "format/rows.h"

namespace igt {

// Remembers calls until their work is reported, which may be much later and in any order. Its
// memory follows the work in flight, and not the length of the run.
class Linker {
 public:
  // What must agree, besides the correlation.
  enum class Match : uint8_t { kApi, kProcess, kNothing };

  struct Launch {
    int64_t start_ns;
    uint32_t correlation, space;
    ProcessId process;
    ScopeId scope;
    FrameId stack, operation;
    uint8_t opens;
    uint8_t flags;  // the Call's
    bool claimed;

    bool owes_work() const { return !claimed && (flags & Call::kExpectsWork) != 0; }
  };

  // The latest `recent_calls` can be found whatever they are. It must be a power of two.
  explicit Linker(Match match = Match::kApi, size_t recent_calls = 1 << 17)
      : match_(match), slots_(recent_calls) {}

  // With `starts_work` false, it is forgotten as soon as it is no longer recent.
  void add(const Call& call, bool starts_work = true);

  // Gives the work the process, the scope, the stack and the operation of its call, which it
  // returns as it was before. Null where that is not known. Good until the next call.
  const Launch* link(Work& work);

  // A recent call, which stays unclaimed. It must match in nothing but its API.
  const Launch* find(uint32_t correlation, Api api) const;

  // Work whose call never came: it may be what a forgotten launch was waiting for.
  void count_unlinked() { --unclaimed_; }

  // Launches that owe a record of work.
  int64_t missing() const { return unclaimed_ > 0 ? unclaimed_ : 0; }

  // Is told of each that is forgotten while it owes one, and by finish() of the rest.
  std::function<void(const Launch&)> on_unanswered;
  void finish() const;

 private:
  template <class Row>
  uint32_t space_of(const Row& row) const {
    return match_ == Match::kApi       ? traits_of(row.api).id_space
           : match_ == Match::kProcess ? row.process.number()
                                       : 0;
  }
  Launch& slot_of(uint32_t correlation, uint32_t space) const {
    return recent_[(correlation + space * 0x9E3779B1U) & (slots_ - 1)];
  }
  void keep_longer(const Launch& launch, int64_t time_ns);

  const Match match_;
  const size_t slots_;
  // Correlations count up, so the latest calls have a slot each. From calloc, so untouched pages
  // cost nothing.
  std::unique_ptr<Launch[], void (*)(void*)> recent_{nullptr, std::free};
  std::unordered_map<uint64_t, Launch> older_;
  std::deque<uint64_t> older_order_;
  Launch claimed_{};
  int64_t unclaimed_ = 0;
};

// Flags work that the driver's clock puts before its own launch, and returns whether it did.
inline bool flag_if_early(Work& work, const Linker::Launch& launch) {
  if (!work.timed() || work.start_ns >= launch.start_ns) return false;
  work.flags |= Work::kBeforeLaunch;
  return true;
}

}  // namespace igt
