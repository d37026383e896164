#pragma once

#include <utility>
#include "base/error.h"
#include "cli/outputs/outputs.h"

namespace igt::debug {

// One thing that the session says: to people as lines and then tables, and to scripts as fields,
// with a list for each table that has a key.
struct Answer {
  std::string event;
  Object fields;
  std::vector<std::string> lines;
  std::vector<Table> tables = {};
};

// An object for each row.
Array rows_of(const Table& table);

// Text goes to standard error, and to text files, as it comes. JSON and CSV are written at the end.
class Transcript {
 public:
  // Throws where an output cannot be written, or is one of the inputs.
  Transcript(const OutputOptions& options, pid_t pid, const std::vector<std::string>& inputs);

  // Text files follow the session from here on.
  void begin_files();

  void begin_command(const std::string& text, bool was_typed);
  // The prompt is wanted. False where it is shown already, and nothing has been printed since.
  bool enter_prompt() { return !std::exchange(is_at_prompt_, true); }
  void add(const Answer& answer);
  void add_error(const Error& error);

  // False where an output failed. No status: the program was not started.
  bool finish(const std::vector<std::string>& program, std::optional<int> status, bool made_calls,
              const std::vector<std::string>& warnings);

 private:
  void keep(const Answer& answer);
  void write_to_files(std::string_view text);
  void leave_prompt();

  const bool quiet_;
  Outputs outputs_;
  std::vector<OutputFile> text_outputs_;
  std::optional<std::vector<Fd>> text_files_;
  std::string unwritten_;
  bool has_failed_ = false;
  bool is_at_prompt_ = false;
  std::string command_;
  std::vector<Object> events_;
};

}  // namespace igt::debug
