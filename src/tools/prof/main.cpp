#include "tools/prof/metric_names.h"
#include "tools/prof/preflight.h"
#include "tools/prof/session.h"

int main(int count, char** words) {
  return igt::run_program_tool([&] {
    auto options = igt::parse_prof_options({words + 1, words + count});
    if (!options) return 0;
    igt::check_cuda_support(*options);
    if (options->counters.list) return igt::list_metrics(*options) ? 0 : igt::kIgtFailed;
    igt::check_opencl_support(*options);
    igt::check_raw_metrics(*options);
    return igt::Session(*options).run();
  });
}
