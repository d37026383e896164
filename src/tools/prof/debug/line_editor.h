#pragma once

#include <memory>
#include <optional>
#include <string>

namespace igt {

// Reads lines from the terminal, with editing and history. It never waits for a key.
class LineEditor {
 public:
  // Null where there is no terminal.
  static std::unique_ptr<LineEditor> open(std::string prompt);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  // To be polled for keys.
  int terminal() const;

  // Starts a line, or draws the one in progress again after other output.
  void show_prompt();
  void discard_line();

  // Takes the keys that have come. Between lines, the terminal is as the program left it.
  std::optional<std::string> take_line();
  bool has_ended() const { return has_ended_; }

 private:
  struct State;

  explicit LineEditor(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
  bool is_editing_ = false, has_ended_ = false;
};

}  // namespace igt
