#pragma once

#include <poll.h>

#include <deque>

#include "base/file.h"
#include "tools/prof/debug/language.h"
#include "tools/prof/debug/line_editor.h"

namespace igt::debug {

// Where commands come from: -e, then the scripts, then the terminal. It never waits for one.
class Input {
 public:
  struct Line {
    std::string text;
    std::string place;  // "script.txt:3"; empty for one that was typed
  };

  // Throws where a source cannot be read, or a command that is known already is wrong. The script
  // "-" takes standard input away from the program.
  Input(const std::vector<std::string>& commands, const std::vector<std::string>& scripts,
        bool prompts);

  // Nothing where none has come yet, or is_over().
  std::optional<Line> next();
  bool is_over() const { return sources_.empty() && (!editor_ || editor_->has_ended()); }

  // Null unless it reads the terminal now.
  LineEditor* editor() const { return sources_.empty() && !is_over() ? editor_.get() : nullptr; }
  bool has_terminal() const { return editor_ != nullptr; }

  // The next line is one of -e or of a script file.
  bool has_known_line() const;

  void add_to(std::vector<pollfd>& watched) const;

 private:
  struct Source {
    std::string name;
    Fd file;  // until its end
    std::string text = {};
    int64_t lines = 0;
  };

  void add_whole(const std::string& name, const std::string& text);
  void add_script(const std::string& path);

  std::deque<Source> sources_;
  std::unique_ptr<LineEditor> editor_;
};

}  // namespace igt::debug
