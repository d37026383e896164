// An image pipeline: colour to grey, the same Gaussian blur done naively and well, then half size.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

constexpr int kRadius = 4;
constexpr int kTaps = 2 * kRadius + 1;
constexpr int kTile = 16;

using Weights = std::array<float, kTaps>;

// Bytes on the device.
using Buffer = void*;

enum class Stage { kToGray, kBlurNaive, kBlurRows, kBlurColumns, kDownsample };

// Kernels that are wrong in how their threads work together.
enum class Mistake { kRace, kBadBarrier };

struct Launch {
  Stage stage;
  Buffer input, output;
  int width, height;  // of the input
  int tile = kTile;   // threads along each side of a block

  // Blocks along a side of that length.
  int blocks(int length) const {
    return ((stage == Stage::kDownsample ? length / 2 : length) + tile - 1) / tile;
  }
};

// What the pipeline needs from CUDA or OpenCL. Failures throw, except a launch that is refused.
class Device {
 public:
  virtual ~Device() = default;
  virtual std::string name() const = 0;
  virtual int usual_size() const { return 1024; }
  virtual Buffer allocate(size_t bytes) = 0;
  virtual void release(Buffer buffer) = 0;
  virtual void clear(Buffer buffer, size_t bytes) = 0;
  virtual void upload(Buffer to, size_t offset, const void* from, size_t bytes) = 0;
  virtual void download(void* to, Buffer from, size_t bytes) = 0;
  virtual bool launch(const Launch& launch) = 0;
  virtual void wait() = 0;

  // Each block reverses its pixels, in the first half of the image.
  virtual void mirror(Mistake /*mistake*/, Buffer /*image*/, int /*pixels*/) {
    throw std::runtime_error("this fault needs the CUDA back end");
  }
};

// Null where there is no such device.
std::unique_ptr<Device> open_cuda(const Weights& weights);
std::unique_ptr<Device> open_opencl(const Weights& weights, bool with_lines);

// Mistakes for igt mem to find, made on buffers of their own.
bool is_memory_fault(const std::string& name);
void make_memory_fault(const std::string& name, Device& device);

// The same pipeline on the host.
struct Reference {
  std::vector<float> blurred, half;
};
Weights gaussian_weights();
std::vector<uint8_t> make_test_image(int width, int height);
Reference compute_reference(const std::vector<uint8_t>& rgba, int width, int height);
