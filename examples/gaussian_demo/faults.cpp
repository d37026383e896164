#include <map>
#include <stdexcept>

#include "pipeline.h"

namespace {

constexpr int kSide = 256;
constexpr size_t kBytes = size_t{4} * kSide * kSide;
constexpr size_t kHalfRow = 2 * kSide;

// Like most programs, this one does not look at every error.
template <class Job>
bool fails(Job job) {
  try {
    job();
    return false;
  } catch (const std::runtime_error&) {
    return true;
  }
}

void convert(Device& device, Buffer color, Buffer gray) {
  device.launch({Stage::kToGray, color, gray, kSide, kSide});
  fails([&] { device.wait(); });
}

void overrun(Device& device, Buffer image) {
  Buffer too_short = device.allocate(kBytes - kHalfRow);
  convert(device, image, too_short);
  device.release(too_short);
}

void overread(Device& device, Buffer image) {
  Buffer too_short = device.allocate(kBytes - kHalfRow);
  convert(device, too_short, image);
  device.release(too_short);
}

void use_after_free(Device& device, Buffer image) {
  Buffer stale = device.allocate(kBytes);
  device.release(stale);
  convert(device, stale, image);
}

void double_free(Device& device, Buffer /*image*/) {
  Buffer twice = device.allocate(kBytes);
  device.release(twice);
  fails([&] { device.release(twice); });
}

void bad_copy(Device& device, Buffer image) {
  const std::vector<char> pixels(kBytes);
  fails([&] { device.upload(image, kHalfRow, pixels.data(), kBytes); });
}

void leak(Device& device, Buffer image) {
  Buffer forgotten = device.allocate(kBytes);
  convert(device, image, forgotten);
}

void race(Device& device, Buffer image) { device.mirror(Mistake::kRace, image, kSide * kSide); }

void bad_barrier(Device& device, Buffer image) {
  device.mirror(Mistake::kBadBarrier, image, kSide * kSide);
}

void uninitialized(Device& device, Buffer image) {
  Buffer partly_cleared = device.allocate(kBytes);
  device.clear(partly_cleared, kBytes - kHalfRow);
  convert(device, partly_cleared, image);
  device.release(partly_cleared);
}

using Fault = void (*)(Device&, Buffer image);

Fault fault_called(const std::string& name) {
  const std::map<std::string, Fault> faults{{"overrun", overrun},
                                            {"overread", overread},
                                            {"use-after-free", use_after_free},
                                            {"double-free", double_free},
                                            {"bad-copy", bad_copy},
                                            {"leak", leak},
                                            {"race", race},
                                            {"bad-barrier", bad_barrier},
                                            {"uninitialized", uninitialized}};
  const auto found = faults.find(name);
  return found != faults.end() ? found->second : nullptr;
}

}  // namespace

bool is_memory_fault(const std::string& name) { return fault_called(name) != nullptr; }

void make_memory_fault(const std::string& name, Device& device) {
  Buffer image = device.allocate(kBytes);
  device.clear(image, kBytes);
  fault_called(name)(device, image);
  device.release(image);
}
