// What a vendor supplies so that igt's metrics can be read on one of its chips. Nothing here needs
// the device itself.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/metrics/formula.h"
#include "gpu/metrics/vocabulary.h"

namespace igt {

// The counters that every exact pass reads, to time the launch and to tell whether two launches
// did the same work. A pass that patches the kernel's code has one of its own, and no time.
struct Controls {
  std::string time_ns, work, patched_work;
};

class Chip {
 public:
  virtual ~Chip() = default;

  virtual std::string name() const = 0;
  virtual bool supports(CounterMode mode) = 0;

  // One of the vocabulary's quantities, in counters. Nothing where this chip lacks it.
  virtual std::optional<Formula> quantity(const std::string& name, CounterMode mode) = 0;

  // What one of the vendor's own names stands for: nothing, one metric, or several.
  virtual std::vector<Recipe> raw_recipes(const std::string& name, CounterMode mode) = 0;

  // The vendor's names that are most like a wrong one, for a hint. They may be many.
  virtual std::vector<std::string> raw_names_like(const std::string& name) = 0;

  // How many launches it takes to read them together. 0 where they cannot be.
  virtual int passes(const std::vector<std::string>& counters, CounterMode mode) = 0;

  virtual bool patches_code(const std::string& counter) const = 0;
  virtual Controls controls() const = 0;
};

}  // namespace igt
