// The kernel that faulted, asserted or never finished.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "analysis/stacks/stack_tree.h"

namespace igt {

struct Failure {
  // One rank's fault makes the others hang, so the lower explains more.
  enum Kind : uint8_t { kFault, kAssert, kHang };
  static constexpr std::array<const char*, 3> kWords{"fault", "assert", "hang"};

  Kind kind = kFault;
  uint32_t pid = 0;
  std::string error;
  std::optional<int64_t> stalled_ns;
  // The first that did not finish on each stream, in the order of their launches.
  std::vector<std::string> kernels;
  std::vector<StackPlace> stack;  // of the first of them, from the innermost frame
  std::optional<StackPlace> own_frame;
};

// Keeps the one that explains more.
void merge(std::optional<Failure>& into, const std::optional<Failure>& other);

// A stream runs its kernels in order, so the one that stopped it is the first without a time.
class FailureFinder {
 public:
  explicit FailureFinder(const Catalog& catalog) : catalog_(catalog) {}

  void add_untimed(const Work& work);
  void add_failed(const Call& call);
  std::optional<Failure> result() const;

 private:
  std::optional<Failure> failure_of(const Process& process) const;
  std::vector<Work> first_untimed(ProcessId process, bool of_each_name) const;
  void name_kernels(const Process& process, Failure& failure) const;

  const Catalog& catalog_;
  std::map<std::array<uint32_t, 4>, Work> first_;  // by process, device, stream and name
  std::map<uint32_t, uint32_t> errors_;  // by process: the name of the one that stopped its GPU
};

}  // namespace igt
