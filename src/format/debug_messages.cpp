#include "format/debug_messages.h"

#include <fnmatch.h>

#include "base/bytes.h"
#include "base/cpp_names.h"
#include "base/strings.h"

namespace igt::debug {
namespace {

bool fits(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

struct Writer {
  std::string bytes;

  template <class... Field>
  void operator()(Field&... field) {
    (put(field), ...);
  }
  void put(std::string& text) { bytes.append(count(text.size())).append(text); }
  template <class Item>
  void put(std::vector<Item>& items) {
    bytes += count(items.size());
    for (Item& item : items) item.fields(*this);
  }
  template <class Number>
  void put(Number& number) {
    bytes += bytes_of(number);
  }
  static std::string count(size_t size) {
    return std::string(bytes_of(static_cast<uint32_t>(size)));
  }
  std::string packet() const { return count(bytes.size()) + bytes; }
};

struct Reader {
  ByteReader bytes;

  template <class... Field>
  void operator()(Field&... field) {
    (get(field), ...);
  }
  void get(std::string& text) { text = bytes.take(bytes.read<uint32_t>()); }
  void get(bool& flag) { flag = bytes.read<uint8_t>() != 0; }
  template <class Item>
  void get(std::vector<Item>& items) {
    for (auto left = bytes.read<uint32_t>(); left > 0; --left) items.emplace_back().fields(*this);
  }
  template <class Number>
  void get(Number& number) {
    number = bytes.read<Number>();
  }
};

}  // namespace

bool Trigger::before_call(const std::string& function) const {
  return (kind == kName || kind == kCall) && fits(pattern, function);
}

bool Trigger::before_kernel(const std::string& name) const {
  if ((kind != kName && kind != kKernel) || name.empty()) return false;
  if (fits(pattern, name)) return true;
  if (contains(pattern, "<")) {
    return fits("* " + pattern + "(*", name) || fits("*::" + pattern + "(*", name);
  }
  const std::string qualified = short_function_name(name);
  return fits(pattern, qualified) || fits("*::" + pattern, qualified);
}

bool Trigger::after_failure(const std::string& function) const {
  return kind == kError && fits(pattern, function);
}

bool Board::post(const std::vector<Trigger>& list) {
  std::string text;
  for (const Trigger& each : list) text.append(1, each.kind).append(each.pattern).append("\n");
  if (text.size() >= triggers.size()) return false;
  ++version;
  triggers[text.copy(triggers.data(), text.size())] = '\0';
  ++version;
  return true;
}

std::optional<std::vector<Trigger>> Board::read(uint32_t at_version) const {
  const std::string text(text_in(triggers));
  std::atomic_thread_fence(std::memory_order_acquire);
  if (at_version % 2 != 0 || version != at_version) return std::nullopt;
  std::vector<Trigger> list;
  for (const auto& line : split(text, '\n')) {
    if (!line.empty()) list.push_back({static_cast<Trigger::Kind>(line[0]), line.substr(1)});
  }
  return list;
}

std::string packet_of(StoppedCall call) {
  Writer writer;
  call.fields(writer);
  return writer.packet();
}

std::string packet_of(std::vector<LiveObject> objects) {
  Writer writer;
  writer(objects);
  return writer.packet();
}

StoppedCall read_stopped_call(std::string_view bytes) {
  Reader reader{ByteReader(bytes)};
  StoppedCall call;
  call.fields(reader);
  return call;
}

std::vector<LiveObject> read_live_objects(std::string_view bytes) {
  Reader reader{ByteReader(bytes)};
  std::vector<LiveObject> objects;
  reader(objects);
  return objects;
}

}  // namespace igt::debug
