// The framing of what igt's processes say to each other, outside the rings. A packet is the length
// of its rest in 32 bits, and then a value: a number, a text, a list, or a struct whose
// fields(visit) passes its members to `visit`.
#pragma once

#include <optional>
#include <vector>
#include "base/bytes.h"

namespace igt {

namespace packet {

struct Writer {
  std::string bytes;

  template <class... Field>
  void operator()(Field&... field) {
    (put(field), ...);
  }
  void put_count(size_t size) { bytes += bytes_of(static_cast<uint32_t>(size)); }
  void put(std::string& text) {
    put_count(text.size());
    bytes += text;
  }
  template <class Item>
  void put(std::vector<Item>& items) {
    put_count(items.size());
    for (Item& item : items) put(item);
  }
  template <class Value>
  void put(Value& value) {
    if constexpr (std::is_class_v<Value>) {
      value.fields(*this);
    } else {
      bytes += bytes_of(value);
    }
  }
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
    for (auto left = bytes.read<uint32_t>(); left > 0; --left) get(items.emplace_back());
  }
  template <class Value>
  void get(Value& value) {
    if constexpr (std::is_class_v<Value>) {
      value.fields(*this);
    } else {
      value = bytes.read<Value>();
    }
  }
};

}  // namespace packet

template <class Value>
std::string packet_of(Value value) {
  packet::Writer writer;
  writer.put_count(0);
  writer.put(value);
  const auto size = static_cast<uint32_t>(writer.bytes.size() - sizeof(uint32_t));
  std::memcpy(writer.bytes.data(), &size, sizeof size);
  return std::move(writer.bytes);
}

// Takes the first packet out of what has come. Nothing where it is not all there yet. Throws where
// it is impossible, or longer than `limit`.
template <class Value>
std::optional<Value> take_packet(std::string& received, size_t limit) {
  if (received.size() < sizeof(uint32_t)) return std::nullopt;
  ByteReader bytes(received);
  const auto size = bytes.read<uint32_t>();
  if (size > limit) throw Error("a packet is too long");
  if (bytes.rest().size() < size) return std::nullopt;
  Value value{};
  packet::Reader{ByteReader(bytes.take(size))}.get(value);
  received.erase(0, sizeof size + size);
  return value;
}

}  // namespace igt
