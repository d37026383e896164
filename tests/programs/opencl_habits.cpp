// opencl_habits HABIT slow|fixed does the same work with a habit that igt advises on, or without
// it. The range "work" holds all that differs between the two.
#include <igt/igt.h>

#include <ctime>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "opencl_setup.h"

namespace {

constexpr size_t kMegabyte = 1 << 20, kItems = 1024;

constexpr const char* kChurn = R"(
  kernel void churn(global uint* data, uint turns) {
    for (size_t i = get_global_id(0); i < 1024; i += get_global_size(0)) {
      uint value = data[i];
      for (uint turn = 0; turn < turns; ++turn) value = value * value + turn;
      data[i] = value;
    }
  })";

class Habits {
 public:
  explicit Habits(bool slow) : slow_(slow) { build(); }

  void alloc_in_loop() {
    const auto allocate = [&] {
      return create(clCreateBuffer, setup_.context, CL_MEM_COPY_HOST_PTR, host_.size(),
                    host_.data());
    };
    cl_mem table = allocate();
    repeat(30, [&] {
      if (slow_) {
        CHECK(clReleaseMemObject(table));
        table = allocate();
      }
      churn(100);
    });
  }

  void tiny_copies() {
    cl_mem table = setup_.allocate(kMegabyte);
    const size_t piece = slow_ ? 1024 : kMegabyte;
    repeat(4, [&] {
      for (size_t at = 0; at < kMegabyte; at += piece) {
        CHECK(clEnqueueWriteBuffer(setup_.queue, table, CL_TRUE, at, piece, &host_[at], 0, nullptr,
                                   nullptr));
      }
      churn(100);
    });
  }

  // In these two the host has work of its own, which could run beside the device's.
  void needless_sync() {
    repeat(100, [&] {
      churn(200, 1);
      CHECK(slow_ ? clFinish(setup_.queue) : clFlush(setup_.queue));
      think(400'000);
    });
  }

  // Its kernel outlasts a time slice. On a busy CPU, PoCL runs a shorter one to its end inside the
  // launch, and the read then waits for nothing.
  void read_back() {
    repeat(16, [&] {
      churn(15'000, 1);
      slow_ ? void(setup_.counted()) : CHECK(clFlush(setup_.queue));
      think(15'000'000);
    });
  }

  void launch_bound() {
    repeat(slow_ ? 10'000 : 10, [&] { churn(slow_ ? 0 : 1, 1); });
  }

  void no_overlap() {
    cl_mem table = setup_.allocate(host_.size());
    cl_command_queue copying = slow_ ? setup_.queue : setup_.make_queue(0);
    const auto copy = [&](cl_event* done) {
      CHECK(clEnqueueWriteBuffer(copying, table, CL_FALSE, 0, host_.size(), host_.data(), 0,
                                 nullptr, done));
      CHECK(clFlush(copying));
    };
    copy(nullptr);
    CHECK(clFinish(copying));
    repeat(30, [&] {
      cl_event copied = nullptr;
      copy(&copied);
      churn(2000, 1, copied);
    });
  }

  void small_grid() {
    repeat(10, [&] { churn(10'000, slow_ ? 1 : kItems); });
  }

  void compile_in_loop() {
    repeat(8, [&] {
      if (slow_) build();
      churn(100);
    });
  }

 private:
  void build() {
    setup_.program = setup_.program_of(kChurn);
    CHECK(clBuildProgram(setup_.program, 1, &setup_.device, "", nullptr, nullptr));
    kernel_ = setup_.kernel("churn");
  }

  void churn(cl_uint turns, size_t groups = kItems, cl_event after = nullptr) const {
    const size_t one = 1;
    CHECK(clSetKernelArg(kernel_, 1, sizeof turns, &turns));
    CHECK(clEnqueueNDRangeKernel(setup_.queue, kernel_, 1, nullptr, &groups, &one,
                                 after != nullptr ? 1 : 0, after != nullptr ? &after : nullptr,
                                 nullptr));
  }

  static void think(long ns) {
    const timespec time{0, ns};
    nanosleep(&time, nullptr);
  }

  void repeat(int rounds, const std::function<void()>& round) const {
    churn(1);  // so that compiling for the shape is no part of it
    CHECK(clFinish(setup_.queue));
    igt_prof_begin("work");
    for (int i = 0; i < rounds; ++i) round();
    CHECK(clFinish(setup_.queue));
    igt_prof_end();
  }

  const bool slow_;
  Setup setup_;
  cl_kernel kernel_ = nullptr;
  std::vector<char> host_ = std::vector<char>(32 * kMegabyte, 1);
};

}  // namespace

int main(int count, char** words) {
  const std::map<std::string, void (Habits::*)()> habits{
      {"alloc-in-loop", &Habits::alloc_in_loop}, {"tiny-copies", &Habits::tiny_copies},
      {"needless-sync", &Habits::needless_sync}, {"needless-sync/read-back", &Habits::read_back},
      {"launch-bound", &Habits::launch_bound},   {"no-overlap", &Habits::no_overlap},
      {"small-grid", &Habits::small_grid},       {"compile-in-loop", &Habits::compile_in_loop}};
  if (count != 3 || habits.count(words[1]) == 0) {
    for (const auto& [name, run] : habits) std::puts(name.c_str());
    return count == 1 ? 0 : 2;
  }
  Habits program(std::string(words[2]) == "slow");
  (program.*habits.at(words[1]))();
}
