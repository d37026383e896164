#include "record/program/program.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include "base/bytes.h"
#include "base/process.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

bool is_file(const std::string& path) {
  struct stat info{};
  return stat(path.c_str(), &info) == 0 && !S_ISDIR(info.st_mode);
}

LaunchError exec_error(const std::string& path, int code) {
  const std::string what = "cannot run '" + path + "': ";
  if (code == ENOENT && path_exists(path)) {
    return {kCannotExecute, what + "its interpreter does not exist",
            "Check its #! line, which must not end in a Windows line break."};
  }
  if (code == ENOENT || code == ENOTDIR)
    return {kNotFound, what + errno_text(code), "Check the path."};
  if (!is_file(path)) return {kCannotExecute, what + "it is a folder", "Name a program in it."};
  return {
      kCannotExecute, what + errno_text(code),
      code == EACCES ? "Make it executable with chmod +x, or put its interpreter before it." : ""};
}

std::string find_program(const std::string& name, const std::string& examples) {
  if (contains(name, "/")) return name;
  if (const auto path = find_on_path(name)) return *path;
  for (const auto& folder : {std::string("."), examples}) {
    std::string path = folder;
    if (is_file(path.append("/").append(name))) return path;
  }
  // As in a shell, one that is there and cannot be executed is not "not found".
  for (const auto& folder : split(environment_value("PATH"), ':')) {
    std::string path = folder;
    if (!folder.empty() && is_file(path.append("/").append(name))) return path;
  }
  throw LaunchError(kNotFound,
                    "'" + name + "' is not on PATH, in this folder or among the examples",
                    !environment_value("SUDO_USER").empty()
                        ? "sudo resets PATH, which loses a Python environment. Give the full path."
                        : "Check the name, or give the program's path.");
}

}  // namespace

Command command_for(std::vector<std::string> words, const std::string& examples,
                    std::vector<std::string> environment, bool output_to_stderr) {
  std::string path = find_program(words[0], examples);
  // A program finds itself by its first word, and PATH would not lead it here.
  if (!find_on_path(words[0])) words[0] = path;
  return {std::move(path), std::move(words), std::move(environment), output_to_stderr};
}

Program::Program(const Command& command, const Signals& signals) : path_(command.path) {
  // igt may have threads by now, so the child allocates nothing.
  const auto words = pointers_to(command.words);
  const auto environment = pointers_to(command.environment);
  Pipe go = make_pipe();
  Pipe failure = make_pipe();
  pid_ = fork();
  if (pid_ < 0) throw errno_error("cannot start a process");
  if (pid_ == 0) {
    go.write.reset();
    char byte = 0;
    if (read(go.read.get(), &byte, 1) != 1) _exit(0);
    if (command.output_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
    signals.restore_in_child();
    execvpe(path_.c_str(), words.data(), environment.data());
    const int code = errno;
    write_all(failure.write.get(), bytes_of(code));
    _exit(kCannotExecute);
  }
  go_ = std::move(go.write);
  failure_ = std::move(failure.read);
}

void Program::start() {
  write_all(go_.get(), "!");
  go_.reset();
  const std::string answer = read_to_end(failure_.get()).value_or("");
  failure_.reset();
  if (!answer.empty()) throw exec_error(path_, ByteReader(answer).read<int>());
}

std::optional<int> Program::poll_exit() {
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (child == pid_ && !WIFSTOPPED(status))  // the sampler may stop it
      status_ = shell_status(status);
  }
  return status_;
}

}  // namespace igt
