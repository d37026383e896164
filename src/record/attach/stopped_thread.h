#pragma once

#include <sys/user.h>

#include "stacks/unwinder.h"

namespace igt {

// A thread of another process, held with ptrace until this is destroyed, or igt ends. The other
// threads run on, and a system call that the stop broke off is made again.
class StoppedThread {
 public:
  // Null where it cannot be stopped, with errno set.
  static std::unique_ptr<StoppedThread> stop(pid_t pid, pid_t thread);

  StoppedThread(pid_t thread, const user_regs_struct& all) : thread_(thread), all_(all) {}
  StoppedThread(const StoppedThread&) = delete;
  StoppedThread& operator=(const StoppedThread&) = delete;
  ~StoppedThread();

  pid_t id() const { return thread_; }
  Registers registers() const;
  const user_regs_struct& all_registers() const { return all_; }
  bool set_registers(const user_regs_struct& all) const;

  // It stopped for a signal or for job control, and not just for igt.
  bool is_disturbed() const { return is_disturbed_; }

 private:
  const pid_t thread_;
  user_regs_struct all_;
  int signal_ = 0;
  bool is_disturbed_ = false;
};

}  // namespace igt
