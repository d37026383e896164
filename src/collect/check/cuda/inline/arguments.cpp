#include "collect/check/cuda/inline/arguments.h"

#include "base/bytes.h"
#include "collect/check/blame.h"
#include "collect/check/cuda/faults/fault_reader.h"

namespace igt::mem {
namespace {

constexpr uint64_t kLowestHostPointer = 1 << 22, kHighestAddress = uint64_t{1} << 57;

// For a pointer that is in no live allocation. Empty bounds fail every access.
std::optional<PointerBounds> bounds_of_stranger(Checker& checker, uint64_t pointer,
                                                const DeviceLog& log) {
  if (pointer < kLowestHostPointer || pointer >= kHighestAddress ||
      checker.registry()->outer_at(pointer) != nullptr)
    return std::nullopt;
  const auto around = [&](uint64_t low, uint64_t high, uint64_t start) {
    return PointerBounds{low, high, 0, false, pointer != start};
  };
  if (const auto range = drivers_range_at(pointer))
    return around(range->begin, range->end, range->begin);
  if (host_can_read(pointer)) {
    if (!log.can_read_host) return around(pointer, pointer, 0);
    checker.unchecked("Accesses through pointers to the host's ordinary memory");
    return PointerBounds{1, kHighestAddress};
  }
  const auto last = target_of(*checker.registry(), pointer, kNow);
  const bool is_gone = last && last->died != 0 && !last->is_graphs_own && last->holds(pointer, 1);
  return is_gone ? std::optional(around(pointer, pointer, last->address)) : std::nullopt;
}

}  // namespace

std::optional<Arguments> Arguments::copy(const Kernel& kernel, void** parameters, void** extra) {
  const std::string_view buffer = extra != nullptr ? buffer_of_list(extra) : "";
  Arguments all;
  for (const auto [offset, bytes] : kernel.parameters) {
    const void* value = parameters != nullptr             ? parameters[all.offsets_.size()]
                        : offset + bytes <= buffer.size() ? buffer.data() + offset
                                                          : nullptr;
    if (value == nullptr || (parameters != nullptr && extra != nullptr)) return std::nullopt;
    all.offsets_.push_back(offset);
    all.own_.resize(std::max(all.own_.size(), offset + bytes));
    std::memcpy(&all.own_[offset], value, bytes);
  }
  return all;
}

void Arguments::add_bounds(Checker& checker, const RewrittenKernel& kernel, const DeviceLog& log,
                           PoolRules rules, const CapturedBounds& captured) {
  const auto word_of = [&](const ptx::Term& term) {
    return read_from<uint64_t>(own_, offsets_.at(term.parameter) + term.offset, "an argument");
  };
  const auto known = [&](uint64_t pointer) {
    for (const auto& [its, bounds] : captured) {
      if (its == pointer) return std::optional(bounds);
    }
    return pointer >= kLowestHostPointer ? bounds_of(*checker.registry(), pointer, rules)
                                         : std::nullopt;
  };
  const auto stranger = [&](uint64_t pointer) { return bounds_of_stranger(checker, pointer, log); };
  // The one allocation that is left once those that are added and subtracted have cancelled.
  const auto net_of = [&](const std::vector<ptx::Term>& terms, auto look_up) {
    std::map<uint64_t, std::pair<int, PointerBounds>> times;
    for (const ptx::Term& term : terms) {
      const auto bounds = look_up(word_of(term));
      if (bounds &&
          (times.try_emplace(bounds->low, 0, *bounds).first->second.first += term.times) == 0)
        times.erase(bounds->low);
    }
    return times;
  };
  for (const std::vector<ptx::Term>& terms : kernel.code->origins) {
    auto net = net_of(terms, known);
    if (net.empty()) net = net_of(terms, stranger);
    const bool is_clear = net.size() == 1 && net.begin()->second.first == 1;
    const PointerBounds& bounds =
        found.emplace_back(is_clear ? net.begin()->second.second : PointerBounds());
    has_unknown_bounds |= !is_clear;
    has_interior |= bounds.is_interior;
    added_.push_back({static_cast<int64_t>(bounds.low), static_cast<int64_t>(bounds.high)});
  }
}

std::vector<uint64_t> Arguments::possible_pointers() const {
  std::vector<uint64_t> words;
  for (size_t at = 0; at + sizeof(uint64_t) <= own_.size(); at += sizeof(uint64_t)) {
    const auto word = read_from<uint64_t>(own_, at, "an argument");
    if (word >= kLowestHostPointer && word < kHighestAddress) words.push_back(word);
  }
  return words;
}

void** Arguments::pointers(ptx::CheckArguments check) {
  for (size_t i = 0; i < found.size(); ++i)
    check.is_interior[i / 32] |= (found[i].is_interior ? 1U : 0U) << i % 32;
  whole_added_ = bytes_of(check);
  for (const ptx::Bounds& each : added_) whole_added_ += bytes_of(each);
  pointers_.clear();
  for (const size_t offset : offsets_) pointers_.push_back(&own_[offset]);
  pointers_.push_back(whole_added_.data());
  return pointers_.data();
}

}  // namespace igt::mem
