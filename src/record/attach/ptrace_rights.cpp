#include "record/attach/ptrace_rights.h"

#include "base/file.h"

namespace igt {

std::string ptrace_advice() {
  const std::string scope = read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("0");
  if (scope[0] == '3') return "kernel.yama.ptrace_scope is 3, which forbids ptrace until a restart";
  if (scope[0] != '0' && geteuid() != 0) {
    return "kernel.yama.ptrace_scope is " + scope.substr(0, 1) +
           ". Use sudo, or allow it with 'sudo sysctl kernel.yama.ptrace_scope=0'";
  }
  return "The process has made itself private, or a sandbox forbids ptrace. Use sudo; in Docker, "
         "start the container with --cap-add SYS_PTRACE";
}

}  // namespace igt
