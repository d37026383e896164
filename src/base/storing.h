// Values as bytes, for a cache that only the same build reads.
#pragma once

#include <tuple>
#include <vector>

#include "base/bytes.h"

namespace igt {

// A class that is not plain bytes lists its parts: `static auto stored_fields(Self&)` ties them.
template <class Value, class = void>
inline constexpr bool kListsFields = false;
template <class Value>
inline constexpr bool
    kListsFields<Value, std::void_t<decltype(Value::stored_fields(std::declval<Value&>()))>> = true;

template <class Value>
inline constexpr bool kIsPair = false;
template <class First, class Second>
inline constexpr bool kIsPair<std::pair<First, Second>> = true;

// A map's element has a key that cannot be assigned.
template <class Value>
struct Assignable {
  using Type = Value;
};
template <class Key, class Mapped>
struct Assignable<std::pair<const Key, Mapped>> {
  using Type = std::pair<Key, Mapped>;
};

struct Storing {
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  template <class Value>
  void put(const Value& value) {
    if constexpr (kListsFields<Value>) {
      std::apply(*this, Value::stored_fields(value));
    } else if constexpr (kIsPair<Value>) {
      (*this)(value.first, value.second);
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
      bytes += bytes_of(value);
    } else if constexpr (std::is_same_v<Value, std::string>) {
      put(value.size());
      bytes += value;
    } else {
      put(value.size());
      for (const auto& each : value) put(each);
    }
  }

  std::string bytes;
};

// Throws where the bytes run out.
struct Restoring {
  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <class Value>
  void get(Value& value) {
    if constexpr (kListsFields<Value>) {
      std::apply(*this, Value::stored_fields(value));
    } else if constexpr (kIsPair<Value>) {
      (*this)(value.first, value.second);
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
      value = reader.read<Value>();
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = reader.take(reader.read<size_t>());
    } else {
      for (auto left = reader.read<size_t>(); left > 0; --left) {
        typename Assignable<typename Value::value_type>::Type each;
        get(each);
        value.insert(value.end(), std::move(each));
      }
    }
  }

  ByteReader reader;
};

}  // namespace igt
