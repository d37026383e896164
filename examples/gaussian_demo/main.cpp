#include <igt/igt.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "pipeline.h"

namespace {

constexpr const char* kUsage = R"(Usage: gaussian_demo [options]
Converts an image to grey, blurs it twice, halves it, and checks the result.

  --backend cuda|opencl  default: CUDA where there is a GPU, else OpenCL
  --size N               side of the image, 2 to 8192 (default: 4096 on CUDA, else 1024)
  --iterations N         default 10
  --slow HABIT           alloc-in-loop, tiny-copies or needless-sync; may be repeated
  --fault MISTAKE        make one, and ignore its error; may be repeated
      for igt prof:      bad-launch
      for igt mem:       overrun, overread, use-after-free, double-free, bad-copy or leak
      for its --check all: race, uninitialized or bad-barrier
)";

struct Options {
  std::string backend;
  int size = 0;  // the device's choice
  int iterations = 10;
  bool alloc_in_loop = false, tiny_copies = false, needless_sync = false;
  bool bad_launch = false;
  std::vector<std::string> memory_faults;
};

bool set_number(const std::string& text, int lowest, int highest, int& value) {
  char* end = nullptr;
  const long number = std::strtol(text.c_str(), &end, 10);
  value = static_cast<int>(number);
  return *end == '\0' && number >= lowest && number <= highest;
}

bool set_option(Options& options, const std::string& name, const std::string& value) {
  if (name == "--size") return set_number(value, 2, 8192, options.size);
  if (name == "--iterations") return set_number(value, 1, 100'000'000, options.iterations);
  if (name == "--backend") options.backend = value;
  if (name == "--backend") return value == "cuda" || value == "opencl";
  if (name == "--fault" && is_memory_fault(value)) {
    options.memory_faults.push_back(value);
    return true;
  }
  bool* const chosen = name == "--slow" && value == "alloc-in-loop"   ? &options.alloc_in_loop
                       : name == "--slow" && value == "tiny-copies"   ? &options.tiny_copies
                       : name == "--slow" && value == "needless-sync" ? &options.needless_sync
                       : name == "--fault" && value == "bad-launch"   ? &options.bad_launch
                                                                      : nullptr;
  if (chosen != nullptr) *chosen = true;
  return chosen != nullptr;
}

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t equals = words[i].find('=');
    const std::string name = words[i].substr(0, equals);
    const std::string value = equals != std::string::npos ? words[i].substr(equals + 1)
                              : ++i < words.size()        ? words[i]
                                                          : "";
    if (!set_option(options, name, value)) {
      throw std::invalid_argument(std::string(name).append(" ").append(value));
    }
  }
  return options;
}

std::unique_ptr<Device> open_device(const Options& options) {
  const std::string& backend = options.backend;
  std::unique_ptr<Device> device;
#ifdef WITH_CUDA
  if (backend != "opencl") device = open_cuda(gaussian_weights());
#endif
#ifdef WITH_OPENCL
  if (backend != "cuda" && !device)
    device = open_opencl(gaussian_weights(), !options.memory_faults.empty());
#endif
  if (!device) throw std::runtime_error("no device to run on; 'igt doctor' says why");
  return device;
}

// A range in igt's report.
struct Phase {
  explicit Phase(const char* name) { igt_prof_begin(name); }
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
  ~Phase() { igt_prof_end(); }
};

float largest_difference(const std::vector<float>& a, const std::vector<float>& b) {
  float largest = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const float difference = std::fabs(a[i] - b[i]);
    if (std::isnan(difference)) return INFINITY;
    largest = std::fmax(largest, difference);
  }
  return largest;
}

class Pipeline {
 public:
  Pipeline(Device& device, const Options& options) : device_(device), options_(options) {
    for (Buffer* buffer : {&color_, &gray_, &naive_, &rows_, &tiled_})
      *buffer = device.allocate(bytes_);
    half_ = device.allocate(bytes_ / 4);
    for (Buffer output : {naive_, tiled_}) device.clear(output, bytes_);
  }

  void upload(const std::vector<uint8_t>& rgba) {
    const Phase phase("upload");
    const size_t piece = options_.tiny_copies ? bytes_ / options_.size : bytes_;
    for (size_t at = 0; at < bytes_; at += piece) device_.upload(color_, at, &rgba[at], piece);
  }

  void iterate() {
    const Phase iteration("iteration");
    if (options_.alloc_in_loop) {
      device_.release(rows_);
      rows_ = device_.allocate(bytes_);
    }
    run_phase("convert", {{Stage::kToGray, color_, gray_}});
    run_phase("blur naive", {{Stage::kBlurNaive, gray_, naive_}});
    run_phase("blur tiled",
              {{Stage::kBlurRows, gray_, rows_}, {Stage::kBlurColumns, rows_, tiled_}});
    run_phase("downsample", {{Stage::kDownsample, tiled_, half_}});
    if (options_.bad_launch) {
      device_.launch({Stage::kBlurNaive, gray_, naive_, options_.size, options_.size, 128});
    }
    device_.wait();
  }

  float largest_error(const Reference& reference) {
    const Phase phase("check");
    const auto error_of = [&](Buffer buffer, const std::vector<float>& expected) {
      std::vector<float> result(expected.size());
      device_.download(result.data(), buffer, result.size() * sizeof(float));
      return largest_difference(result, expected);
    };
    return std::fmax(
        error_of(half_, reference.half),
        std::fmax(error_of(naive_, reference.blurred), error_of(tiled_, reference.blurred)));
  }

  void release() {
    for (Buffer buffer : {color_, gray_, naive_, rows_, tiled_, half_}) device_.release(buffer);
  }

 private:
  struct Step {
    Stage stage;
    Buffer input, output;
  };

  void run_phase(const char* name, std::initializer_list<Step> steps) {
    const Phase phase(name);
    for (const Step& step : steps) {
      if (!device_.launch({step.stage, step.input, step.output, options_.size, options_.size})) {
        throw std::runtime_error(std::string("the device refused a launch in ") + name);
      }
      if (options_.needless_sync) device_.wait();
    }
  }

  Device& device_;
  const Options& options_;
  const size_t bytes_ = size_t{4} * options_.size * options_.size;  // of colours or of floats
  Buffer color_{}, gray_{}, naive_{}, rows_{}, tiled_{}, half_{};
};

int run(Options options) {
  const auto device = open_device(options);
  if (options.size == 0) options.size = device->usual_size();
  const auto image = make_test_image(options.size, options.size);
  const Reference reference = compute_reference(image, options.size, options.size);
  Pipeline pipeline(*device, options);
  pipeline.upload(image);
  for (int i = 0; i < options.iterations; ++i) pipeline.iterate();
  const float error = pipeline.largest_error(reference);
  pipeline.release();
  for (const std::string& fault : options.memory_faults) make_memory_fault(fault, *device);

  const bool correct = error < 1e-4F;
  std::printf("gaussian_demo: %dx%d, %d iterations on %s: %s\n", options.size, options.size,
              options.iterations, device->name().c_str(), correct ? "result OK" : "WRONG RESULT");
  return correct ? 0 : 1;
}

}  // namespace

int main(int count, char** words) {
  try {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (count == 2 && (arguments[0] == "--help" || arguments[0] == "-h")) {
      std::fputs(kUsage, stdout);
      return 0;
    }
    return run(parse_options(arguments));
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "gaussian_demo: bad option '%s'\n%s", error.what(), kUsage);
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gaussian_demo: %s\n", error.what());
    return 1;
  }
}
