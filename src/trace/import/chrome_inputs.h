#pragma once

#include "trace/import/chrome_event.h"

namespace igt {

// The arguments of one of torch.profiler's operators, as format/operator_inputs.h has them.
std::string inputs_of(const ChromeEvent& event);

// The same for the event that describes a collective.
std::string collective_inputs_of(const ChromeEvent& event);

}  // namespace igt
