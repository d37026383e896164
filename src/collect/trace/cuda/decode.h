// CUPTI's activity records to igt's rows. It calls nothing, so it is tested without a GPU.
#pragma once

#include <cupti.h>

#include <array>
#include <string_view>
#include <variant>

#include "format/rows.h"

namespace igt {

inline constexpr std::array kWorkKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                       CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                       CUPTI_ACTIVITY_KIND_MEMSET};

// A device's id in a stream.
constexpr uint32_t cuda_device_id(uint32_t ordinal) { return ordinal + 1; }

struct NamedWork {
  Work work;
  std::string_view name;
};

// Nothing for a record that igt has no use for.
using Decoded = std::variant<std::monostate, NamedWork, MemoryEvent>;

// `cupti_version` is that of the CUPTI which wrote it.
Decoded decode_activity(const CUpti_Activity& record, uint32_t cupti_version);

}  // namespace igt
