#pragma once

#include <string>
#include <vector>

#include "cli/exit_status.h"

namespace igt {

// Each takes the words after its name and returns the exit status.
int run_report(const std::vector<std::string>& words);
int run_diff(const std::vector<std::string>& words);
int run_query(const std::vector<std::string>& words);
int run_export(const std::vector<std::string>& words);
int run_view(const std::vector<std::string>& words);
int run_doctor(const std::vector<std::string>& words);
int run_remote_side(const std::vector<std::string>& words);

}  // namespace igt
