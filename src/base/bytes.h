#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/error.h"

namespace igt {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "igt's formats are little-endian");

// The one way to read untrusted bytes: going past the end throws.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(size_t count) {
    if (count > rest_.size()) throw Error("a field runs past the end of its record");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class T>
  T read() {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    const std::string_view bytes = take(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

template <class T>
std::string_view bytes_of(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// The text in a fixed array, which need not be terminated.
template <class Array>
std::string_view text_in(const Array& array) {
  return {array.data(), strnlen(array.data(), array.size())};
}

}  // namespace igt
