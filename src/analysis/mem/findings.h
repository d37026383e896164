// What a run of igt mem found, in all of its processes.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "format/rows.h"
#include "stacks/source_frame.h"

namespace igt {

struct MemError {
  MemoryError first;  // its names and stacks are those below
  std::string kernel, call;
  std::string instruction_function;  // with the offset, the place in the kernel's machine code
  std::optional<uint64_t> instruction_offset;
  uint32_t pid = 0;
  std::string gpu_error, assertion;  // these four where it stopped the GPU
  std::vector<std::string> other_suspects;
  Stack traps;  // where there are several in the kernel, and it was one of them
  Stack host, device, allocated, freed;
  int64_t time_ns = 0;  // from the start of the run
  std::string variable = {};
  Stack other = {};  // of a race or a barrier
};

// The allocations of one stack.
struct Holding {
  Memory memory = Memory::kNone;
  int64_t bytes = 0, count = 0;
  Stack stack;
  bool is_pool = false;  // a custom allocator hands out parts of it
};

// A place in a loop whose memory piles up. Its count is of all its allocations.
struct GrowingHolding : Holding {
  int64_t bytes_per_iteration = 0;
};

// What one process held on one device at some moment.
struct Snapshot {
  std::string device;
  uint32_t pid = 0;
  int64_t bytes = 0;
  int64_t time_ns = 0;           // of a peak, from the start of the run
  std::vector<Holding> holders;  // the largest
};

struct FailedAllocation {
  int64_t bytes = 0, count = 0;
  std::string error;
  Stack stack;
  Snapshot held;  // at the first
};

struct CoveredKernel {
  CheckMethod method;
  std::string name, reason;

  bool operator<(const CoveredKernel& other) const {
    return std::tie(method, reason, name) < std::tie(other.method, other.reason, other.name);
  }
};

struct SuppressionRule {
  std::string kind, pattern;

  bool operator<(const SuppressionRule& other) const {
    return std::tie(kind, pattern) < std::tie(other.kind, other.pattern);
  }
  bool operator==(const SuppressionRule& other) const {
    return kind == other.kind && pattern == other.pattern;
  }
};

struct MemFindings {
  std::vector<MemError> errors;
  std::vector<Holding> left;  // at the end of each process
  std::vector<Snapshot> peaks;
  std::vector<GrowingHolding> growth;
  std::vector<FailedAllocation> failures;
  std::map<CoveredKernel, int64_t> kernels;  // each with its launches
  int64_t allocations = 0, frees = 0, processes = 0;
  int64_t launches_checked = 0, launches_passed_over = 0, launches_unchecked = 0;
  bool leaks_known = true;  // of every process
  std::vector<std::string> unchecked;
  std::vector<std::string> doubts;  // why errors may have gone unseen
  std::set<SuppressionRule> suppressions;
  std::string leak_check;
  int64_t files = 0;
  // Those in which nothing was checked: --kernel matched none, or the program did nothing.
  int64_t unmatched_files = 0, idle_files = 0;
  bool is_judged_alike = true;  // all have the same leak check and suppressions

  // Adds those of another trace.
  void merge(const MemFindings& other);
};

// Adds a line to one of those lists, unless it is there or the list is full.
void add_once(std::vector<std::string>& lines, std::string line);

}  // namespace igt
