// A look at the program that is about to start. Nothing here allocates.
#pragma once

#include <string_view>

namespace igt::shim {

struct NextProgram {
  const char* path;  // null where it is known by a descriptor alone
  bool searches_path = false;
  int descriptor = -1;

  std::string_view name() const;

  // Whether it starts others where igt's variables or its socket do not reach, as sudo does.
  bool sets_apart() const;

  // False where its loader would complain of the shim or fail on it: that of another architecture
  // or another libc.
  bool takes_the_shim() const;

  // Python and shells try each folder of PATH in turn; only the try that can work counts.
  bool is_missing() const;
};

// A tool that is built with the shim may define it: one more argument for a program that is being
// spawned, or null.
__attribute__((weak, visibility("hidden"))) const char* word_to_add(char* const* words);

}  // namespace igt::shim
