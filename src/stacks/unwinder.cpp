#include "stacks/unwinder.h"

#include <array>

#include "base/bytes.h"

namespace igt {
namespace {

constexpr size_t kDepthLimit = 160;
constexpr uint64_t kWord = 8, kPageBytes = 4096, kLongestScan = 16 << 10;

using Value = UnwindRule::Value;

class StackReader {
 public:
  StackReader(const ProcessMemory& memory, uint64_t start, std::string_view top)
      : memory_(memory), start_(start), bytes_(top) {}

  // 0 where it cannot be read.
  uint64_t word_at(uint64_t address) {
    if (address < start_ || bytes_.size() < kWord || address - start_ > bytes_.size() - kWord) {
      start_ = address / kPageBytes * kPageBytes;
      bytes_ = {page_.data(), memory_.read(start_, page_.data(), kPageBytes) ? kPageBytes : 0};
      if (address - start_ + kWord > bytes_.size()) return 0;
    }
    return ByteReader(bytes_.substr(address - start_)).read<uint64_t>();
  }

 private:
  const ProcessMemory& memory_;
  uint64_t start_;
  std::string_view bytes_;
  std::array<char, kPageBytes> page_;  // NOLINT(*-member-init)
};

#if defined(__x86_64__)
// What the function's first 'sub rsp' takes.
uint64_t local_bytes_of(const AddressSpace& space, const AddressSpace::Code& code, uint64_t pc) {
  const auto start = code.image->function_start(pc - code.bias);
  const auto bytes = space.memory().get<std::array<char, 96>>(start ? *start + code.bias : 0);
  const size_t run_so_far = start ? pc - code.bias - *start : 0;  // the next function may follow
  const std::string_view prologue(bytes.data(),
                                  std::min(run_so_far, bytes.size() - sizeof(uint32_t)));
  const size_t small = prologue.find("\x48\x83\xec"), large = prologue.find("\x48\x81\xec");
  if (small < large) return static_cast<uint8_t>(bytes[small + 3]);
  if (large == std::string_view::npos) return 0;
  return ByteReader({&bytes[large + 3], sizeof(uint32_t)}).read<uint32_t>();
}

bool follows_a_call(const AddressSpace& space, uint64_t address) {
  if (space.code_at(address) == nullptr) return false;
  const auto before = space.memory().get<std::array<uint8_t, 7>>(address - 7);
  const auto is_indirect = [&](size_t at) {
    return before[at] == 0xff && (before[at + 1] & 0x38) == 0x10;
  };
  return before[2] == 0xe8 || is_indirect(0) || is_indirect(1) || is_indirect(3) ||
         is_indirect(4) || is_indirect(5);
}

// The frame pointer of a function points just below its return address, which is the first past
// its local variables.
uint64_t find_frame_pointer(const AddressSpace& space, const AddressSpace::Code& code,
                            const Registers& at, StackReader& stack) {
  const uint64_t from = at.stack_pointer + local_bytes_of(space, code, at.pc);
  for (uint64_t place = from; place < from + kLongestScan; place += kWord) {
    if (follows_a_call(space, stack.word_at(place + kWord))) return place;
  }
  return 0;
}
#else
uint64_t find_frame_pointer(const AddressSpace&, const AddressSpace::Code&, const Registers&,
                            StackReader&) {
  return 0;
}
#endif

}  // namespace

Walked walk_stack(const AddressSpace& space, Registers at, std::string_view top) {
  Walked walked;
  StackReader stack(space.memory(), at.stack_pointer, top);
  for (bool is_exact = true; at.pc != 0 && walked.addresses.size() < kDepthLimit;) {
    if (!is_exact) --at.pc;
    const AddressSpace::Code* code = space.code_at(at.pc);
    walked.left_known_code = code == nullptr;
    if (code == nullptr) break;
    walked.addresses.push_back(at.pc);
    const UnwindRule* rule = code->image->rule_at(at.pc - code->bias);
    if (rule == nullptr) break;
    if (rule->frame_start.base == Value::kFramePointer && at.frame_pointer == 0)
      at.frame_pointer = find_frame_pointer(space, *code, at, stack);

    uint64_t frame_start = 0;
    const auto value_of = [&](const Value& value, uint64_t unchanged) -> uint64_t {
      if (value.base <= Value::kUnchanged) return value.base == Value::kUnchanged ? unchanged : 0;
      const uint64_t base = value.base == Value::kFrameStart     ? frame_start
                            : value.base == Value::kStackPointer ? at.stack_pointer
                                                                 : at.frame_pointer;
      if (base == 0) return 0;
      return value.is_in_memory ? stack.word_at(base + value.offset) : base + value.offset;
    };
    frame_start = value_of(rule->frame_start, 0);
    if (frame_start < at.stack_pointer && !rule->is_signal) break;
    const bool keeps_pointer = !rule->frame_pointer.is_in_memory;
    at = {value_of(rule->return_address, at.link), frame_start,
          keeps_pointer ? at.frame_pointer : value_of(rule->frame_pointer, 0), 0};
    walked.has_signal_frame |= is_exact = rule->is_signal;
  }
  return walked;
}

}  // namespace igt
