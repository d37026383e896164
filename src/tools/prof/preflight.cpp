#include "tools/prof/preflight.h"

#include "base/process.h"
#include "base/strings.h"
#include "build_info.h"
#include "cli/terminal/console.h"
#include "gpu/drivers/cupti_search.h"
#include "gpu/drivers/opencl_loader.h"

namespace igt {
namespace {

// Empty where there is no problem.
std::string cuda_problem(const std::string& chosen) {
  const auto driver = cuda_driver_version();
  if (!driver && chosen.empty()) return {};
  if (!kHasCudaCollector) return "This igt was built without CUDA's headers; see 'igt doctor'.";
  const int version = driver.value_or(kNewestCuda * 1000);
  const CuptiSearch search = find_cupti(version, chosen);
  if (search.library || !search.needs_driver.empty()) return {};
  return chosen.empty() ? cupti_advice(version) : "Tried " + join(search.tried, "; ");
}

}  // namespace

void check_cuda_support(ProfOptions& options) {
  if (!options.cupti.empty()) {
    const std::string absolute = real_path(options.cupti);
    if (absolute.empty()) throw errno_error("--cupti: cannot use '" + options.cupti + "'");
    options.cupti = absolute;
  }
  const std::string problem =
      run_isolated([&] { return cuda_problem(options.cupti); }, 5 * kSecond).value_or("");
  if (problem.empty()) return;
  if (!options.cupti.empty()) {
    throw Error("--cupti: '" + options.cupti + "' is not a CUPTI that igt can use here", problem);
  }
  if (!options.output.quiet) print_notice("CUDA programs may not be traced here. " + problem);
}

void check_opencl_support(const ProfOptions& options) {
  if (options.opencl_hook != OpenClHook::kLayer) return;
  const auto loader = find_opencl_loader();
  if (!loader || loader->has_layers) return;
  print_notice("OpenCL programs may not be traced: " + loader->path +
               " has no layers. Leave out --opencl-hook, and igt preloads instead.");
}

}  // namespace igt
