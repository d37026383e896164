#include "collect/check/opencl/guard_pages.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include <csignal>

#include "base/file.h"

namespace igt::mem {
namespace {

// Each takes up to three mappings, of which Linux allows a process 65,530.
constexpr size_t kGuardedLimit = 12'000;
constexpr uint64_t kOwnGuardBytes = 1 << 20;  // it costs only addresses
constexpr uint64_t kLentGuardBytes = 64 << 10;
constexpr size_t kHandlerLimit = 16;
constexpr size_t kOpenedLimit = 16;  // past this many pages, a fault opens all of its guard

struct Guards {
  explicit Guards(Checker& owner) : checker(owner) {}
  static Guards* get() { return of_this_process<Guards>(Checker::get()); }

  Checker& checker;
  std::recursive_mutex mutex;  // a reporter may drop the last reference to some memory
  std::map<char*, GuardedMemory*> by_end;
};

// The handlers that igt's has replaced, the latest last.
std::array<struct sigaction, kHandlerLimit> replaced;
std::atomic<size_t> replaced_count = 0;

// A program under a limit has no addresses to spare.
uint64_t own_guard_bytes() {
  rlimit addresses{};
  const bool limited = getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY;
  return limited ? page_bytes() : kOwnGuardBytes;
}

void protect(char* begin, char* end, int protection) {
  mprotect(begin, static_cast<size_t>(end - begin), protection);
}

std::pair<uint64_t, uint8_t> instruction_and_access(const ucontext_t& context) {
#if defined(__x86_64__)
  const auto& registers = context.uc_mcontext.gregs;
  return {registers[REG_RIP],
          (registers[REG_ERR] & 2) != 0 ? MemoryError::kWrites : MemoryError::kReads};
#else
  return {context.uc_mcontext.pc, 0};
#endif
}

MemoryError fault_at(const void* address, uint8_t access, FoundBy found_by) {
  MemoryError fault;
  fault.kind = access == MemoryError::kWrites  ? FaultKind::kWrite
               : access == MemoryError::kReads ? FaultKind::kRead
                                               : FaultKind::kAccess;
  fault.found_by = found_by;
  fault.flags = MemoryError::kHasAddress | MemoryError::kAtLeast | access;
  fault.address = number_of(address);
  return fault;
}

}  // namespace

struct FaultHandler {
  // The fault comes from a kernel's or the program's own access, never from inside igt or malloc,
  // so it is safe to lock and to allocate here.
  static bool handle(char* address, const ucontext_t& context) {
    Guards* guards = Stream::if_connected() != nullptr ? Guards::get() : nullptr;
    if (guards == nullptr) return false;
    const std::lock_guard lock(guards->mutex);
    const auto found = guards->by_end.upper_bound(address);
    if (found == guards->by_end.end() || address < found->second->begin_) return false;
    GuardedMemory& memory = *found->second;
    const auto [pc, access] = instruction_and_access(context);
    const MemoryError fault = fault_at(address, access, FoundBy::kGuardPage);
    if (memory.reporter_) memory.reporter_(fault, guards->checker.stacks.interrupted_at(pc));
    char* const page = address - fault.address % page_bytes();
    memory.opened_.push_back(page);
    if (memory.opened_.size() > kOpenedLimit) {
      protect(memory.begin_, memory.end_, PROT_READ | PROT_WRITE);
    }
    return mprotect(page, page_bytes(), PROT_READ | PROT_WRITE) == 0;
  }

  // A kernel's access that is near no allocation.
  static void report_crash(const void* address, const ucontext_t& context) {
    const auto [pc, access] = instruction_and_access(context);
    if (Stream::if_connected() == nullptr || !Stacks::is_in_kernel(pc)) return;
    Checker& checker = Guards::get()->checker;
    const Stacks::Interrupted place = checker.stacks.interrupted_at(pc);
    MemoryError fault = fault_at(address, access, FoundBy::kCrash);
    fault.device_stack = place.stack;
    if (checker.selects(place.kernel)) checker.report(fault, place.kernel);
  }

