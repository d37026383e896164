#pragma once

#include "analysis/table.h"

namespace igt {

struct Advice {
  std::string rule;  // one of igt's own rules may leave it empty
  std::string name;  // of the kernel or function that it is about, where there is one
  std::string message;
  Object evidence;
  std::string command;  // that measures more
  std::string fix = {};
  std::optional<int64_t> saving_ns = {};
  std::optional<int64_t> max_saving_ns = {};  // where only a bound is known
  bool in_text = true;
  bool is_users = false;
  bool is_outside_loop = false;
  int64_t kernel_ns = 0;  // for a tip from counters

  std::optional<int64_t> worth_ns() const { return saving_ns ? saving_ns : max_saving_ns; }

  // A tip for a kernel at its unit's peak has no bound, and is taken to be worth a quarter of it.
  int64_t rank_ns() const { return worth_ns().value_or(kernel_ns > 0 ? kernel_ns / 4 : -1); }
};

struct SteadyState;

// Ranks it by the saving, or by the bound where only that is known. The rest keeps its order.
// `steady` may be null. Its iterations are those of that many `ranks` together.
void add_advice(Report& report, std::vector<Advice> advice, const SteadyState* steady,
                int64_t ranks);

}  // namespace igt
