#include <fmt/core.h>

#include "analysis/diff/side.h"
#include "base/exit_signal.h"
#include "base/strings.h"

namespace igt {
namespace {

// Empty where the run went well, as far as its file tells.
std::string failure_in(const Condition& run) {
  if (!run.failure.empty()) return "failed on the GPU (" + run.failure + ")";
  // A program can answer the timeout's signal with a status of 0.
  if (std::any_of(run.warnings.begin(), run.warnings.end(),
                  [](const std::string& text) { return starts_with(text, kTimeoutNote); })) {
    return "was ended at its timeout";
  }
  if (const auto signal = signal_in_status(run.exit_status))
    return fmt::format("was ended by signal {}", *signal);
  if (run.exit_status != 0) return fmt::format("ended with status {}", run.exit_status);
  return run.is_cut ? "is cut short" : "";
}

}  // namespace

void note_condition(Side& side, const std::string& path, const Condition& run) {
  side.files.push_back(path);
  side.is_complete &= run.is_complete;
  if (!run.is_complete)
    side.warnings.push_back("'" + path + "' is incomplete; 'igt report' says what it lacks");
  if (const std::string failure = failure_in(run); !failure.empty() && side.failure.empty())
    side.failure = "The run in '" + path + "' " + failure;
}

}  // namespace igt
