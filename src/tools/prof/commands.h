// igt runs this executable under the name of each of these commands too.
#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

namespace igt {

// Each takes the words after its name and returns the exit status.
int run_attach(const std::vector<std::string>& words);
int run_ctl(const std::vector<std::string>& words);
int run_debug(const std::vector<std::string>& words);
int run_nvprof(const std::vector<std::string>& words);

// Throws where it is no process id. `hint` says how to find one.
pid_t parse_pid(const std::string& text, const std::string& hint);

}  // namespace igt
