#include "cli/options/program_options.h"
#include "tools/mem/session.h"

int main(int count, char** words) {
  return igt::run_program_tool([&] {
    const auto options = igt::parse_mem_options({words + 1, words + count});
    if (!options) return 0;
    return options->remote.host.empty()
               ? igt::run_mem_session(*options)
               : igt::run_remotely("mem", options->remote, options->command, options->output);
  });
}
