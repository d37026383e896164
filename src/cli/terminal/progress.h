#pragma once

#include <cstdint>
#include <string>

namespace igt {

// A line on a terminal that says how far a long job has got.
class Progress {
 public:
  explicit Progress(bool quiet);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  // It shows nothing in the first seconds, and writes only where the text has changed.
  void show(const std::string& text);
  void clear();

 private:
  const bool wanted_;
  const int64_t start_ns_;
  std::string shown_;
};

}  // namespace igt
