// The program's values as text. Any address may be a bad one.
#pragma once

#include <type_traits>

#include "base/process_memory.h"
#include "collect/debug/object_list.h"

namespace igt::debug {

struct Scalar {
  enum Kind : uint8_t { kOther, kSigned, kUnsigned, kReal, kAddress };
  Kind kind = kOther;
  uint8_t bytes = 0;
};

template <class T>
constexpr Scalar scalar_of() {
  if constexpr (std::is_pointer_v<T>) {
    return {Scalar::kAddress, sizeof(void*)};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {Scalar::kReal, sizeof(T)};
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return {std::is_unsigned_v<T> ? Scalar::kUnsigned : Scalar::kSigned, sizeof(T)};
  } else {
    return {};
  }
}

struct Layout {
  Scalar own, pointee;
};

template <class T>
constexpr Layout layout_of() {
  if constexpr (std::is_pointer_v<T>) {
    return {scalar_of<T>(), scalar_of<std::remove_pointer_t<T>>()};
  } else {
    return {scalar_of<T>(), {}};
  }
}

// A parameter, or a member of a struct, as its header declares it.
struct Declaration {
  std::string type, name;
  Layout layout;
  size_t offset = 0;

  bool is_output() const;
  std::string bare_type() const;  // without const, enum, struct and stars
};

// From text like "const char * name".
Declaration parse_declaration(std::string_view text, Layout layout, size_t offset = 0);

// For a scalar type of a kernel's parameter, by its name in C++ or OpenCL C. kOther for the rest.
Scalar scalar_named(std::string_view type);

// Nothing where it cannot be read.
std::optional<std::string> bytes_at(uint64_t address, size_t count);
std::optional<uint64_t> word_at(uint64_t address, size_t bytes = sizeof(uint64_t));

class ValueWriter {
 public:
  // `constants` has lines of a type, a name, a value, and "bits" or "one".
  ValueWriter(const ObjectList& objects, std::string_view constants)
      : objects_(objects), constants_(constants) {}

  // With what it names or points into, where that is known.
  std::string address(uint64_t value) const;
  std::string scalar(const std::string& type, Scalar scalar, uint64_t bits) const;
  std::string scalar_at(const std::string& type, Scalar kind, uint64_t place) const;
  std::string list_at(const std::string& type, Scalar scalar, uint64_t place, size_t count) const;

  // Of a type that is not known. `size` is the whole's, of which `bytes` may be only the start.
  std::string raw(std::string_view bytes, size_t size) const;
  std::string raw_at(uint64_t place, size_t size) const;

  // A scalar. Text is followed, and so is an output once the call has `succeeded`.
  std::string value_at(const Declaration& declared, uint64_t place, bool succeeded) const;

  static constexpr size_t kRawBytesShown = 64;

 private:
  std::string constant(const std::string& type, uint64_t value) const;

  const ObjectList& objects_;
  const std::string_view constants_;
};

std::string in_quotes(std::string_view text);

}  // namespace igt::debug
