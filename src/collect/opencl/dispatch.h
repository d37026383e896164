// What it takes to be a layer of the OpenCL loader, for the tracer and the memory checker alike.
#pragma once

#include <string>

#include "collect/opencl/functions.h"

namespace igt::opencl {

// The next layer, or the driver.
extern cl_icd_dispatch next;

// Each library has its own. It is called once, after `next` is set.
const cl_icd_dispatch* make_layer();

std::string error_name(cl_int code);

// A fixed-size answer of a clGet…Info function, or zero. An old driver lacks some of them.
template <class Value, class Getter, class... Subject>
Value query(Getter getter, Subject... subject) {
  Value value{};
  if (getter == nullptr) return value;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
  return getter(subject..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

// A list-valued answer, or an empty one.
template <class List, class Getter, class... Subject>
List query_list(Getter getter, Subject... subject) {
  size_t bytes = 0;
  if (getter == nullptr || getter(subject..., 0, nullptr, &bytes) != CL_SUCCESS) return {};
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

// The same, in front of whatever the table has there now.
template <auto Member, class Hook>
void add_hook(cl_icd_dispatch& table, Hook hook) {
  static const Hook kept = hook;
  static const auto behind = table.*Member;
  if (next.*Member == nullptr) return;
  table.*Member = [](auto... arguments) { return kept(behind, arguments...); };
}

}  // namespace igt::opencl
