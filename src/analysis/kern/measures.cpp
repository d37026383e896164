#include "analysis/kern/measures.h"

#include <fmt/core.h>

#include <algorithm>

namespace igt {

std::string Measure::text(double value) const {
  return more_is_worse ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}%", value);
}

const std::vector<Measure>& measures() {
  using Row = const KernelRow&;
  using Number = std::optional<double>;
  static const std::vector<Measure> all{
      {"registers", [](Row row) -> Number { return row.kernel->registers; }, true,
       "Keep fewer values live, or cap them with __launch_bounds__"},
      {"spills",
       [](Row row) -> Number {
         return row.kernel->spill_store_bytes ? row.kernel->spill_store_bytes
                                              : row.kernel->spilled_registers;
       },
       true, "Keep fewer values live, or relax its launch bounds"},
      {"occupancy",
       [](Row row) -> Number {
         return row.fit.occupancy ? Number(row.fit.occupancy->percent) : std::nullopt;
       },
       false, "Look at what changed in its registers, shared memory and launch bounds"},
      {"shared", [](Row row) -> Number { return row.kernel->shared_bytes; }, true,
       "Use smaller tiles"},
      {"stack", [](Row row) -> Number { return row.kernel->stack_bytes; }, true,
       "Look for new spills, and for arrays with a variable index"},
      {"local", [](Row row) -> Number { return row.kernel->local_bytes; }, true,
       "Look for arrays with a variable index"},
      {"constant", [](Row row) -> Number { return row.kernel->constant_bytes; }, true,
       "Pass large parameters by pointer"},
      {"instructions", [](Row row) -> Number { return row.kernel->instructions; }, true,
       "Unroll and inline less"}};
  return all;
}

std::vector<std::string> measure_names() {
  std::vector<std::string> names;
  for (const Measure& measure : measures()) names.emplace_back(measure.name);
  return names;
}

void sort_kernels(std::vector<KernelRow>& rows, const Measure& measure) {
  std::stable_sort(rows.begin(), rows.end(), [&](const KernelRow& a, const KernelRow& b) {
    const auto left = measure.of(a), right = measure.of(b);
    return measure.more_is_worse || !left || !right ? left > right : left < right;
  });
}

}  // namespace igt
