// Stacks as they are, for findings that quote them. FrameIds shortens those that are added up.
#pragma once

#include "model/recording.h"
#include "stacks/source_frame.h"

namespace igt {

// One that is too deep loses its outermost frames.
FrameId store_stack(Recording& recording, const Stack& stack);

// `name_of` gives the text of an id.
Stack stored_stack(const Catalog& catalog, FrameId id,
                   const std::function<std::string(NameId)>& name_of);

}  // namespace igt
