#pragma once

#include <string>
#include <tuple>

#include "format/ids.h"

namespace igt {

// A name on the timeline that is not among the trace's: a sampled line, a wait or an error.
struct ExtraName {
  std::string name;
  bool is_own = false;  // a line of the program's own
  int64_t events = 0;

  template <class Self>
  static auto stored_fields(Self& self) {
    return std::tie(self.name, self.is_own, self.events);
  }
};

// Their ids follow those of the trace's names.
constexpr uint32_t kFirstExtraName = kIdLimit;

}  // namespace igt
