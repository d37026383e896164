#include "trace/import/chrome_event.h"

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

}  // namespace

void ChromeEvent::parse_argument(JsonScanner& json, std::string_view key) {
  if (key == "grid"sv) return parse_sizes(json, grid);
  if (key == "block"sv) return parse_sizes(json, block);
  const JsonToken value = json.value();
  if (key == "correlation"sv || key == "correlation_id"sv) {
    correlation = value;
  } else if (key == "device"sv || key == "device_id"sv || key == "dev-id"sv || key == "gpu-id"sv) {
    device = value;
  } else if (key == "context"sv || key == "context_id"sv) {
    context = value;
  } else if (key == "stream"sv || key == "queue-id"sv) {
    stream = value;
  } else if (key == "bytes"sv) {
    bytes = value;
  } else if (key == "registers per thread"sv) {
    registers = value;
  } else if (key == "graph id"sv) {
    graph = value;
  } else if (key == "name"sv) {
    label = value;
  } else if (key == "kernel_details"sv || key == "KernelName"sv) {  // the second is rocprof's
    details = value;
    details_of = 'k';
  } else if (key == "memcpy_details"sv || key == "memset_details"sv) {
    details = value;
    details_of = key[3] == 'c' ? 'p' : 's';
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
