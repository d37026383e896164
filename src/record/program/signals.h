#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>

#include "base/file.h"

namespace igt {

// Lets igt outlive the signals that end the program, and passes on those that missed it.
// Make it before any thread.
class Signals {
 public:
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  // Readable when a signal is waiting, a child's exit among them.
  int descriptor() const { return incoming_.get(); }

  // `program` is 0 once it has ended.
  void relay_to(pid_t program);

  // Someone asked for the run to end.
  bool interrupted() const { return interrupted_; }

  // For a program that ended with `status`. Where Ctrl-C ended it, igt ends the same way: a shell
  // takes any other ending to mean that the key was handled, and goes on with its loop.
  void follow_ctrl_c(int status) const;

  void block_in_children(int signal) { sigaddset(&original_mask_, signal); }

  // Between fork and exec: the program starts with the mask and dispositions that igt was given.
  void restore_in_child() const;

 private:
  void start_witness();
  bool reached_the_group(int signal);

  sigset_t original_mask_{};
  struct sigaction original_child_action_{};
  Fd incoming_;
  Fd to_witness_;
  Fd from_witness_;
  pid_t witness_ = 0;
  int last_group_signal_ = 0;
  int64_t last_group_signal_ns_ = 0;
  bool interrupted_ = false;
  bool ctrl_c_ = false;
};

}  // namespace igt
