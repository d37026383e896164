// For programs that run the cases named on their command line, in order. Tests know a case's
// findings by its function in their stacks.
#pragma once

#include <cstdio>
#include <map>
#include <string>

inline std::map<std::string, void (*)()>& named_cases() {
  static std::map<std::string, void (*)()> cases;
  return cases;
}

inline bool add_case(const char* name, void (*run)()) noexcept {
  return named_cases().emplace(name, run).second;
}

#define CASE(name)                                    \
  extern "C" __attribute__((noinline)) void name();   \
  const bool name##_is_added = add_case(#name, name); \
  extern "C" void name()

inline int run_cases(int count, char** words) {
  for (int i = 1; i < count; ++i) {
    const auto found = named_cases().find(words[i]);
    if (found == named_cases().end()) {
      std::fprintf(stderr, "no case is called %s\n", words[i]);
      return 2;
    }
    found->second();
    std::fflush(stdout);
  }
  return 0;
}