  // Any other fault happens again once this returns, and goes to the handler that was there before.
  static void on_signal(int signal, siginfo_t* info, void* context) {
    const int saved_errno = errno;
    bool handled = false;
    if (info->si_code == SEGV_ACCERR) {
      guarded([&] {
        handled = handle(static_cast<char*>(info->si_addr), *static_cast<ucontext_t*>(context));
      });
    }
    if (!handled && (info->si_code == SEGV_ACCERR || info->si_code == SEGV_MAPERR))
      guarded([&] { report_crash(info->si_addr, *static_cast<ucontext_t*>(context)); });
    if (!handled) {
      struct sigaction before{};
      if (replaced_count > 0) before = replaced[--replaced_count];
      sigaction(signal, &before, nullptr);
      if (info->si_code <= 0) raise(signal);  // it was sent, and would not come again
    }
    errno = saved_errno;
  }
};

bool GuardedMemory::may_catch_faults() {
  static std::atomic<bool> was_blocked = false;
  sigset_t blocked;
  if (pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 && sigismember(&blocked, SIGSEGV) == 1)
    was_blocked = true;
  return !was_blocked;
}

void GuardedMemory::catch_faults() {
  struct sigaction now{};
  if (sigaction(SIGSEGV, nullptr, &now) != 0 || now.sa_sigaction == FaultHandler::on_signal) return;
  const std::lock_guard lock(Guards::get()->mutex);
  struct sigaction own{};
  own.sa_sigaction = FaultHandler::on_signal;
  own.sa_flags = SA_SIGINFO | SA_ONSTACK;
  if (sigaction(SIGSEGV, &own, &now) != 0 || now.sa_sigaction == own.sa_sigaction) return;
  if (replaced_count == kHandlerLimit) --replaced_count;
  replaced[replaced_count++] = now;
}

uint64_t GuardedMemory::footprint(uint64_t bytes, uint64_t alignment) {
  return round_up(round_up(bytes, alignment), page_bytes()) + 2 * kLentGuardBytes + page_bytes();
}

std::shared_ptr<GuardedMemory> GuardedMemory::make(uint64_t bytes, uint64_t alignment, void* room) {
  Guards& guards = *Guards::get();
  const std::lock_guard lock(guards.mutex);
  if (guards.by_end.size() >= kGuardedLimit || alignment > page_bytes()) return nullptr;
  const uint64_t aligned = round_up(bytes, alignment);
  const uint64_t open = round_up(aligned, page_bytes());
  const uint64_t guard = room != nullptr ? kLentGuardBytes : own_guard_bytes();
  void* start =
      room != nullptr
          ? static_cast<char*>(room) + (round_up(number_of(room), page_bytes()) - number_of(room))
          : mmap(nullptr, open + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  char* const begin = static_cast<char*>(start);
  auto memory = std::make_shared<GuardedMemory>(begin, begin + open + 2 * guard, room == nullptr);
  if (mprotect(begin, open + 2 * guard, PROT_NONE) != 0 ||
      mprotect(begin + guard, open, PROT_READ | PROT_WRITE) != 0) {
    return nullptr;
  }
  Allocation& layout = memory->layout_;
  layout.before = open - aligned;
  layout.after = aligned - bytes;
  layout.bytes = bytes;
  layout.address = number_of(begin + guard) + layout.before;
  guards.by_end[memory->end_] = memory.get();
  catch_faults();
  return memory;
}

GuardedMemory::~GuardedMemory() {
  guarded([&] {
    Guards* guards = Guards::get();
    if (guards == nullptr) return;
    const std::lock_guard lock(guards->mutex);
    guards->by_end.erase(end_);
  });
  if (owned_) {
    munmap(begin_, static_cast<size_t>(end_ - begin_));
  } else {
    protect(begin_, end_, PROT_READ | PROT_WRITE);
  }
}

void GuardedMemory::on_fault(Reporter reporter) {
  const std::lock_guard lock(Guards::get()->mutex);
  reporter_ = std::move(reporter);
}

void GuardedMemory::close_again() {
  const std::lock_guard lock(Guards::get()->mutex);
  if (std::exchange(opened_, {}).empty()) return;
  if (layout_.died != 0) return protect(begin_, end_, PROT_NONE);
  protect(begin_, begin_ + (layout_.base() - number_of(begin_)), PROT_NONE);
  protect(begin_ + (layout_.limit() - number_of(begin_)), end_, PROT_NONE);
}

void GuardedMemory::close_all() {
  const std::lock_guard lock(Guards::get()->mutex);
  layout_.died = kNow;
  protect(begin_, end_, PROT_NONE);
}

}  // namespace igt::mem
