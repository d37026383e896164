#include "cli/terminal/progress.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/strings.h"

namespace igt {

Progress::Progress(bool quiet)
    : wanted_(!quiet && isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb"),
      start_ns_(now_ns()) {}

// The cursor goes back to the line's start, so that the program's next line takes its place.
void Progress::show(const std::string& text) {
  if (!wanted_ || text == shown_ || now_ns() - start_ns_ < 2 * kSecond) return;
  shown_ = text;
  write_all(STDERR_FILENO, "\r==igt== " + text + "\x1b[K\r");
}

void Progress::clear() {
  if (!std::exchange(shown_, {}).empty()) write_all(STDERR_FILENO, "\x1b[K");
}

}  // namespace igt
