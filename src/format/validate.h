// What a row must satisfy before igt computes with it, whether it came from a ring or a file.
#pragma once

#include <type_traits>
#include "format/rows.h"

namespace igt {

template <class Row, class = void>
constexpr bool kHasDuration = false;
template <class Row>
constexpr bool kHasDuration<Row, std::void_t<decltype(Row::duration_ns)>> = true;

template <class Row, class = void>
constexpr bool kHasOwnCheck = false;
template <class Row>
constexpr bool kHasOwnCheck<Row, std::void_t<decltype(&Row::is_possible)>> = true;

template <class Row>
int64_t end_of(const Row& row) {
  if constexpr (kHasDuration<Row>) return row.start_ns + row.duration_ns;
  return row.start_ns;
}

template <class Row>
bool has_short_texts(const Row& row) {
  bool fits = true;
  Row::columns([&](int, auto field, Coding) {
    if constexpr (std::is_same_v<decltype(field(row)), const std::string&>) {
      fits &= field(row).size() <= kStoredTextLimit;
    }
  });
  return fits;
}

template <class Row>
bool is_valid(const Row& row) {
  if constexpr (kIsState<Row>) {
    if (!has_short_texts(row)) return false;
  }
  if constexpr (kHasDuration<Row>) {
    if (!valid_time(row.start_ns) || !valid_duration(row.duration_ns)) return false;
  } else if constexpr (!kIsState<Row>) {
    if (!valid_time(row.start_ns)) return false;
  }
  if constexpr (kHasOwnCheck<Row>) return row.is_possible();
  return true;
}

}  // namespace igt
