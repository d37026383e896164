#include "model/exact_stacks.h"

namespace igt {

FrameId store_stack(Recording& recording, const Stack& stack) {
  const auto name = [&](const std::string& text) {
    return text.empty() ? NameId() : recording.name_id(Recording::NameKind::kPlace, text);
  };
  FrameId id;
  for (size_t i = std::min<size_t>(stack.frames.size(), Frame::kDepthLimit - 1); i-- > 0;) {
    const SourceFrame& frame = stack.frames[i];
    id = recording.frame_id({0, id, name(frame.function), name(frame.file), frame.line,
                             name(frame.library), frame.is_python ? Frame::kPython : Frame::kNative,
                             frame.offset});
  }
  return stack.call.empty()
             ? id
             : recording.frame_id({0, id, name(stack.call), 0, 0, 0, Frame::kApiCall});
}

Stack stored_stack(const Catalog& catalog, FrameId id,
                   const std::function<std::string(NameId)>& name_of) {
  Stack stack;
  const auto frames = catalog.stack(id);
  for (auto each = frames.rbegin(); each != frames.rend(); ++each) {
    const Frame& frame = **each;
    if (frame.kind == Frame::kApiCall) {
      stack.call = name_of(frame.name);
    } else {
      stack.frames.push_back({name_of(frame.name), name_of(frame.file), frame.line,
                              name_of(frame.library), frame.offset, frame.kind == Frame::kPython});
    }
  }
  return stack;
}

}  // namespace igt
