#include "record/attach/borrowing.h"

#include "base/error.h"

#if defined(__x86_64__)
#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <sstream>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"
#include "record/attach/ptrace_rights.h"
#include "record/attach/stopped_thread.h"

namespace igt {
namespace {

constexpr int64_t kSearchNs = 5 * kSecond, kLongestCallNs = 30 * kSecond;
constexpr uint64_t kRedZoneBytes = 128, kStackNeeded = 96 << 10;
constexpr int kUnsafe = 9;

struct SystemCall {
  int64_t number = -1;
  std::array<uint64_t, 4> arguments{};
};

// Lower is better. A wait that is broken off starts over, so one with a timeout comes late.
int rank_of(const SystemCall& call) {
  const auto& arguments = call.arguments;
  switch (call.number) {
    // One that has part of its data would return that, and not start over.
    case SYS_recvfrom: return (arguments[3] & MSG_WAITALL) != 0 ? kUnsafe : 2;
    case SYS_recvmsg: return (arguments[2] & MSG_WAITALL) != 0 ? kUnsafe : 2;
    case SYS_read: return 2;
    case SYS_accept:
    case SYS_accept4:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_pause:
    case SYS_select:
    case SYS_pselect6:
    case SYS_ppoll: return 0;
    case SYS_poll: return static_cast<int>(arguments[2]) <= 1000 ? 0 : 2;
    case SYS_epoll_wait:
    case SYS_epoll_pwait: return static_cast<int>(arguments[3]) <= 1000 ? 0 : 2;
    case SYS_clock_nanosleep: return (arguments[1] & TIMER_ABSTIME) != 0 ? 0 : 2;
    case SYS_nanosleep: return 2;
    case SYS_futex: {
      // A condition or a semaphore, and not a lock: its waiter may hold the allocator's.
      const uint64_t operation = arguments[1] & FUTEX_CMD_MASK;
      const bool is_lock = operation == FUTEX_WAIT && static_cast<int>(arguments[2]) != 0;
      return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) && !is_lock ? 1 : kUnsafe;
    }
    default: return kUnsafe;
  }
}

std::vector<pid_t> sleepers_best_first(pid_t pid, int worst_rank) {
  std::multimap<int, pid_t> ranked;
  for (const pid_t thread : threads_of(pid)) {
    std::istringstream text(
        read_file(fmt::format("/proc/{}/task/{}/syscall", pid, thread)).value_or(""));
    SystemCall call;
    text >> call.number >> std::hex;
    for (uint64_t& argument : call.arguments) text >> argument;
    if (text && rank_of(call) <= worst_rank) ranked.emplace(rank_of(call), thread);
  }
  std::vector<pid_t> threads;
  for (const auto& [rank, thread] : ranked) threads.push_back(thread);
  return threads;
}

bool is_in_library(const AddressSpace& space, uint64_t address,
                   std::initializer_list<const char*> names) {
  const std::string file = file_name(*space.code_at(address)->path);
  return std::any_of(names.begin(), names.end(),
                     [&](const char* name) { return starts_with(file, name); });
}

bool is_out_of_harms_way(const AddressSpace& space, const Walked& walked) {
  return !walked.has_signal_frame && walked.addresses.size() > 1 &&
         std::none_of(walked.addresses.begin(), walked.addresses.end(), [&](uint64_t address) {
           return is_in_library(space, address,
                                {"ld-", "libjemalloc", "libtcmalloc", "libmimalloc", "libasan"});
         });
}

bool has_stack_to_spare(pid_t pid, uint64_t pointer) {
  for (const Mapping& each : mappings_of(pid)) {
    if (pointer >= each.begin && pointer < each.end)
      return each.path == "[stack]" || pointer - each.begin >= kStackNeeded;
  }
  return false;
}

bool can_borrow(pid_t pid, const AddressSpace& space, const StoppedThread& thread) {
  const user_regs_struct& all = thread.all_registers();
  const auto result = -static_cast<int64_t>(all.rax);
  const bool starts_over = result >= 512 && result <= 516;  // the kernel's ERESTART codes
  if (thread.is_disturbed() || !starts_over ||
      rank_of({static_cast<int64_t>(all.orig_rax), {all.rdi, all.rsi, all.rdx, all.r10}}) ==
          kUnsafe)
    return false;
  const Walked walked = walk_stack(space, thread.registers());
  return is_out_of_harms_way(space, walked) &&
         is_in_library(space, walked.addresses[0], {"libc.so", "libc-", "libpthread"}) &&
         has_stack_to_spare(pid, all.rsp);
}

// The C library's code with which a signal handler ends.
uint64_t find_signal_return(const AddressSpace& space) {
  constexpr std::string_view kCode("\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9);
  for (const AddressSpace::Code& code : space.code()) {
    if (!is_in_library(space, code.begin, {"libc.so", "libc-"})) continue;
    std::string bytes(code.end - code.begin, '\0');
    space.memory().read(code.begin, bytes.data(), bytes.size());
    if (const size_t at = bytes.find(kCode); at != std::string::npos) return code.begin + at;
  }
  throw Error("it does not use glibc", kUseProf);
}

// As rt_sigreturn expects it, after the return address.
struct SignalFrame {
  uint64_t unused, return_address;
  ucontext_t context;
  alignas(64) user_fpregs_struct vectors;
};

bool make_call(const ProcessMemory& memory, const StoppedThread& thread, uint64_t function,
               uint64_t return_address, std::string_view data, uint64_t number) {
  user_regs_struct all = thread.all_registers();
  const uint64_t data_at = (all.rsp - kRedZoneBytes - data.size()) / 64 * 64;
  const uint64_t frame_at = data_at - sizeof(SignalFrame);
  SignalFrame frame{};
  frame.return_address = return_address;
  ucontext_t& context = frame.context;
  uint64_t blocked = UINT64_MAX;
  if (ptrace(PTRACE_GETFPREGS, thread.id(), nullptr, &frame.vectors) != 0 ||
      ptrace(PTRACE_GETSIGMASK, thread.id(), sizeof blocked, &context.uc_sigmask) != 0) {
    return false;
  }
  std::fill(std::begin(frame.vectors.padding), std::end(frame.vectors.padding), 0);
  context.uc_stack.ss_flags = 0xff;  // no valid value, so the alternate stack stays as it is
  const uint64_t vectors_at = frame_at + offsetof(SignalFrame, vectors);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  context.uc_mcontext.fpregs = reinterpret_cast<fpregset_t>(vectors_at);
  // In the order of gregs. The call's number and its 2-byte instruction come up again.
  const std::array<uint64_t, 19> saved{all.r8,
                                       all.r9,
                                       all.r10,
                                       all.r11,
                                       all.r12,
                                       all.r13,
                                       all.r14,
                                       all.r15,
                                       all.rdi,
                                       all.rsi,
                                       all.rbp,
                                       all.rbx,
                                       all.rdx,
                                       all.orig_rax,
                                       all.rcx,
                                       all.rsp,
                                       all.rip - 2,
                                       all.eflags,
                                       all.cs | all.ss << 48};
  std::copy(saved.begin(), saved.end(), std::begin(context.uc_mcontext.gregs));
  if (!memory.write(data_at, data.data(), data.size()) ||
      !memory.write(frame_at, &frame, sizeof frame)) {
    return false;
  }
  all.rip = function;
  all.rdi = data_at;
  all.rsi = number;
  all.rsp = frame_at + offsetof(SignalFrame, return_address);
  all.orig_rax = UINT64_MAX;
  if (!thread.set_registers(all)) return false;
  ptrace(PTRACE_SETSIGMASK, thread.id(), sizeof blocked, &blocked);
  return true;
}

// Signals are blocked while the call lasts, and no thread blocks glibc's own two. A call that sets
// the mask itself, as the collector's does, seems to end early, so it must be the last.
bool is_in_call(pid_t pid, pid_t thread) {
  const auto blocked = status_field(pid, thread, "SigBlk");
  return blocked && *blocked == "fffffffffffbfeff";
}

pid_t start_call(pid_t igt, pid_t pid, AddressSpace& space, uint64_t function,
                 std::string_view data, uint64_t number) {
  const uint64_t return_address = find_signal_return(space);
  const int64_t began_ns = now_ns();
  for (int64_t spent_ns = 0; spent_ns < kSearchNs; spent_ns = now_ns() - began_ns) {
    if (const auto status = process_status(pid);
        !status || (status->exited && threads_of(pid).size() <= 1))
      throw Error("it has ended");
    for (const pid_t id : sleepers_best_first(pid, spent_ns < 200 * kMillisecond ? 1 : 2)) {
      if (getppid() != igt) throw Error("igt has ended");
      if (starts_with(status_field(pid, id, "Name").value_or(""), "igt-")) continue;
      const auto thread = StoppedThread::stop(pid, id);
      if (!thread && errno != ESRCH && process_status(id))
        throw errno_error("ptrace is not allowed", ptrace_advice() + ".");
      if (thread && can_borrow(pid, space, *thread) &&
          make_call(space.memory(), *thread, function, return_address, data, number)) {
        return id;
      }
    }
    sleep_ns(2 * kMillisecond);
  }
  throw Error("none of its threads rested where it is safe to load a library",
              "Try again, or start it with 'igt prof --start-paused'.");
}

// A stop breaks off a call such as epoll_wait, and only a tracer that lives can make it start over.
// So the tracer is a process of its own, which a kill of igt or of its group does not reach.
pid_t sheltered(const std::function<pid_t(pid_t igt)>& job) {
  const auto as_text = [&, igt = getpid()] {
    setsid();
    try {
      return std::to_string(job(igt));
    } catch (const Error& error) {
      return fmt::format("{}\n{}", error.what(), error.fix());
    }
  };
  const auto answer = run_isolated(as_text, INT64_MAX / 2);
  if (!answer) throw Error("the part of igt that enters it was killed", "Try again.");
  if (const size_t end = answer->find('\n'); end != std::string::npos)
    throw Error(answer->substr(0, end), answer->substr(end + 1));
  return std::stoi(*answer);
}

}  // namespace

void call_in(pid_t pid, AddressSpace& space, uint64_t function, std::string_view data,
             uint64_t number) {
  if (contains(status_field(pid, pid, "x86_Thread_features").value_or(""), "shstk"))
    throw Error("it runs with a shadow stack", kUseProf);
  const pid_t thread =
      sheltered([&](pid_t igt) { return start_call(igt, pid, space, function, data, number); });
  if (!wait_until([&] { return !is_in_call(pid, thread); }, kLongestCallNs, kMillisecond))
    throw Error("it has been loading a library for too long", "Try again.");
  space.refresh();
}

}  // namespace igt
#else
void igt::call_in(pid_t, AddressSpace&, uint64_t, std::string_view, uint64_t) {
  throw Error("igt attaches on x86-64 only", kUseProf);
}
#endif
