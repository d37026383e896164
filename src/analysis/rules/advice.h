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
};

// Those with a saving first, largest first; the rest keep their order.
void add_advice(Report& report, std::vector<Advice> advice);

}  // namespace igt
