#include "analysis/timeline/host_lines.h"

#include <unordered_set>

#include "analysis/vocabulary.h"

namespace igt {
namespace {

StackPlace stack_place_of(const Catalog& catalog, const Frame* frame) {
  return frame != nullptr ? place_of(*frame, [&](uint32_t id) { return catalog.name(id); })
                          : StackPlace();
}

}  // namespace

uint32_t LineFinder::line_of(FrameId stack) {
  if (const auto known = by_stack_.find(stack); known != by_stack_.end()) return known->second;
  const Frame* innermost = catalog_.find_frame(stack);
  if (innermost == nullptr && stack != 0) return line_of(0);
  const Frame* own = own_frame_in(catalog_, stack);
  ExtraName line{stack_place_of(catalog_, own != nullptr ? own : innermost).shown(),
                 own != nullptr};
  const auto [place, is_new] = by_name_.try_emplace({line.name, line.is_own}, lines_.size());
  if (is_new) lines_.push_back(std::move(line));
  return by_stack_[stack] = place->second;
}

Array frames_of(const Catalog& catalog, const std::set<uint32_t>& stacks) {
  Array frames;
  std::unordered_set<uint32_t> listed;
  for (const FrameId stack : stacks) {
    for (const Frame* frame : catalog.stack(stack)) {
      if (!listed.insert(frame->id).second) continue;
      const StackPlace place = stack_place_of(catalog, frame);
      frames.emplace_back(Object{{"id", frame->id},
                                 {"parent", value_if(frame->parent != 0, frame->parent)},
                                 {"name", place.shown()},
                                 {"file", unless_empty(place.file)},
                                 {"line", value_if(place.line != 0, place.line)},
                                 {"library", unless_empty(place.library)},
                                 {"kind", word_for(place.kind)},
                                 {"is_own", value_if(place.ownership() > 2, true)}});
    }
  }
  return frames;
}

}  // namespace igt
