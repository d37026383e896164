#include <csignal>

#include "base/file.h"
#include "cli/exit_status.h"
#include "cli/terminal/console.h"
#include "tools/kern/session.h"

int main(int count, char** words) {
  igt::reserve_standard_streams();
  // Files are mapped, and a build that runs beside igt may cut one.
  std::signal(SIGBUS, [](int) {
    constexpr std::string_view kText =
        "igt: error: a file was cut while it was being read\n  Run igt again once it is written.\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kText.data(), kText.size());
    _exit(igt::kBadInput);
  });
  try {
    auto options = igt::parse_kern_options({words + 1, words + count});
    return options ? igt::run_kern_session(std::move(*options)) : 0;
  } catch (const std::exception& error) {
    igt::print_error(error);
    return igt::kBadInput;
  }
}
