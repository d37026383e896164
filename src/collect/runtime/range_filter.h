#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "format/messages.h"

namespace igt {

// Whether any thread of the process is inside a range that --range names. Any thread, since PyTorch
// launches a backward pass on threads of its own.
class RangeFilter {
 public:
  // A name or a glob. Empty: every moment passes.
  explicit RangeFilter(std::string pattern) : pattern_(std::move(pattern)) {}

  bool passes() const { return pattern_.empty() || open_ > 0; }

  void on_event(const RangeMessage& event, std::string_view domain, std::string_view name) {
    if (!pattern_.empty()) follow(event, domain, name);
  }

 private:
  struct Stack {
    int64_t depth = 0;
    std::vector<int64_t> matches;  // their depths
  };

  void follow(const RangeMessage& event, std::string_view domain, std::string_view name);
  bool matches(std::string_view domain, std::string_view name) const;

  const std::string pattern_;
  std::atomic<int64_t> open_ = 0;
  std::mutex mutex_;
  std::map<std::tuple<uint32_t, uint64_t, std::string>, Stack> stacks_;
  std::set<uint64_t> started_;
};

}  // namespace igt
