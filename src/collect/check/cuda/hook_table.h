#pragma once

namespace igt::mem {

// igt's hook, where `function` is one of the driver's that has one. Otherwise the function itself.
void* hook_in_place_of(void* function);

}  // namespace igt::mem
