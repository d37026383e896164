#include "analysis/diagnosis.h"
#include "base/strings.h"
#include "build_info.h"
#include "cli/installation.h"
#include "cli/outputs/outputs.h"
#include "gpu/drivers/sanitizer_search.h"
#include "record/program/injection.h"
#include "tools/igt/commands.h"

namespace igt {
namespace {

constexpr const char* kDoctorFooter = R"(Examples:
  igt doctor
  igt doctor --format=json

Cost: it starts each driver once, and runs nothing on a device.

Exit status: 0 igt can trace the devices here; 1 a check failed; 2 bad usage.)";

Installed examine_installation() {
  Installed installed{kVersion, kHasCudaCollector, "", kHasCudaChecker, kHasExactCheck};
  installed.sanitizer = find_sanitizer(environment_value("IGT_SANITIZER")).value_or("");
  const auto has_tool = [&](const char* tool, std::initializer_list<const char*> libraries) {
    if (!path_exists(bin_folder() + "/igt-" + tool)) return false;
    for (const char* name : libraries) {
      const std::string path = library_folder() + "/" + name;
      if (!path_exists(path)) installed.missing_library = path;
    }
    return true;
  };
  installed.has_prof = has_tool("prof", {kCollectorName, kShimName, kOpenClPreloadName});
  installed.has_mem = has_tool("mem", {kCheckerName, kOpenClPreloadName});
  return installed;
}

}  // namespace

int run_doctor(const std::vector<std::string>& words) {
  OutputOptions output;
  std::string cupti = environment_value("IGT_CUPTI");
  CommandLine line(
      {"doctor", "", "Say what works on this machine, and how to fix the rest.", kDoctorFooter});
  add_output_options(line, output);
  line.direct_option("--cupti", "PATH", "The libcupti.so to check, or its folder",
                     [&](const std::string& path) { cupti = path; });
  const auto operands = line.parse(words, CommandLine::Operands::kAnywhere);
  if (!operands) return 0;
  if (!operands->empty())
    throw Error("doctor takes no operand, such as '" + operands->front() + "'");

  Outputs outputs(output, Outputs::Mode::kAlone, getpid(), {});
  const Machine machine = examine_machine(cupti);
  const Installed installed = examine_installation();
  const auto checks = diagnose(machine, installed);
  if (!outputs.write(make_doctor_report(machine, installed, checks))) return kBadInput;
  return all_passed(checks) ? 0 : kCheckFailed;
}

}  // namespace igt
