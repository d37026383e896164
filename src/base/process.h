#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace igt {

struct ProcessStatus {
  pid_t parent = 0;
  uint64_t start_ticks = 0;  // with the pid, this names one process for good
  bool exited = false;
};

std::optional<ProcessStatus> process_status(pid_t pid);
bool is_running(pid_t pid, uint64_t start_ticks);
std::vector<pid_t> all_processes();
std::vector<pid_t> threads_of(pid_t pid);

// The value of a line of a thread's status file, such as "State".
std::optional<std::string> status_field(pid_t pid, pid_t thread, const std::string& name);
std::optional<uid_t> owner_of(pid_t pid);
std::string user_name(uid_t user);

// Throws unless that is a live process of this user's, or this is root. `hint` says how to find
// one.
ProcessStatus require_own_process(pid_t pid, const std::string& hint);

std::vector<std::string> process_arguments(pid_t pid);
std::string own_executable();
std::string host_name();
int64_t own_peak_memory_bytes();
std::string own_thread_name();
size_t usable_cores();

// For exec: the words, and a null after them.
std::vector<char*> pointers_to(const std::vector<std::string>& words);

// What a shell makes of the status that waitpid gave.
int shell_status(int wait_status);

// The text at an address of this process that may be no address at all. Nothing where it cannot be
// read up to its terminator, or is longer than `limit`.
std::optional<std::string> text_if_readable(const char* address, size_t limit);

// An executable file of that name in a folder of PATH.
std::optional<std::string> find_on_path(const std::string& name);

// The line that a shell would split into these words.
std::string shell_join(const std::vector<std::string>& words);

// Runs `job` in a child process, since a broken driver may crash or hang whoever calls it.
// Returns the job's text, or nothing if it died or ran out of time.
std::optional<std::string> run_isolated(const std::function<std::string()>& job,
                                        int64_t timeout_ns);

}  // namespace igt
