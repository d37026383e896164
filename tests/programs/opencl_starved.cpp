// A loop whose device waits for the host: opencl_starved ROUNDS. Each round sleeps for 20 ms,
// computes for 10 ms, and launches three kernels, one through what looks like PyTorch's operators.
#include <unistd.h>

#include <chrono>
#include <string>

#include "opencl_setup.h"

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)
namespace at::_ops {

struct add__Tensor {
  __attribute__((noinline)) static void call(const Setup& setup) {
    launch(setup.queue, setup.beta);
  }
};

}  // namespace at::_ops
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)

namespace {

const char* volatile schema = "add_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)";

__attribute__((noinline)) void load_batch() {
  usleep(20'000);  // waits
}

__attribute__((noinline)) void prepare_batch() {
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + std::chrono::milliseconds(10); Clock::now() < end;) {
    for (volatile int i = 0; i < 10'000; ++i) {
    }
  }
}

__attribute__((noinline)) void train(const Setup& setup) {
  launch_many(setup.queue, setup.alpha, 2);
  at::_ops::add__Tensor::call(setup);
  CHECK(clFinish(setup.queue));
}

}  // namespace

int main(int count, char** words) {
  const Setup setup;
  for (long round = count > 1 ? std::strtol(words[1], nullptr, 10) : 1;
       round > 0 && schema != nullptr; --round) {
    load_batch();
    prepare_batch();
    train(setup);
  }
  std::printf("%d\n", setup.counted());
}
