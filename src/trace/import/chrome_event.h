#pragma once

#include <array>

#include "trace/import/json_scanner.h"

namespace igt {

// One event of Chrome's trace format, with the arguments that igt has a use for.
struct ChromeEvent {
  JsonToken phase, category, name, pid, tid, start, duration, id;
  JsonToken device, context, stream, correlation, bytes, registers, graph, label;
  JsonToken details;    // TensorFlow's and JAX's, as "key:value key:value"
  char details_of = 0;  // 'k'ernel, memc'p'y or mem's'et
  std::array<uint32_t, 3> grid{}, block{};
  std::string_view arguments;  // the whole object

  // Anything but an object gives an event with no phase.
  void parse(JsonScanner& json);

  // `visit(key, token)` for each argument.
  template <class Visit>
  void for_each_argument(Visit visit) const {
    if (arguments.empty()) return;
    // The text goes on after the object, which a scanner that repairs needs to see.
    JsonScanner json(&arguments.front(), text_end_, repaired_);
    json.members([&](std::string_view key) { visit(key, json.value()); });
  }

 private:
  void parse_argument(JsonScanner& json, std::string_view key);

  const char* text_end_ = nullptr;
  bool repaired_ = false;
};

}  // namespace igt
