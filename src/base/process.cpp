#include "base/process.h"

#include <dirent.h>
#include <poll.h>
#include <pwd.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <memory>

#include "base/clock.h"
#include "base/error.h"
#include "base/exit_signal.h"
#include "base/file.h"
#include "base/strings.h"

namespace igt {
namespace {

std::string proc_text(pid_t pid, const char* entry) {
  return read_file("/proc/" + std::to_string(pid) + "/" + entry).value_or("");
}

uint64_t to_number(const char* text) { return std::strtoull(text, nullptr, 10); }

std::vector<pid_t> numbers_in(const std::string& path) {
  std::vector<pid_t> pids;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) return pids;
  while (const dirent* entry = readdir(folder.get())) {
    if (const uint64_t pid = to_number(entry->d_name)) pids.push_back(static_cast<pid_t>(pid));
  }
  return pids;
}

std::string shell_quote(const std::string& word) {
  const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || c >= 0x80 || contains("_-+=.,/:@%", std::string(1, char(c)));
  });
  if (plain) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

std::optional<ProcessStatus> process_status(pid_t pid) {
  const std::string text = proc_text(pid, "stat");
  const size_t name_end = text.rfind(") ");  // the name may hold spaces and brackets
  if (name_end == std::string::npos) return std::nullopt;
  const auto fields = split(std::string_view(text).substr(name_end + 2), ' ');
  enum { kState = 0, kParent = 1, kThreads = 17, kStart = 19 };
  if (fields.size() <= kStart) return std::nullopt;
  // A main thread that left by pthread_exit looks like a zombie while the others run on.
  const bool zombie = fields[kState] == "Z" || fields[kState] == "X";
  return ProcessStatus{static_cast<pid_t>(to_number(fields[kParent].c_str())),
                       to_number(fields[kStart].c_str()),
                       zombie && to_number(fields[kThreads].c_str()) <= 1};
}

bool is_running(pid_t pid, uint64_t start_ticks) {
  if (const auto status = process_status(pid)) {
    return !status->exited && status->start_ticks == start_ticks;
  }
  return kill(pid, 0) == 0 || errno == EPERM;  // /proc may hide other users' processes
}

std::vector<pid_t> all_processes() { return numbers_in("/proc"); }
std::vector<pid_t> threads_of(pid_t pid) {
  return numbers_in("/proc/" + std::to_string(pid) + "/task");
}

std::optional<std::string> status_field(pid_t pid, pid_t thread, const std::string& name) {
  const std::string path = "task/" + std::to_string(thread) + "/status";
  for (const std::string& line : split(proc_text(pid, path.c_str()), '\n')) {
    if (starts_with(line, name + ":")) return std::string(trim(line.substr(name.size() + 1)));
  }
  return std::nullopt;
}

std::optional<uid_t> owner_of(pid_t pid) {
  const auto ids = status_field(pid, pid, "Uid");
  return ids ? std::optional(static_cast<uid_t>(to_number(ids->c_str()))) : std::nullopt;
}

std::string user_name(uid_t user) {
  const passwd* entry = getpwuid(user);
  return entry != nullptr ? entry->pw_name : "user " + std::to_string(user);
}

ProcessStatus require_own_process(pid_t pid, const std::string& hint) {
  const auto status = process_status(pid);
  const auto owner = owner_of(pid);
  if (!status || !owner) throw Error("there is no such process", hint);
  if (status->exited) throw Error("it has ended", hint);
  if (const auto whole = status_field(pid, pid, "Tgid"); whole && *whole != std::to_string(pid))
    throw Error("that is a thread of process " + *whole, "Give the id of the process.");
  if (geteuid() != 0 && *owner != geteuid())
    throw Error("it belongs to " + user_name(*owner), "Run igt as that user, or with sudo.");
  return *status;
}

std::vector<std::string> process_arguments(pid_t pid) {
  auto words = split(proc_text(pid, "cmdline"), '\0');
  while (!words.empty() && words.back().empty()) words.pop_back();  // left by setproctitle
  return words;
}

std::string own_executable() { return real_path("/proc/self/exe"); }

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// Not getrusage: its peak carries over from the program that ran before exec.
int64_t own_peak_memory_bytes() {
  constexpr std::string_view kLabel = "VmHWM:";
  const std::string status = proc_text(getpid(), "status");
  const size_t at = status.find(kLabel);
  if (at == std::string::npos) return 0;
  return static_cast<int64_t>(to_number(&status[at + kLabel.size()])) * 1024;
}

// The kernel answers a write from a bad address with an error, where a plain read would crash.
std::optional<std::string> text_if_readable(const char* address, size_t limit) {
  const Pipe pipe = make_pipe();
  std::array<char, 256> piece{};  // aligned, so that none crosses into the next page
  for (std::string text; text.size() <= limit;) {
    const char* from = address + text.size();
    const size_t size = piece.size() - reinterpret_cast<uintptr_t>(from) % piece.size();
    // Not write(), whose sanitizer would mind the bytes past the terminator.
    if (syscall(SYS_write, pipe.write.get(), from, size) != static_cast<long>(size) ||
        read(pipe.read.get(), piece.data(), size) != static_cast<ssize_t>(size)) {
      break;
    }
    const size_t length = strnlen(piece.data(), size);
    text.append(piece.data(), length);
    if (length < size && text.size() <= limit) return text;
  }
  return std::nullopt;
}

std::string own_thread_name() {
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  return name.data();
}

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores))
                                                         : 1;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(),
                 [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

int shell_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : kSignalBase + WTERMSIG(wait_status);
}

std::optional<std::string> find_on_path(const std::string& name) {
  const char* folders = std::getenv("PATH");
  for (const auto& folder : split(folders != nullptr ? folders : "/usr/bin:/bin", ':')) {
    std::string path = (folder.empty() ? "." : folder) + "/" + name;
    if (is_regular_file(path) && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

std::string shell_join(const std::vector<std::string>& words) {
  std::vector<std::string> quoted(words.size());
  std::transform(words.begin(), words.end(), quoted.begin(), shell_quote);
  return join(quoted, " ");
}

std::optional<std::string> run_isolated(const std::function<std::string()>& job,
                                        int64_t timeout_ns) {
  Pipe answer = make_pipe();
  const pid_t child = fork();
  if (child < 0) throw errno_error("cannot start a process");
  if (child == 0) {
    try {
      write_all(answer.write.get(), job() + '\0');
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }
  answer.write.reset();
  std::string text;
  const int64_t deadline_ns = now_ns() + timeout_ns;
  const auto whole = [&] { return !text.empty() && text.back() == '\0'; };
  while (!whole() && now_ns() < deadline_ns) {
    pollfd ready{answer.read.get(), POLLIN, 0};
    if (poll(&ready, 1, 100) <= 0) continue;
    std::array<char, 4096> block{};
    const ssize_t got = read(ready.fd, block.data(), block.size());
    if (got <= 0) break;
    text.append(block.data(), static_cast<size_t>(got));
  }
  kill(child, SIGKILL);
  waitpid(child, nullptr, whole() ? 0 : WNOHANG);  // one stuck in the kernel cannot be waited for
  if (!whole()) return std::nullopt;
  text.pop_back();
  return text;
}

}  // namespace igt
