#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "record/program/signals.h"

namespace igt {

// The program could not be started. The status is a shell's: 127 not found, 126 cannot execute.
class LaunchError : public Error {
 public:
  LaunchError(int status, const std::string& what, std::string fix)
      : Error(what, std::move(fix)), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

struct Command {
  std::string path;
  std::vector<std::string> words;  // from the program's name on
  std::vector<std::string> environment;
  bool output_to_stderr = false;  // standard output is taken by the report
};

// A bare name is looked up on PATH, then in the current folder, then in `examples`.
Command command_for(std::vector<std::string> words, const std::string& examples,
                    std::vector<std::string> environment, bool output_to_stderr);

// The user's program. It is forked first and started later, so that outputs can be named after
// its pid and still be refused before it runs.
class Program {
 public:
  Program(const Command& command, const Signals& signals);

  pid_t pid() const { return pid_; }

  // Throws LaunchError.
  void start();

  // Reaps children. The status is the program's own, or 128 plus its signal.
  std::optional<int> poll_exit();

 private:
  std::string path_;
  pid_t pid_ = 0;
  Fd go_;  // closed without a byte, it makes the child leave
  Fd failure_;
  std::optional<int> status_;
};

}  // namespace igt
