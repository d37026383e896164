#include "trace/import/chrome_event.h"

#include <algorithm>
#include <charconv>

#include "base/strings.h"

namespace igt {
namespace {

using namespace std::string_view_literals;

void parse_sizes(JsonScanner& json, std::array<uint32_t, 3>& sizes) {
  size_t count = 0;
  json.elements([&] {
    const int64_t size = json.value().integer().value_or(0);
    if (count == 0) sizes = {1, 1, 1};
    if (count < sizes.size()) sizes[count++] = static_cast<uint32_t>(size);
  });
}

// As in "grid:256,1,1".
void parse_sizes(std::string_view details, std::string_view key, std::array<uint32_t, 3>& sizes) {
  const size_t at = details.find(key);
  if (at == std::string_view::npos) return;
  std::string_view rest = details.substr(at);
  rest = rest.substr(0, rest.find(' '));
  for (uint32_t& size : sizes) {
    size = static_cast<uint32_t>(number_after(rest, key).value_or(1));
    rest.remove_prefix(std::min(rest.size(), rest.find(',', 1)));
    key = ",";
  }
}

}  // namespace

uint32_t number_in(const JsonToken& token) {
  std::string_view text = token.raw.substr(token.raw.rfind(' ') + 1);
  if (ends_with(text, ".0")) text.remove_suffix(2);  // as a trip through pandas leaves it
  int64_t number = 0;
  if (text.empty() || std::from_chars(text.begin(), text.end(), number).ptr == text.end()) {
    return static_cast<uint32_t>(number);
  }
  return static_cast<uint32_t>(std::hash<std::string_view>()(token.raw)) | 1U << 30;
}

std::optional<int64_t> number_after(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = text.substr(at + key.size());
  return JsonToken{rest.substr(0, rest.find_first_not_of("0123456789"))}.integer();
}

void ChromeEvent::parse_argument(JsonScanner& json, std::string_view key) {
  if (key == "grid"sv) return parse_sizes(json, grid);
  if (key == "block"sv) return parse_sizes(json, block);
  const char* before = json.position();
  const JsonToken value = json.value();
  const std::string_view whole(before, static_cast<size_t>(json.position() - before));
  if (key == "Input Dims"sv || key == "Input dims"sv) {
    input_dims = whole;
  } else if (key == "Input type"sv) {
    input_types = whole;
  } else if (key == "Concrete Inputs"sv) {
    concrete_inputs = whole;
  } else if (key == "Sequence number"sv) {
    sequence = value;
  } else if (key == "Collective name"sv) {
    collective = value;
  } else if (key == "correlation"sv || key == "correlation_id"sv) {
    correlation = value;
  } else if (key == "device"sv || key == "device_id"sv) {
    device = value;
  } else if (key == "context"sv || key == "context_id"sv) {
    context = value;
  } else if (key == "stream"sv) {
    stream = value;
  } else if (key == "bytes"sv) {
    bytes = value;
  } else if (key == "registers per thread"sv) {
    registers = value;
  } else if (key == "shared memory"sv) {
    shared = value;
  } else if (key == "graph id"sv) {
    graph = value;
  } else if (key == "name"sv || key == "labels"sv) {
    label = value;
  } else if (key == "op_name"sv) {
    operation = value;
  } else if (key == "parent_name"sv) {
    parent = value;
  } else if (key == "BeginNs"sv || key == "KernelName"sv) {
    is_rocprofs = true;
  } else if (key == "kernel_details"sv) {
    details = value;
    details_of = 'k';
    parse_sizes(value.raw, "grid:", grid);
    parse_sizes(value.raw, "block:", block);
  } else if (ends_with(key, "emcpy_details") || ends_with(key, "emset_details")) {
    details = value;
    details_of = key[3] == 'c' ? 'p' : 's';
  } else if ((key.size() == 6 && starts_with(key, "grid_")) ||
             (key.size() == 7 && starts_with(key, "block_"))) {
    const auto axis = static_cast<size_t>(key.back() - 'x');
    const int64_t size = std::max<int64_t>(0, value.integer().value_or(0));  // -1 for a copy
    if (axis < 3) (key[0] == 'g' ? grid : block)[axis] = static_cast<uint32_t>(size);
  }
}

void ChromeEvent::parse(JsonScanner& json) {
  *this = {};
  text_end_ = json.end();
  repaired_ = json.repairs();
  json.members([&](std::string_view key) {
    if (key == "args"sv) {
      const char* first = json.position();
      json.members([&](std::string_view inner) { parse_argument(json, inner); });
      arguments = {first, static_cast<size_t>(json.position() - first)};
      return;
    }
    const JsonToken value = json.value();
    JsonToken* field = key == "ph"sv     ? &phase
                       : key == "cat"sv  ? &category
                       : key == "name"sv ? &name
                       : key == "pid"sv  ? &pid
                       : key == "tid"sv  ? &tid
                       : key == "ts"sv   ? &start
                       : key == "dur"sv  ? &duration
                       : key == "id"sv   ? &id
                                         : nullptr;
    if (field != nullptr) *field = value;
  });
}

}  // namespace igt
