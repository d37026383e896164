// Which of a binary's kernels a question is about.
#pragma once

#include <unordered_map>

#include "analysis/kern/launch.h"
#include "base/pattern.h"

namespace igt {

// The code of one symbol: for each architecture, and from each module that has it.
using Builds = std::vector<const Kernel*>;

// In the order of their names. An empty filter keeps all.
std::vector<Builds> select_kernels(const std::vector<Kernel>& kernels,
                                   const std::optional<Pattern>& names,
                                   const std::vector<Target>& archs);

std::string_view before_parameters(std::string_view name);

// "lib.a(blur.o)", where another file or object has a kernel of that name. Else empty.
std::string origin_of(const Kernel& kernel);

// Each program, object and fatbin must have its own code for a device. Files that are one cubin,
// PTX text or code object stay together, since a program picks among those.
std::vector<Builds> split_by_origin(const Builds& builds);

struct Placed {
  Target device;
  Builds code;  // what the driver would choose; several where modules repeat the symbol
};

// On each device. With none, on each architecture that it has code for.
std::vector<Placed> place(const Builds& builds, const std::vector<Target>& devices);

// Finds kernels by symbol, by name, or by name without parameters, template arguments or
// namespaces.
class KernelIndex {
 public:
  explicit KernelIndex(const std::vector<Builds>& kernels);

  std::vector<const Builds*> find(const std::string& name, bool whole_name) const;
  std::vector<std::string> short_names() const;

 private:
  using Map = std::unordered_map<std::string_view, std::vector<const Builds*>>;
  Map whole_, partial_;
};

}  // namespace igt
