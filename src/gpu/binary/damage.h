// Checked reads at an offset, for formats in which the place of a fault is worth telling.
#pragma once

#include <algorithm>

#include "base/bytes.h"

namespace igt {

class DamageError : public Error {
 public:
  DamageError(const char* at, const std::string& what) : Error(what), at_(at) {}
  // At the start of that part.
  DamageError(std::string_view part, const std::string& what) : Error(what), at_(part.data()) {}

  // In the bytes that were being read, or just past them.
  const char* at() const { return at_; }

 private:
  const char* at_;
};

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_past_end(std::string_view bytes,
                                                                  uint64_t offset, uint64_t count,
                                                                  const char* what) {
  if (offset > bytes.size()) {
    throw DamageError(bytes.data() + bytes.size(), std::string(what) + " should start " +
                                                       std::to_string(offset - bytes.size()) +
                                                       " bytes past the end");
  }
  throw DamageError(bytes.data() + offset, std::string(what) + " needs " + std::to_string(count) +
                                               " bytes, but " +
                                               std::to_string(bytes.size() - offset) + " are left");
}

// `what` names the piece, as in "the section table".
inline std::string_view piece_of(std::string_view bytes, uint64_t offset, uint64_t count,
                                 const char* what) {
  if (offset > bytes.size() || count > bytes.size() - offset)
    throw_past_end(bytes, offset, count, what);
  return bytes.substr(offset, count);
}

template <class T>
T read_from(std::string_view bytes, uint64_t offset, const char* what) {
  return ByteReader(piece_of(bytes, offset, sizeof(T), what)).read<T>();
}

// The parts of a sound file do not overlap, so together they are no larger than it is. Holding a
// reader to that keeps its time in proportion to the file.
class ReadBudget {
 public:
  explicit ReadBudget(size_t bytes) : left_(bytes) {}

  std::string_view spend(std::string_view part) {
    if (part.size() > left_) throw DamageError(part, "its parts overlap");
    left_ -= part.size();
    return part;
  }

 private:
  size_t left_;
};

}  // namespace igt
