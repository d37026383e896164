// The allocators that the user names. Their arguments must be integers or pointers, so each is
// called as a function of six words, whatever it really takes.
#include "base/strings.h"
#include "collect/check/allocators/allocators.h"
#include "collect/check/checker.h"
#include "collect/runtime/rebind.h"
#include "format/named_allocator.h"
#include "format/session_variables.h"

namespace igt::mem {
namespace {

using Word = uint64_t;
using Words = std::array<Word, NamedAllocator::kArgumentLimit>;
using Function = Word (*)(Word, Word, Word, Word, Word, Word);

struct Hooked {
  std::string text;
  NamedAllocator names;
  Function allocate, free;
  std::atomic<bool> was_called = false;
};

std::array<std::atomic<Hooked*>, NamedAllocator::kLimit> hooked{};

// An exception of the program's may pass through here, and igt's own C++ runtime cannot run a
// destructor for it. So the flag stays set then, until the allocator's next call.
Word call_inside(Function function, const Words& words) {
  in_allocator = true;
  const Word result = std::apply(function, words);
  in_allocator = false;
  return result;
}

__attribute__((noinline)) uint32_t red_zone_for(Hooked& allocator) {
  uint32_t bytes = 0;
  guarded([&] {
    Checker* checker = Checker::get();
    if (checker == nullptr) return;
    bytes = checker->settings.red_zone_bytes;
    if (!allocator.was_called.exchange(true))
      checker->stream.state(fact::kAllocatorSeen.of(allocator.text), true);
  });
  return bytes;
}

Word allocate(Hooked& allocator, Words words) {
  const NamedAllocator::Function& form = allocator.names.allocate;
  Allocation block;
  block.memory = Memory::kBlock;
  block.bytes = words[*form.size];
  const uint32_t red_zone = red_zone_for(allocator);
  // A function that is told the size again when it frees gets the same padding there.
  block.after = block.bytes > 0 && block.bytes < kSaneBytes ? red_zone : 0;
  words[*form.size] += block.after;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Word* const out = form.pointer ? reinterpret_cast<Word*>(words[*form.pointer]) : nullptr;
  const Word result = call_inside(allocator.allocate, words);
  // One that has an out-parameter returns a status, which is 0 for success, or nothing.
  block.address = form.pointer ? (out != nullptr ? *out : 0) : result;
  add_block(block, form.symbol.c_str());
  return result;
}

Word free(Hooked& allocator, Words words) {
  const NamedAllocator::Function& form = allocator.names.free;
  if (form.size && words[*form.size] > 0) words[*form.size] += red_zone_for(allocator);
  remove_block(words[*form.pointer], form.symbol.c_str());
  return call_inside(allocator.free, words);
}

template <size_t Index, Word (*Handle)(Hooked&, Words)>
Word stand_in(Word a, Word b, Word c, Word d, Word e, Word f) {
  return Handle(*hooked[Index], {a, b, c, d, e, f});
}

template <size_t... Index>
constexpr auto make_stand_ins(std::index_sequence<Index...> /*all*/) {
  return std::array{
      std::pair<Function, Function>(stand_in<Index, allocate>, stand_in<Index, free>)...};
}

// Before main, so that no block is handed out unseen.
__attribute__((constructor)) void hook_at_start() {
  if (!environment_value(kAllocatorsVariable).empty()) guarded(hook_named_allocators);
}

}  // namespace

void hook_named_allocators() {
  constexpr auto kStandIns = make_stand_ins(std::make_index_sequence<NamedAllocator::kLimit>());
  const auto lines = split(environment_value(kAllocatorsVariable), '\n');
  for (size_t i = 0; i < std::min(lines.size(), hooked.size()); ++i) {
    const NamedAllocator names = parse_named_allocator(lines[i]);
    if (hooked[i] == nullptr) {
      auto* const get = reinterpret_cast<Function>(find_loaded(names.allocate.symbol));
      auto* const put = reinterpret_cast<Function>(find_loaded(names.free.symbol));
      if (get == nullptr || put == nullptr) continue;
      hooked[i] = new Hooked{lines[i], names, get, put};
    }
    rebind(names.free.symbol, reinterpret_cast<void*>(kStandIns[i].second));
    rebind(names.allocate.symbol, reinterpret_cast<void*>(kStandIns[i].first));
  }
}

}  // namespace igt::mem
