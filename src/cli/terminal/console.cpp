#include "cli/terminal/console.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "base/unicode.h"

namespace igt {

TextOptions text_options_for(int fd) {
  TextOptions options;
  if (isatty(fd) == 0) return options;
  winsize size{};
  options.width = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
  options.color = environment_value("NO_COLOR").empty() && environment_value("TERM") != "dumb";
  return options;
}

void print_notice(std::string_view text) {
  write_all(STDERR_FILENO, "==igt== " + printable(text) + "\n");
}

void print_result(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw errno_error("cannot write to standard output");
}

void print_error(const std::exception& error) {
  const bool color = text_options_for(STDERR_FILENO).color;
  std::string text = color ? "\x1b[1;31migt: error:\x1b[0m " : "igt: error: ";
  text += printable(error.what()) + "\n";
  const auto* own = dynamic_cast<const Error*>(&error);
  if (own != nullptr && !own->fix().empty()) text += "  " + printable(own->fix()) + "\n";
  write_all(STDERR_FILENO, text);
}

// Closed on exec, so the program still finds them closed; read-only, so writes still fail.
void reserve_standard_streams() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

}  // namespace igt
