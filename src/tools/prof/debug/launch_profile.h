#pragma once

#include "format/debug_messages.h"
#include "record/recorder.h"
#include "tools/prof/debug/transcript.h"

namespace igt::debug {

// Picks one launch out of the recording: the last that a thread makes before it stops again.
class LaunchProfile {
 public:
  // The recording has been flushed, and the thread has yet to launch.
  LaunchProfile(const Catalog& catalog, pid_t pid, const StoppedCall& call)
      : catalog_(catalog), pid_(pid), thread_(call.thread), kernel_(call.kernel) {}

  void add(const Rows& rows);

  // Only once the launch has returned.
  bool has_kernel() const { return kernel() != nullptr; }

  Answer page() const;
  Answer absent(const std::string& why) const;

 private:
  bool is_own(uint32_t process) const;
  const Work* kernel() const;
  std::string why_no_counters(const Work& work) const;

  const Catalog& catalog_;
  const pid_t pid_;
  const uint32_t thread_;
  const std::string kernel_;
  std::optional<uint32_t> correlation_;
  std::vector<Work> kernels_;  // which may come before their calls
  std::vector<Reading> readings_;
};

}  // namespace igt::debug
