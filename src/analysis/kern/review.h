// The answer to a question about a binary, before it is put in tables.
#pragma once

#include "analysis/kern/fit.h"
#include "analysis/kern/selection.h"
#include "gpu/kernels/disassembly.h"

namespace igt {

struct KernQuery {
  std::optional<Pattern> kernels;
  std::vector<Target> archs, devices;
  std::optional<Launch> launch;                 // of every kernel
  std::optional<std::vector<Launch>> launches;  // each of the kernel that it names
};

struct KernelRow {
  const Kernel* kernel;
  Target device;
  Fit fit;
  std::shared_ptr<const Listing> listing;
};

struct LaunchRow {
  enum class Verdict : uint8_t { kFails, kUnsure, kOk };

  const Launch* launch;
  std::shared_ptr<const KernelName> name;
  const Kernel* kernel;  // null where there is no code for the device
  Target device;
  Fit fit;
  Verdict verdict = Verdict::kOk;
  std::string origin;
};

// It points into the kernels and the query.
struct Review {
  std::vector<KernelRow> kernels;
  std::vector<LaunchRow> launches;
  std::vector<Problem> problems;
  std::vector<std::string> warnings;
  std::vector<const Launch*> of_other_kernels;  // those that the binary does not have
};

// `chosen` is from select_kernels.
Review review_kernels(const std::vector<Builds>& chosen, const KernQuery& query);

// Spills and low occupancy, of the first `count` kernels, or of all for 0.
void add_advice(Review& review, const KernQuery& query, size_t count);

}  // namespace igt
