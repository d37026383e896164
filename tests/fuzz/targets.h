// What is fuzzed. Each target takes any bytes, and aborts where igt breaks a promise.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace igt::fuzz {

struct Target {
  // True where the input led to a report with events or kernels in it.
  bool (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();
};

// A file, read as it is and again with its checksums made good.
extern const Target kFile;

// A recipe for rows, which are then encoded, so that zstd does not stop changed values.
extern const Target kRows;

// The messages of two processes, recorded to a file that must read back undamaged.
extern const Target kMessages;

// Another tool's trace, or one that igt exported.
extern const Target kForeign;

// A recipe for a database of nvprof or nsys, so that SQLite does not stop changed values.
extern const Target kDatabase;

// A kernel binary of any kind.
extern const Target kBinary;

// The text that igt kern reads: a file of launches, Triton's JSON and nvdisasm's listing.
extern const Target kLaunches;

// PTX, or an image that holds some, whose kernels are given bounds checks.
extern const Target kPtx;

}  // namespace igt::fuzz
