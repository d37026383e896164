#pragma once

#include "tools/prof/options.h"

namespace igt {

// Throws where a vendor's name in --metrics is not one of this machine's chip or, with no GPU, of
// any chip. With no CUPTI there is nothing to check them against.
void check_raw_metrics(const ProfOptions& options);

// --list-metrics. False where the list could not be written.
bool list_metrics(const ProfOptions& options);

}  // namespace igt
