// Stacks of the host by name, so that they add up across runs and files.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "format/catalog.h"

namespace igt {

// A frame, or the work that its stack launched.
struct StackPlace {
  Frame::Kind kind = Frame::kNative;
  bool is_work = false;
  std::string name, file, library;
  uint32_t line = 0;

  std::string shown() const;  // "step (train.py:42)"
  std::string brief() const;  // "step", or the library of a function that has no name

  // How surely this is the program's own code, and not a library's. 0 where it is not.
  int ownership() const;

  bool operator<(const StackPlace& other) const {
    return std::tie(name, line, file, library, kind, is_work) <
           std::tie(other.name, other.line, other.file, other.library, other.kind, other.is_work);
  }
};

// `name_of` gives the text of a name's id.
template <class NameOf>
StackPlace place_of(const Frame& frame, NameOf&& name_of) {
  return {frame.kind, false, name_of(frame.name), name_of(frame.file), name_of(frame.library),
          frame.line};
}

// The frame of a stack that a reader wants named: the innermost that is the program's own.
// Null for a thread that runs only libraries.
const Frame* own_frame_in(const Catalog& catalog, FrameId stack);

struct StackTimes {
  int64_t launches = 0, gpu_ns = 0;
  int64_t running_ns = 0, waiting_ns = 0;

  int64_t wall_ns() const;
  void merge(const StackTimes& other);
};

struct StackNode {
  StackTimes own, total;  // the second with the nodes inside it
  std::map<StackPlace, StackNode> children;

  void merge(const StackNode& other);
};

}  // namespace igt
