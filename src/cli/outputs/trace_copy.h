#pragma once

#include "base/scratch.h"
#include "trace/trace.h"

namespace igt {

// The trace of a run that saves none, kept until its report is made.
class TraceCopy {
 public:
  // Unless it `is_needed`, it stays in memory and is given up when it grows large.
  explicit TraceCopy(bool is_needed);

  void push(const std::string& bytes);
  bool is_given_up() const { return !file_; }

  // Nothing where it was given up.
  std::optional<Trace> take();

 private:
  Fd file_;
  size_t room_;
};

}  // namespace igt
