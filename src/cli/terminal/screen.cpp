#include "cli/terminal/screen.h"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/strings.h"
#include "cli/terminal/console.h"

namespace igt {
namespace {

constexpr const char* kSaveCursor = "\0337";
constexpr const char* kRestoreCursor = "\0338";
constexpr const char* kClearBelow = "\033[J";
constexpr const char* kClearRestOfLine = "\033[K";
constexpr const char* kScrollWholeScreen = "\033[r";
constexpr const char* kNextRow = "\033D";  // in the same column, and scrolls at the bottom

// A job in the background must not draw over the shell.
bool is_in_foreground() {
  const pid_t group = tcgetpgrp(STDERR_FILENO);
  return group < 0 || group == getpgrp();
}

size_t terminal_rows() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

std::string up(size_t lines) { return lines > 0 ? fmt::format("\033[{}A", lines) : ""; }

}  // namespace

bool Screen::is_possible() {
  return isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb";
}

void Screen::clear() {
  const size_t lines = std::exchange(drawn_lines_, 0);
  if (std::exchange(pinned_in_rows_, 0) > 0) {
    write_all(STDERR_FILENO, fmt::format("{}{}{}{}", kSaveCursor, kScrollWholeScreen,
                                         kRestoreCursor, kClearBelow));
  } else if (lines > 0 && is_in_foreground()) {
    write_all(STDERR_FILENO, "\r" + up(lines) + kClearBelow);
  }
}

void Screen::leave(const Lines& lines_of) {
  clear();
  if (beside_program_ && is_in_foreground()) write_all(STDERR_FILENO, "\n");
  draw(lines_of, false);
  if (std::exchange(drawn_lines_, 0) > 0) write_all(STDERR_FILENO, "\n");
}

void Screen::draw(const Lines& lines_of, bool pinned) {
  const size_t rows = terminal_rows();
  const auto lines = lines_of(text_options_for(STDERR_FILENO), pinned ? rows / share_ : rows - 1);
  if (!is_in_foreground() || lines.empty()) return clear();
  if (pinned && (rows != pinned_in_rows_ || lines.size() != drawn_lines_)) clear();
  std::string text;
  if (!pinned) {
    text = "\r" + up(drawn_lines_);
    for (const std::string& line : lines) text.append(line).append(kClearRestOfLine).append("\n");
    text += kClearBelow;
  } else {
    if (pinned_in_rows_ == 0) {  // make room below the cursor
      for (size_t i = 0; i < lines.size(); ++i) text += kNextRow;
      text += up(lines.size());
    }
    const size_t last_free_row = rows - lines.size();
    text += fmt::format("{}\033[1;{}r\033[0m", kSaveCursor, last_free_row);
    for (size_t i = 0; i < lines.size(); ++i) {
      text += fmt::format("\033[{};1H{}{}", last_free_row + 1 + i, lines[i], kClearRestOfLine);
    }
    text += kRestoreCursor;
    pinned_in_rows_ = rows;
  }
  drawn_lines_ = lines.size();
  write_all(STDERR_FILENO, text);
}

}  // namespace igt
