#include "gpu/binary/memory_instruction.h"

#include <array>

#include "base/bytes.h"

namespace igt {
namespace {

using Origins = std::set<uint32_t>;

constexpr uint32_t kZeroRegister = 255, kAlways = 7;

// The low nine bits of an opcode. The same operation on uniform registers has kUniform added.
enum Operation : uint32_t {
  kMove = 0x002,
  kSelect = 0x007,
  kFloatCompare = 0x00b,
  kCompare = 0x00c,
  kAddThree = 0x010,
  kShiftAdd = 0x011,
  kLogic = 0x012,
  kPredicateLogic = 0x01c,
  kMultiplyAdd = 0x024,
  kMultiplyAddWide = 0x025,
  kDoubleCompare = 0x02a,
  kAddWide = 0x035,
  kAddTwo = 0x036,
  kUniform = 0x080,
  kUniformConstant = 0x0b9,
  kToUniform = 0x0ca,
  kControlFrom = 0x11a,  // barriers, branches and the like, which write no register
  kBreakpoint = 0x15c,
  kLoad = 0x180,
  kLoadGlobal,
  kLoadConstant,
  kLoadLocal,
  kLoadShared,
  kStore,
  kStoreGlobal,
  kAtomic = 0x18a,
  kReduce = 0x18e,
  kReduceFloat = 0x1a6,
  kAtomicGlobal = 0x1a8,
  kLoadUniformConstant = 0x1ac
};

struct Instruction {
  uint64_t low, high;

  uint32_t bits(int from, int count) const {
    return static_cast<uint32_t>((from < 64 ? low >> from : high >> (from - 64)) &
                                 ((uint64_t{1} << count) - 1));
  }
  uint32_t operation() const { return bits(0, 9); }
  uint32_t form() const { return bits(9, 3); }  // what its second and third operands are
  uint32_t result() const { return bits(16, 8); }
  uint32_t first() const { return bits(24, 8); }
  uint32_t second() const { return bits(32, 8); }
  uint32_t third() const { return bits(64, 8); }
  bool is_conditional() const { return bits(12, 4) != kAlways; }
  uint32_t access_bytes() const {
    return std::array<uint32_t, 8>{1, 1, 2, 2, 4, 8, 16, 0}[bits(73, 3)];
  }
};

// Where each register's value comes from, after the instructions so far.
class Registers {
 public:
  void run(const Instruction& each);

  Origins of_address(const Instruction& each) const {
    Origins all = plain_[each.first()];
    if (each.first() != kZeroRegister) add(all, plain_[each.first() + 1]);
    // A 32-bit offset is added to a uniform base.
    if (each.bits(91, 1) != 0 && (each.bits(90, 1) == 0 || each.first() == kZeroRegister)) {
      const bool loads = each.operation() == kLoad || each.operation() == kLoadGlobal;
      add(all, uniform_[each.bits(loads ? 32 : 64, 6)]);
    }
    return all;
  }

 private:
  using File = std::array<Origins, 256 + 4>;

  static void add(Origins& to, const Origins& more) { to.insert(more.begin(), more.end()); }

  static Origins constant(const Instruction& each, uint32_t offset) {
    return each.bits(54, 5) == 0 ? Origins{offset & ~7U} : Origins{};
  }

  static void set(File& file, const Instruction& each, uint32_t word, const Origins& origins) {
    if (each.result() == kZeroRegister) return;
    Origins& target = file[each.result() + word];
    if (!each.is_conditional()) target.clear();
    add(target, origins);
  }

  void load_constant(File& file, const Instruction& each, uint32_t offset);
  void compute(const Instruction& each, uint32_t operation, bool uniform);

  File plain_, uniform_;
};

void Registers::load_constant(File& file, const Instruction& each, uint32_t offset) {
  for (uint32_t word = 0; word == 0 || word * 4 < each.access_bytes(); ++word) {
    set(file, each, word, constant(each, offset + word * 4));
  }
}

void Registers::compute(const Instruction& each, uint32_t operation, bool uniform) {
  File& file = uniform ? uniform_ : plain_;
  const bool multiplies = operation == kMultiplyAdd || operation == kMultiplyAddWide;
  const bool takes_three =
      multiplies || operation == kAddThree || operation == kShiftAdd || operation == kLogic;
  Origins all;
  if (operation != kMove) add(all, file[each.first()]);
  if (takes_three) add(all, file[each.third()]);
  switch (each.form()) {
    case 1: add(all, file[each.second()]); break;
    case 3:
    case 5: add(all, constant(each, each.bits(38, 16))); break;
    case 6:
    case 7: add(all, uniform_[each.second()]); break;
    default: break;  // an immediate
  }
  set(file, each, 0, all);
  const bool wide = operation == kAddWide && each.bits(73, 1) != 0;
  if (operation == kMultiplyAddWide || wide) set(file, each, 1, all);
}

void Registers::run(const Instruction& each) {
  const uint32_t operation = each.operation();
  const bool uniform = operation >= kUniform && operation < 2 * kUniform;
  switch (operation) {
    case kLoadConstant: return load_constant(plain_, each, each.bits(38, 16));
    case kUniformConstant: return load_constant(uniform_, each, each.bits(38, 16));
    case kLoadUniformConstant: return load_constant(uniform_, each, each.bits(37, 17));
    case kToUniform: return set(uniform_, each, 0, plain_[each.first()]);
    case kLoad:
    case kLoadGlobal:
    case kLoadLocal:
    case kLoadShared:
      for (uint32_t word = 0; word == 0 || word * 4 < each.access_bytes(); ++word) {
        set(plain_, each, word, {});
      }
      return;
    default: break;
  }
  switch (const uint32_t plain = uniform ? operation - kUniform : operation) {
    case kMove:
    case kSelect:
    case kAddThree:
    case kShiftAdd:
    case kLogic:
    case kMultiplyAdd:
    case kMultiplyAddWide:
    case kAddWide:
    case kAddTwo: return compute(each, plain, uniform);
    case kFloatCompare:
    case kCompare:
    case kPredicateLogic:
    case kDoubleCompare: return;
    default:
      if (operation < kControlFrom) set(uniform ? uniform_ : plain_, each, 0, {});
  }
}

}  // namespace

std::vector<uint64_t> traps_in(std::string_view code) {
  std::vector<uint64_t> offsets;
  for (ByteReader reader(code); reader.rest().size() >= sizeof(Instruction);) {
    const uint64_t offset = code.size() - reader.rest().size();
    if (reader.read<Instruction>().operation() == kBreakpoint) offsets.push_back(offset);
  }
  return offsets;
}

std::optional<MemoryInstruction> memory_instruction_at(std::string_view code, uint64_t offset) {
  if (offset % sizeof(Instruction) != 0 || offset / 16 >= code.size() / 16) return std::nullopt;
  ByteReader reader(code);
  Registers registers;
  for (uint64_t at = 0; at < offset; at += sizeof(Instruction)) {
    registers.run(reader.read<Instruction>());
  }
  const auto access = reader.read<Instruction>();
  switch (access.operation()) {
    case kLoad:
    case kLoadGlobal:
      return MemoryInstruction{false, access.access_bytes(), registers.of_address(access)};
    case kStore:
    case kStoreGlobal:
      return MemoryInstruction{true, access.access_bytes(), registers.of_address(access)};
    case kAtomic:
    case kAtomicGlobal:
    case kReduce:
    case kReduceFloat: return MemoryInstruction{true, 0, registers.of_address(access)};
    default: return std::nullopt;
  }
}

}  // namespace igt
