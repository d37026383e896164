#include "trace/import/imported_operations.h"

#include "format/validate.h"

namespace igt {
namespace {

constexpr size_t kThreadsFollowed = 1 << 12, kSequencesKept = 1 << 20, kLongestPath = 1000;

}  // namespace

ImportedOperations::Stack* ImportedOperations::stack_at(ProcessId process, uint32_t thread,
                                                        int64_t time_ns) {
  const auto own = threads_.find(uint64_t{process} << 32 | thread);
  if (own == threads_.end()) return nullptr;
  Stack& stack = own->second;
  while (!stack.empty() && stack.back().end_ns <= time_ns) stack.pop_back();
  return &stack;
}

// The trace has no attribute names, only a class and a number for each module.
ImportedOperations::Module ImportedOperations::inside(const Module& outer, NameId name) {
  if (outer.model == 0) return {name, 0};
  const Catalog& catalog = recording_.catalog();
  const std::string start = outer.path != 0 ? catalog.name(outer.path) + "." : "";
  return start.size() < kLongestPath ? Module{outer.model, ids_.text_id(start + catalog.name(name))}
                                     : outer;
}

void ImportedOperations::open(const Range& range) {
  if (threads_.size() < kThreadsFollowed)
    threads_.try_emplace(uint64_t{range.process} << 32 | range.thread);
  Stack* stack = stack_at(range.process, range.thread, range.start_ns);
  if (stack == nullptr || stack->size() == Work::kOpensOwn - 1) return;
  Open own{end_of(range), 0, 0, Phase::kOther, {}, Launches::kNone, 0};
  if (!stack->empty())
    std::tie(own.phase, own.module) = std::tie(stack->back().phase, stack->back().module);
  if ((range.flags & kRecordedRange) == 0) {
    own.module = inside(own.phase == Phase::kBackward ? Module() : own.module, range.name);
    if (own.phase == Phase::kOther) own.phase = Phase::kForward;
    return stack->push_back(own);
  }
  const auto [role, is_new] = roles_.try_emplace(range.name);
  if (is_new) role->second = role_of_recorded(recording_.catalog().name(range.name));
  if (role->second.phase != Phase::kOther) own.phase = role->second.phase;
  if (role->second.is_operator) {
    own.name = range.name;
    own.inputs = static_cast<uint32_t>(range.id >> 32);
  }
  if (const auto number = static_cast<uint32_t>(range.id); number != 0) {
    const uint64_t key = uint64_t{range.process} << 32 | number;
    if (by_sequence_.size() == kSequencesKept) by_sequence_.clear();
    if (role->second.phase == Phase::kBackward) {
      const auto made = by_sequence_.find(key);
      own.module = made != by_sequence_.end() ? made->second : Module();
    } else if (own.phase != Phase::kBackward) {
      if (own.module.model != 0)
        by_sequence_[key] = own.module;
      else
        by_sequence_.erase(key);
    }
  }
  stack->push_back(own);
}

void ImportedOperations::add_to(Call& call) {
  if (call.category != Category::kLaunch && call.category != Category::kCopy) return;
  Stack* stack = stack_at(call.process, call.thread, call.start_ns);
  if (stack == nullptr || stack->empty()) return;
  Open& top = stack->back();
  if (top.frame == 0) {
    const Catalog& catalog = recording_.catalog();
    top.frame =
        ids_.of_module(top.phase, catalog.name(top.module.model), catalog.name(top.module.path));
    for (const Open& each : *stack)
      top.frame = ids_.inside(top.frame, Frame::kOperator, each.name, each.inputs);
  }
  call.operation = top.frame;
  call.opens = open_operators(stack->begin(), stack->end(), Work::kOpensOwn);
}

}  // namespace igt
