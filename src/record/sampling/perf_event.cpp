#include "record/sampling/perf_event.h"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/bytes.h"

namespace igt {
namespace {

constexpr uint32_t kStackBytes = 15 << 10;
constexpr size_t kBufferBytes = 64 << 10;

// The kernel writes them in this order.
#if defined(__aarch64__)
constexpr uint64_t kRegisters = 1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR |
                                1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC;
#else
constexpr uint64_t kRegisters = 1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP;
#endif

bool parse(ByteReader record, PerfEvent::Sample& sample) {
  sample.time_ns = record.read<int64_t>();
  if (record.read<uint64_t>() != PERF_SAMPLE_REGS_ABI_64) return false;
  sample.registers.frame_pointer = record.read<uint64_t>();
#if defined(__aarch64__)
  sample.registers.link = record.read<uint64_t>();
#endif
  sample.registers.stack_pointer = record.read<uint64_t>();
  sample.registers.pc = record.read<uint64_t>();
  const std::string_view room = record.take(record.read<uint64_t>());
  sample.stack = room.substr(0, room.empty() ? 0 : record.read<uint64_t>());
  return true;
}

}  // namespace

std::unique_ptr<PerfEvent> PerfEvent::open(pid_t thread, int64_t interval_ns, bool wakes) {
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.config = PERF_COUNT_SW_CPU_CLOCK;
  wanted.sample_period = static_cast<uint64_t>(interval_ns);
  wanted.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = kRegisters;
  wanted.sample_stack_user = kStackBytes;
  wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC_RAW;  // that of now_ns
  wanted.watermark = 1;
  wanted.wakeup_watermark = wakes ? 1 : kBufferBytes;
  const auto attempt = [&] {
    return Fd(static_cast<int>(
        syscall(SYS_perf_event_open, &wanted, thread, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  };
  Fd event = attempt();
  wanted.exclude_kernel = 1;  // all that paranoia level 2 allows
  if (!event) event = attempt();
  if (!event) return nullptr;
  const size_t bytes = page_bytes() + kBufferBytes;
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
  if (pages == MAP_FAILED) return nullptr;
  return std::make_unique<PerfEvent>(std::move(event), static_cast<char*>(pages), bytes);
}

PerfEvent::~PerfEvent() { munmap(pages_, bytes_); }

bool PerfEvent::take(Sample& sample) {
  auto* control = reinterpret_cast<perf_event_mmap_page*>(pages_);
  const std::string_view ring(pages_ + bytes_ - kBufferBytes, kBufferBytes);
  const uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
  std::string latest;
  for (uint64_t tail = control->data_tail; tail < head;) {
    const std::string_view rest = ring.substr(tail % kBufferBytes);
    const auto header = ByteReader(rest).read<perf_event_header>();
    if (header.type == PERF_RECORD_SAMPLE) {
      latest = rest.substr(0, header.size);
      latest += ring.substr(0, header.size - latest.size());
    }
    tail += std::max<size_t>(header.size, sizeof header);
  }
  __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
  return !latest.empty() &&
         parse(ByteReader(std::string_view(latest).substr(sizeof(perf_event_header))), sample);
}

}  // namespace igt
