#pragma once

#include <cstdlib>
#include <deque>
#include <memory>
#include <unordered_map>

#include "format/rows.h"

namespace igt {

// Remembers the launching calls of one API in one process until their work is reported, which may
// be much later and in any order. Its memory follows the work in flight, not the length of the run.
class Linker {
 public:
  struct Launch {
    int64_t start_ns;
    uint32_t correlation;
    uint32_t scope, stack;
    uint8_t flags;  // the Call's
    bool claimed;
  };

  void add(const Call& call);

  // Null where the call is not known. Good until the next call.
  const Launch* claim(uint32_t correlation);

  // The same for a recent call, and it stays unclaimed.
  const Launch* find(uint32_t correlation) const;

  // Work whose call never came: it may be what a forgotten launch was waiting for.
  void count_unlinked() { --unclaimed_; }

  // Launches that owe a record of work.
  int64_t missing() const { return unclaimed_ > 0 ? unclaimed_ : 0; }

 private:
  void keep_longer(const Launch& launch, int64_t time_ns);

  // The latest calls, at the low bits of their ids. From calloc, so untouched pages cost nothing.
  std::unique_ptr<Launch[], void (*)(void*)> recent_{nullptr, std::free};
  std::unordered_map<uint32_t, Launch> older_;
  std::deque<uint32_t> older_order_;
  Launch claimed_{};
  int64_t unclaimed_ = 0;
};

}  // namespace igt
