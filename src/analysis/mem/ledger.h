#pragma once

#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <vector>
#include "format/rows.h"

namespace igt {

// Who holds how much memory: now, and when each place was fullest. It is the one calculation behind
// the peaks of igt prof and of igt mem. Events must come in the order in which they happened.
class MemoryLedger {
 public:
  // A device, or an allocator whose blocks have a peak of their own.
  struct Place {
    ProcessId process{};  // 0 where all processes count together
    NameId allocator{};
    DeviceId device{};

    bool operator<(const Place& other) const {
      return std::tie(process, allocator, device) <
             std::tie(other.process, other.allocator, other.device);
    }
  };
  struct Held {
    uint32_t site;
    Memory memory;
    int64_t bytes, count;
    bool is_pool;
  };
  struct Usage {
    Place place;
    int64_t bytes = 0, time_ns = 0;
    std::vector<Held> holders;                // the largest first
    int64_t allocations = 0, held_bytes = 0;  // up to now
  };
  enum class Sums { kByDevice, kByProcess };

  // Past `capacity` live allocations, more are left out.
  MemoryLedger(Sums sums, size_t capacity) : sums_(sums), capacity_(capacity) {}

  void add(const MemoryEvent& event);
  bool has_left_out() const { return has_left_out_; }

  // At the place of that event.
  Usage now(const MemoryEvent& event) const;
  int64_t bytes_of_site(const MemoryEvent& event) const;
  std::vector<Usage> peaks() const;

  // What the process never freed.
  std::vector<Held> left(ProcessId process) const;

  struct Change {
    Place place;
    uint32_t site;
    int64_t time_ns, bytes;
    int64_t held_bytes;  // at the place, afterwards
  };
  std::function<void(const Change&)> on_change;

 private:
  struct Amount {
    int64_t bytes = 0, count = 0;
  };
  struct Account {
    Amount now, abandoned;
    Amount at_peak;  // valid while `peak` is the place's; until then it is `now`
    uint64_t peak = 0;
    bool is_pool = false;
  };
  struct Holdings {
    std::map<std::pair<uint32_t, Memory>, Account> accounts;  // by site
    int64_t bytes = 0, peak_bytes = 0, peak_ns = 0, allocations = 0;
    uint64_t peak = 0;  // how many there have been
  };
  struct Block {
    Place place;
    uint32_t context, site, count;
    int64_t bytes;
    Memory memory;
    bool is_numbered;  // and not known by its address
  };
  using Blocks =
      std::map<std::pair<uint32_t, uint64_t>, Block>;  // by process, and number or address

  Place place_of(const MemoryEvent& event) const;
  uint64_t key_of(const MemoryEvent& event);
  bool is_mapping(const MemoryEvent& event, uint64_t key) const;
  void allocate(const MemoryEvent& event, uint64_t key);
  Blocks::iterator release(Blocks::iterator block, bool was_freed);
  Account& change(const Block& block, int sign);
  template <class AmountOf>
  static std::vector<Held> holders(const Holdings& holdings, AmountOf amount_of);

  Sums sums_;
  size_t capacity_;
  std::map<Place, Holdings> places_;
  Blocks live_;
  std::set<std::tuple<uint32_t, uint32_t, uint64_t>> by_context_;  // process, context, address
  std::map<std::pair<uint32_t, int64_t>, int64_t> unbound_;  // of no context, by process and size
  // The numbers of graphs' chunks, by process, device and size.
  std::map<std::tuple<uint32_t, uint32_t, int64_t>, std::vector<uint64_t>> chunks_;
  uint64_t chunks_made_ = 0;
  int64_t time_ns_ = 0;
  bool has_left_out_ = false;
};

}  // namespace igt
