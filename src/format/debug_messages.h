// What a debugged process and 'igt debug' say to each other.
//
// Breakpoints are on a board in shared memory, so a call that matches none costs no system call.
// A thread that may have to stop asks for a line of its own, describes its call, and waits there
// for orders. It keeps the line no longer than that, and goes on when igt's end of it closes.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "base/packet.h"
#include "format/messages.h"
#include "format/requests.h"
#include "format/session_variables.h"

namespace igt::debug {

// Like kSessionVariable, for a listener that takes these two requests.
constexpr const char* kDebugVariable = "IGT_SESSION_DEBUG";
constexpr RequestKind kBoardRequest{100};
constexpr RequestKind kLineRequest{101};

struct Trigger {
  enum Kind : char { kName = 'n', kCall = 'c', kKernel = 'k', kError = 'e' };
  Kind kind = kName;    // a name is that of a function or of a kernel
  std::string pattern;  // a glob; for an error, on the function that failed

  bool before_call(const std::string& function) const;
  bool before_kernel(const std::string& name) const;  // a demangled one
  bool after_failure(const std::string& function) const;
};

struct Board {
  std::atomic<uint32_t> version;  // odd while igt writes
  std::atomic<uint32_t> stops_anywhere;
  std::array<char, 32'000> triggers;

  // False, and nothing is changed, where they do not fit.
  bool post(const std::vector<Trigger>& list);

  // Nothing where the board is no longer at that version, or is being written.
  std::optional<std::vector<Trigger>> read(uint32_t at_version) const;
};

enum class Order : char {
  kGo,
  kStep,     // stop before the thread's next call
  kFinish,   // stop after this call
  kProfile,  // the same, and measure its kernel
  kList      // answer with the live objects, and stay
};

struct CallArgument {
  std::string name, type;
  std::string value;  // empty where it is not known
  std::string absent_because = {};

  template <class Visit>
  void fields(Visit& visit) {
    visit(name, type, value, absent_because);
  }
};

struct StoppedCall {
  uint32_t thread = 0, stack = 0;
  std::string function;
  std::string kernel;  // where it launches one
  std::vector<CallArgument> arguments, kernel_arguments;
  std::string arguments_absent_because, kernel_arguments_absent_because;
  std::string no_profile_because;  // for a launch that cannot be timed
  bool returned = false, failed = false;
  std::string result, returned_value, build_log;

  template <class Visit>
  void fields(Visit& visit) {
    visit(thread, stack, function, kernel, arguments, kernel_arguments, arguments_absent_because,
          kernel_arguments_absent_because, no_profile_because, returned, failed, result,
          returned_value, build_log);
  }
};

struct ListedObject {
  ObjectKind kind = ObjectKind::kAllocation;
  uint64_t number = 0, handle = 0;
  uint64_t bytes = 0;  // 0 where it is not known
  uint32_t stack = 0;
  std::string what, call, detail;

  template <class Visit>
  void fields(Visit& visit) {
    visit(kind, number, handle, bytes, stack, what, call, detail);
  }
};

}  // namespace igt::debug
