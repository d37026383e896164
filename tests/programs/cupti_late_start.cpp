// Tracing starts in the middle of a launch, as another thread can make it, and CUPTI has no record
// of that kernel. With an argument, it has none of a later one either.
#include "stand_in_cupti.h"

namespace {

void launch(const std::function<void()>& meanwhile) {
  const cuLaunchKernel_params parameters{nullptr, 1, 1, 1, 32, 1, 1, 0, {}, {}, {}};
  stand_in_call("cuLaunchKernel", &parameters, [&] { return meanwhile(), 0; }, "plain");
}

}  // namespace

int main(int count, char** /*words*/) {
  stand_in_start();
  launch([] { stand_in_call("cuProfilerStart", nullptr, [] { return 0; }); });
  launch([] { stand_in_run_kernel("plain"); });
  if (count > 1) launch([] {});
}
