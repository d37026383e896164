#include "remote/remote_job.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/process.h"
#include "base/strings.h"
#include "cli/options/program_options.h"

namespace igt::remote {
namespace {

constexpr const char* kLock = "lock";  // held while the command runs
constexpr const char* kInput = "stdin";
constexpr const char* kInputEnd = "stdin.end";

}  // namespace

JobFolder::JobFolder(const std::string& id, bool exists) {
  if (id.empty() || id.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw Error("that is no job");
  path_ = cache_folder("jobs") + "/" + id + "/";
  if (exists && !has_started()) throw Error("the job's folder " + path_ + " is gone");
  std::error_code failure;
  std::filesystem::create_directories(path_, failure);
  if (!failure) std::filesystem::permissions(path_, std::filesystem::perms::owner_all, failure);
  for (const char* inner : {kInputs, kOutputs}) {
    if (!failure) std::filesystem::create_directory(path_ + inner, failure);
  }
  if (failure)
    throw Error("cannot create " + path_ + ": " + failure.message(),
                "Set XDG_CACHE_HOME there to a folder with room.");
}

Fd JobFolder::open(const std::string& name, int flags) const {
  return Fd(::open((path_ + name).c_str(), flags | O_CLOEXEC, 0600));
}

void JobFolder::write_at(const std::string& name, int64_t offset, std::string_view bytes) const {
  const Fd file = open(name, O_WRONLY | O_CREAT);
  if (!file || lseek(file.get(), offset, SEEK_SET) < 0 || !write_all(file.get(), bytes))
    throw errno_error("cannot write " + path_ + name);
}

void JobFolder::write_number(const char* name, int64_t number) const {
  write_at(name, 0, bytes_of(number));
}

std::optional<int64_t> JobFolder::number_in(const char* name) const {
  const std::string bytes = read_file(path_ + name).value_or("");
  return bytes.size() == sizeof(int64_t) ? std::optional(ByteReader(bytes).read<int64_t>())
                                         : std::nullopt;
}

void JobFolder::write_input(int64_t offset, std::string_view bytes) const {
  write_at(kInput, offset, bytes);
}
void JobFolder::end_input() const { write_at(kInputEnd, 0, ""); }
int64_t JobFolder::input_bytes_fed() const { return number_in("fed").value_or(0); }
int64_t JobFolder::input_bytes() const {
  const Fd input = open(kInput, O_RDONLY);
  return input ? lseek(input.get(), 0, SEEK_END) : 0;
}

bool JobFolder::has_started() const { return path_exists(path_ + kLock); }

// What has been fed is given back to the disk, so an endless input takes no room.
void JobFolder::feed(Fd& pipe, int64_t& fed) const {
  const bool has_end = path_exists(path_ + kInputEnd);
  const Fd input = open(kInput, O_RDWR);
  const std::string bytes = read_at(input.get(), static_cast<uint64_t>(fed), kPieceBytes);
  pollfd room{pipe.get(), static_cast<int16_t>(bytes.empty() ? 0 : POLLOUT), 0};
  if (bytes.empty() && has_end) return pipe.reset();
  if (poll(&room, 1, 20) <= 0) return;
  const ssize_t sent = bytes.empty() ? -1 : write(pipe.get(), bytes.data(), bytes.size());
  if (sent < 0 && (bytes.empty() || errno != EAGAIN)) return pipe.reset();
  write_number("fed", fed += std::max<ssize_t>(sent, 0));
  fallocate(input.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, fed);
}

void JobFolder::attend() const { write_number("attended", now_ns()); }

void JobFolder::supervise(const std::vector<std::string>& words, int64_t patience_ns) const {
  const auto pointers = pointers_to(words);
  Pipe input = make_pipe();
  const pid_t child = fork();
  if (child == 0) {
    setpgid(0, 0);
    dup2(input.read.get(), STDIN_FILENO);
    std::signal(SIGPIPE, SIG_DFL);
    setenv(kRemoteVariable, path_.c_str(), 1);
    execv(pointers[0], pointers.data());
    _exit(kIgtFailed);
  }
  if (child < 0) return;
  write_number("pid", child);
  input.read.reset();
  fcntl(input.write.get(), F_SETFL, O_NONBLOCK);
  int status = 0;
  for (int64_t fed = 0; waitpid(child, &status, input.write ? WNOHANG : 0) != child;) {
    if (input.write) feed(input.write, fed);
    if (now_ns() - number_in("attended").value_or(now_ns()) - kSecond > patience_ns) end_input();
  }
  write_number("status", shell_status(status));
}

void JobFolder::start(const std::string& working_folder, std::vector<std::string> words,
                      int64_t patience_ns) const {
  const std::string folder =
      starts_with(working_folder, "~/") ? working_folder.substr(2) : working_folder;
  if (!folder.empty() && chdir(folder.c_str()) != 0) {
    const Error error = errno_error("cannot enter '" + folder + "'", "Check --remote-dir.");
    remove();
    throw Error(error);
  }
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    const size_t equals = word->find('=');
    if (equals == std::string::npos || (*word)[equals + 1] != kFolderMark) continue;
    const bool is_pattern = starts_with(*word, "--output=");
    word->replace(equals + 1, 1, is_pattern ? join(split(path_, '%'), "%%") : path_);
  }
  words.insert(words.begin(), own_executable());
  write_input(0, "");
  const Fd lock = open(kLock, O_RDWR | O_CREAT | O_EXCL);
  if (!lock && errno == EEXIST) return;
  const Fd output = open(kStandardOutput, O_WRONLY | O_CREAT | O_APPEND),
           errors = open(kStandardError, O_WRONLY | O_CREAT | O_APPEND);
  const pid_t supervisor =
      lock && output && errors && flock(lock.get(), LOCK_EX) == 0 ? fork() : -1;
  if (supervisor < 0) throw errno_error("cannot start the job in " + path_);
  if (supervisor > 0) return;
  // With none of the connection's descriptors, so that sshd does not wait for it.
  setsid();
  dup2(Fd(::open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
  dup2(output.get(), STDOUT_FILENO);
  dup2(errors.get(), STDERR_FILENO);
  try {
    supervise(words, patience_ns);
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, std::string(error.what()) + "\n");
  }
  _exit(0);
}

// As a terminal would, Ctrl-C goes to the whole group. So does word that its output is not read.
void JobFolder::signal(int number) const {
  for (int tries = 0; !status() && tries < 100; ++tries, sleep_ns(10 * kMillisecond)) {
    const auto pid = static_cast<pid_t>(number_in("pid").value_or(0));
    if (pid > 1 && kill(number == SIGINT || number == SIGPIPE ? -pid : pid, number) == 0) return;
  }
}

std::optional<int> JobFolder::status() const {
  const Fd lock = open(kLock, O_RDWR);
  if (flock(lock.get(), LOCK_SH | LOCK_NB) != 0) return std::nullopt;
  return static_cast<int>(number_in("status").value_or(kIgtFailed));  // its host may have restarted
}

void JobFolder::remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace igt::remote
