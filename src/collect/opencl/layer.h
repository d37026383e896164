// A program's call passes two tables on its way to the driver. The outer one times it (layer.cpp).
// The inner one holds the hooks of the other files here, and for the rest the driver's functions.
#pragma once

#include <optional>

#include "collect/opencl/functions.h"
#include "format/rows.h"

namespace igt::opencl {

// The next layer, or the driver.
extern cl_icd_dispatch next;

// Work that was enqueued, with igt's own reference to its event.
struct Command {
  cl_event event = nullptr;
  bool in_order = true;
  int64_t call_start_ns = 0, call_end_ns = 0;
  Work work;
};

// What the outer table and a hook tell each other about the call in progress.
struct CurrentCall {
  const char* function = nullptr;
  uint32_t correlation = 0;
  bool wants_work = false;
  uint32_t stream = 0;
  std::optional<Command> command;
  std::optional<FailedLaunch> failed_launch;
};
extern thread_local CurrentCall* current_call;

void hook_queues(cl_icd_dispatch& inner);
void hook_commands(cl_icd_dispatch& inner);
void hook_memory(cl_icd_dispatch& inner);
void hook_object_state(cl_icd_dispatch& inner);

// A fixed-size answer of a clGet…Info function, or zero.
template <class Value, class Getter, class... Subject>
Value query(Getter getter, Subject... subject) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
  return getter(subject..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

// A list-valued answer, or an empty one.
template <class List, class Getter, class... Subject>
List query_list(Getter getter, Subject... subject) {
  size_t bytes = 0;
  if (getter(subject..., 0, nullptr, &bytes) != CL_SUCCESS) return {};
  List list(bytes / sizeof(typename List::value_type), {});  // NOLINT(bugprone-sizeof-expression)
  return getter(subject..., bytes, list.data(), nullptr) == CL_SUCCESS ? list : List{};
}

template <class Getter, class... Subject>
std::string query_text(Getter getter, Subject... subject) {
  const auto text = query_list<std::string>(getter, subject...);
  return text.substr(0, text.find('\0'));
}

// Puts `hook(driver_function, arguments...)` in the table, where the driver has that function.
template <auto Member, class Hook>
void set_hook(cl_icd_dispatch& table, Hook hook) {
  static const Hook kept = hook;
  if (next.*Member == nullptr) return;
  table.*Member = [](auto... arguments) { return kept(next.*Member, arguments...); };
}

}  // namespace igt::opencl
