// What reports and exports make of the host's stacks.
#pragma once

#include "analysis/summary/summary.h"
#include "analysis/summary/summary_report.h"

namespace igt {

// "function", "file" and "line".
Object fields_of(const StackPlace& place);

template <class Item, class PlaceOf>
Fields<Item> place_fields(PlaceOf get) {
  return {
      {{"name", ""}, [=](const Item& row) { return get(row).shown(); }},
      {{"function", ""}, [=](const Item& row) { return unless_empty(get(row).name); }},
      {{"file", ""}, [=](const Item& row) { return unless_empty(get(row).file); }},
      {{"line", ""}, [=](const Item& row) { return value_if(get(row).line != 0, get(row).line); }}};
}

// The name that has the most time. Empty where there is none.
std::string main_name_in(const std::map<std::string, int64_t>& times);

enum class StackWeight { kGpu, kCpu, kWall };

// A line for each stack: its frames from the outermost with ';' between, a space, and nanoseconds.
// Throws where the tree has no such time.
void write_folded(const StackNode& root, StackWeight weight,
                  const std::function<void(std::string_view)>& sink);

}  // namespace igt
