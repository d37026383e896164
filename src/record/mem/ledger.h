#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "format/mem_messages.h"

namespace igt {

// Who holds what in one process: now, and when each device was fullest. Every change costs the
// same however many allocations there are.
class Ledger {
 public:
  struct Held {
    uint32_t stack;
    Memory memory;
    int64_t bytes, count;
    bool is_pool;
  };
  struct Usage {
    uint32_t device;
    int64_t bytes, time_ns;
    std::vector<Held> holders;  // the largest first
  };

  // Throws where the message is impossible.
  void add(const AllocationMessage& message);
  void release(const ReleaseMessage& message);

  Usage now(uint32_t device) const;
  std::vector<Usage> peaks() const;

  // What the program never freed.
  std::vector<Held> left() const;

 private:
  struct Amount {
    int64_t bytes = 0, count = 0;
  };
  struct Account {
    Amount now, swept;
    Amount at_peak;  // valid while `peak` is the device's; until then it is `now`
    uint64_t peak = 0;
    bool is_pool = false;
  };
  struct Device {
    std::map<std::pair<uint32_t, Memory>, Account> accounts;
    int64_t bytes = 0, peak_bytes = 0, peak_ns = 0;
    uint64_t peak = 0;  // how many there have been
  };

  Account& change(const AllocationMessage& allocation, int sign);
  template <class AmountOf>
  static std::vector<Held> holders(const Device& device, AmountOf amount_of);

  std::map<uint32_t, Device> devices_;
  std::unordered_map<uint64_t, AllocationMessage> live_;
};

}  // namespace igt
