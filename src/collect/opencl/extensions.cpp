#include "collect/opencl/extensions.h"

#include <algorithm>
#include <atomic>
#include <tuple>
#include <utility>

#include "base/strings.h"

namespace igt::opencl {
namespace {

struct Slot {
  std::atomic<void*> function;  // set last
  ExtensionHook hook;
  std::array<char, 64> name;
};

constexpr size_t kSlots = 128;
std::array<Slot, kSlots> slots;
std::atomic<size_t> slots_taken = 0;

cl_icd_dispatch inner;
ExtensionHook (*hook_for)(std::string_view name);

template <size_t>
using Word = uintptr_t;

template <class Indices>
struct Words;
template <size_t... Index>
struct Words<std::index_sequence<Index...>> {
  using Function = uintptr_t (*)(Word<Index>...);

  template <size_t Number>
  static uintptr_t stand_in(Word<Index>... words) {
    ExtensionCall call{slots[Number].name.data(), slots[Number].function, {words...}};
    return slots[Number].hook(call);
  }
};
using AllWords = Words<std::make_index_sequence<ExtensionCall::kWords>>;

template <size_t... Number>
void* stand_in_at(size_t slot, std::index_sequence<Number...> /*all*/) {
  static constexpr AllWords::Function kStandIns[] = {AllWords::stand_in<Number>...};
  return reinterpret_cast<void*>(kStandIns[slot]);
}

void* in_place_of(void* function, const char* name) {
  const ExtensionHook hook = function != nullptr && name != nullptr ? hook_for(name) : nullptr;
  if (hook == nullptr) return function;
  const auto is_same = [&](const Slot& slot) {
    return slot.function == function && std::string_view(name) == slot.name.data();
  };
  auto number =
      static_cast<size_t>(std::find_if(slots.begin(), slots.end(), is_same) - slots.begin());
  if (number == kSlots) {
    number = slots_taken++;
    if (number >= kSlots) {
      ExtensionCall unseen{name, nullptr, {}};
      hook_for("clEnqueue")(unseen);
      return function;
    }
    Slot& slot = slots[number];
    std::string_view(name).copy(slot.name.data(), slot.name.size() - 1);
    slot.hook = hook;
    slot.function = function;
  }
  return stand_in_at(number, std::make_index_sequence<kSlots>());
}

}  // namespace

uintptr_t ExtensionCall::run() const {
  return function != nullptr ? std::apply(reinterpret_cast<AllWords::Function>(function), words)
                             : 0;
}

bool has_failed(uintptr_t result) {
  constexpr cl_int kLowestError = -10'000;
  const auto code = static_cast<cl_int>(result);
  return code < 0 && code >= kLowestError;
}

bool enqueues_work(std::string_view name) {
  constexpr std::array kMoveNothing{"Acquire", "Release", "Semaphore", "Advise",
                                    "Free",    "Barrier", "Marker"};
  return starts_with(name, "clEnqueue") &&
         std::none_of(kMoveNothing.begin(), kMoveNothing.end(),
                      [&](const char* word) { return contains(name, word); });
}

void hook_extensions(cl_icd_dispatch& table, ExtensionHook (*choose)(std::string_view name)) {
  inner = table;
  hook_for = choose;
  if (next.clGetExtensionFunctionAddress != nullptr) {
    table.clGetExtensionFunctionAddress = [](const char* name) {
      return in_place_of(inner.clGetExtensionFunctionAddress(name), name);
    };
  }
  if (next.clGetExtensionFunctionAddressForPlatform != nullptr) {
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
      return in_place_of(inner.clGetExtensionFunctionAddressForPlatform(platform, name), name);
    };
  }
}

}  // namespace igt::opencl
