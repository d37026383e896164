#include "cli/exit_status.h"
#include "cli/options/program_options.h"
#include "cli/terminal/console.h"
#include "tools/power/session.h"

int main(int count, char** words) {
  igt::reserve_standard_streams();
  int failure = igt::kBadInput;
  try {
    const auto options = igt::parse_power_options({words + 1, words + count});
    if (!options) return 0;
    // A script starts its background jobs with this ignored, and then sends it to end them.
    if (options->command.empty()) std::signal(SIGINT, SIG_DFL);
    if (!options->remote.host.empty()) {
      if (!options->command.empty()) failure = igt::kIgtFailed;
      return igt::run_remotely("power", options->remote, options->command, options->output);
    }
    igt::PowerSession session(*options);
    if (!options->command.empty()) failure = igt::kIgtFailed;
    return session.run();
  } catch (const igt::LaunchError& error) {
    igt::print_error(error);
    return error.status();
  } catch (const std::exception& error) {
    igt::print_error(error);
    return failure;
  }
}
