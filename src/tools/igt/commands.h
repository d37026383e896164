#pragma once

#include <string>
#include <vector>

namespace igt {

constexpr int kCheckFailed = 1;
constexpr int kBadInput = 2;

// Each takes the words after its name and returns the exit status.
int run_report(const std::vector<std::string>& words);
int run_doctor(const std::vector<std::string>& words);

}  // namespace igt
