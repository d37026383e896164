// CUPTI's activity records to igt's rows. It calls nothing, so it is tested without a GPU.
#pragma once

#include <cupti.h>

#include <string_view>
#include <variant>

#include "format/rows.h"

namespace igt {

// A device's id in a stream.
constexpr uint32_t cuda_device_id(uint32_t ordinal) { return ordinal + 1; }

struct NamedWork {
  Work work;
  std::string_view name;
};

// Nothing for a record that igt has no use for.
using Decoded = std::variant<std::monostate, NamedWork, MemoryEvent>;

Decoded decode_activity(const CUpti_Activity& record);

}  // namespace igt
