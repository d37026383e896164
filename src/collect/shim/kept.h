// igt's variables as it set them, which the program may clear or replace at any time. The shim
// answers for them in getenv, and passes them on to each program that is started. The process's own
// environment stays as the program made it.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace igt::shim {

// At load time. It also takes out of the environment what the parent's shim put back.
void keep_variables();

// What getenv should give for `name`, where the environment has `actual`.
char* value_for(const char* name, char* actual);

// Without libc's help, which cannot be had before the shim is loaded. Null where it is not set.
char* value_in(char* const* variables, std::string_view name);

// Empty where igt is not there.
std::string_view session();

// What an environment lacks for the next program to load the shim. It allocates nothing.
class Restoration {
 public:
  explicit Restoration(char* const* variables);

  bool is_needed() const { return marks_ != decltype(marks_){}; }
  bool can_read_libraries() const;

  // The environment with that put back, in a buffer of bytes() that is aligned for pointers.
  size_t bytes() const;
  char** write(void* buffer) const;

 private:
  char* const* variables_;
  std::array<char, 3> marks_{};
};

}  // namespace igt::shim
