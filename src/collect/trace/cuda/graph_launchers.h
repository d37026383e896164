#pragma once

namespace igt {

// Whether this process has loaded a kernel that launches graphs. A graph of such kernels that was
// instantiated before CUPTI started fails once it has.
//
// No API lists the modules, so this looks through the heap for the driver's copies of their cubins.
bool has_loaded_graph_launcher();

}  // namespace igt
