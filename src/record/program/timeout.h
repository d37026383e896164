#pragma once

#include <cstdint>
#include <set>

#include "record/program/descendants.h"

namespace igt {

// Ends a program and all that it started: with SIGTERM at the deadline, and later with SIGKILL.
class Timeout {
 public:
  explicit Timeout(int64_t deadline_ns = INT64_MAX) : deadline_ns_(deadline_ns) {}

  void enforce(pid_t program, bool is_running, Descendants& descendants);

  bool has_struck() const { return has_struck_; }

  // It has struck, and those that are left may yet end. Another user's process never does.
  bool is_ending_them() const;

 private:
  int64_t deadline_ns_;
  bool has_struck_ = false;
  std::set<pid_t> told_;
};

}  // namespace igt
