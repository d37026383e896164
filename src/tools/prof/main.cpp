#include "cli/exit_status.h"
#include "cli/options/program_options.h"
#include "tools/prof/commands.h"
#include "tools/prof/launching.h"
#include "tools/prof/metric_names.h"
#include "tools/prof/preflight.h"

namespace igt {
namespace {

int run_prof(const std::vector<std::string>& words) {
  auto options = parse_prof_options(words);
  if (!options) return 0;
  if (!options->remote.host.empty()) {
    return run_remotely("prof", options->remote, options->command, options->output,
                        !options->no_save && !options->counters.list);
  }
  if (!options->counters.list) return launch_and_record(*options);
  check_cuda_support(*options);
  return list_metrics(*options) ? 0 : kIgtFailed;
}

int dispatch(const std::string& name, const std::vector<std::string>& words) {
  const auto runs_no_program = [&](auto run) {
    const int status = run_program_tool([&] { return run(words); });
    return status == kIgtFailed ? kBadInput : status;
  };
  if (name == "igt-attach") return runs_no_program(run_attach);
  if (name == "igt-ctl") return runs_no_program(run_ctl);
  if (name == "igt-nvprof") return run_program_tool([&] { return run_nvprof(words); });
  if (name == "igt-debug") return run_program_tool([&] { return run_debug(words); });
  return run_program_tool([&] { return run_prof(words); });
}

}  // namespace
}  // namespace igt

int main(int count, char** words) {
  return igt::dispatch(igt::file_name(words[0]), {words + 1, words + count});
}
