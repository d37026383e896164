#pragma once

#include <array>

#include "trace/import/json_scanner.h"

namespace igt {

// One event of Chrome's trace format, with the arguments that igt has a use for.
struct ChromeEvent {
  JsonToken phase, category, name, pid, tid, start, duration, id;
  JsonToken device, context, stream, correlation, bytes, registers, shared, graph, label;
  JsonToken operation, parent;  // only ONNX Runtime names these
  JsonToken details;            // TensorFlow's and JAX's, as "key:value key:value"
  char details_of = 0;          // 'k'ernel, memc'p'y or mem's'et
  // PyTorch's, of an operator. The first three are whole arrays.
  std::string_view input_dims, input_types, concrete_inputs;
  JsonToken sequence, collective;
  bool is_rocprofs = false;
  std::array<uint32_t, 3> grid{}, block{};
  std::string_view arguments;  // the whole object

  // Anything but an object gives an event with no phase.
  void parse(JsonScanner& json);

  // For one of its arrays.
  JsonScanner scanner_of(std::string_view array) const {
    return {&array.front(), text_end_, repaired_};
  }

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

// "stream 7" is 7, and a text with no number in it gets one from its hash.
uint32_t number_in(const JsonToken& token);

// The digits that follow the first `key` in the text.
std::optional<int64_t> number_after(std::string_view text, std::string_view key);

}  // namespace igt
