#include "cli/options/program_options.h"

#include "cli/terminal/console.h"
#include "record/program/program.h"

namespace igt {

void add_target_option(CommandLine& line, std::vector<std::string>& command) {
  line.direct_option("--target", "PROGRAM", "The program, with its arguments after --",
                     [&](const std::string& name) {
                       if (!command.empty()) {
                         throw Error("igt runs one program",
                                     "Put several in a script, and run that.");
                       }
                       command = {name};
                     });
}

void add_following_options(CommandLine& line, bool& wait_for_all, OpenClHook& opencl_hook) {
  line.option(
      "--wait", "main|all", "End with the program (default), or with its last\ndescendant",
      [&](const std::string& text) { wait_for_all = parse_choice(text, {"main", "all"}) == 1; });
  line.option("--opencl-hook", "auto|layer|preload",
              "How to intercept OpenCL; use preload where the ICD\nloader has no layers",
              [&](const std::string& text) {
                opencl_hook =
                    static_cast<OpenClHook>(parse_choice(text, {"auto", "layer", "preload"}));
              });
}

void require_program(const std::vector<std::string>& command, const std::string& tool) {
  if (!command.empty() && !command[0].empty()) return;
  throw Error("no program to run",
              "Try 'igt " + tool + " gaussian_demo', or see 'igt " + tool + " --help'.");
}

int run_program_tool(const std::function<int()>& run) {
  reserve_standard_streams();
  try {
    return run();
  } catch (const LaunchError& error) {
    print_error(error);
    return error.status();
  } catch (const std::exception& error) {
    print_error(error);
    return kIgtFailed;
  }
}

}  // namespace igt
