#pragma once

#include <cstdint>
#include <string>

namespace igt {

// The function that CUPTI gives that number, which is all that nvprof keeps of a call.
std::string function_of(bool of_runtime, int64_t callback_id);

}  // namespace igt
