#pragma once

#include <map>
#include <tuple>

#include "model/recording.h"

namespace igt {

// Adds up readings and stalls for a while before they are stored, so that the trace grows with the
// number of kernels, and only slowly with that of launches.
class Readings {
 public:
  explicit Readings(Recording& recording) : recording_(recording) {}

  void add(const Reading& reading);
  void add(const Stall& stall);
  void store();

 private:
  Recording& recording_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t, uint8_t>, Reading> readings_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint64_t, uint32_t>, Stall> stalls_;
};

}  // namespace igt
