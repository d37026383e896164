#include "tools/common/console.h"
#include "tools/prof/preflight.h"
#include "tools/prof/session.h"

int main(int count, char** words) {
  igt::reserve_standard_streams();
  try {
    auto options = igt::parse_prof_options({words + 1, words + count});
    if (!options) return 0;
    igt::check_cuda_support(*options);
    igt::check_opencl_support(*options);
    return igt::Session(*options).run();
  } catch (const igt::LaunchError& error) {
    igt::print_error(error);
    return error.status();
  } catch (const std::exception& error) {
    igt::print_error(error);
    return igt::kIgtFailed;
  }
}
