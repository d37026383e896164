#include "cli/outputs/saved_traces.h"
#include <fmt/core.h>
#include "base/clock.h"
#include "base/process.h"
#include "base/strings.h"
#include "base/units.h"
#include "build_info.h"
#include "cli/outputs/outputs.h"
#include "cli/outputs/remote_folder.h"
#include "cli/terminal/console.h"

namespace igt {

void SavedTraces::begin(std::vector<OutputFile>& files) {
  for (OutputFile& file : files) traces_.emplace_back(file);
}

bool SavedTraces::push(const std::string& bytes, bool waits) {
  bool taken = true;
  for (Saved& trace : traces_) taken &= trace.writer.push(bytes, waits);
  bytes_ += taken ? bytes.size() : 0;
  return taken;
}

void SavedTraces::show() {
  for (Saved& trace : traces_) trace.file.show();
}

// False where it could not be written.
bool SavedTraces::settle(Saved& trace, Recording& recording) const {
  OutputFile& file = trace.file;
  auto failure = trace.writer.finish();
  try {
    if (!failure && !keeps_earlier_) file.commit();
  } catch (const Error&) {
    failure = errno_text();
  }
  if (!failure && !path_exists(file.path())) failure = "it was removed while the program ran";
  if (failure) {
    recording.note(fmt::format(
        "Cannot write '{}': {}. This summary is whole. {} Choose another place with -o FILE.igt",
        file.path(), *failure, file.give_up()));
  }
  return !failure;
}

bool SavedTraces::finish(Recording& recording, bool keeps_earlier) {
  keeps_earlier_ = keeps_earlier;
  const size_t count = traces_.size();
  traces_.remove_if([&](Saved& trace) { return !settle(trace, recording); });
  return traces_.size() == count;
}

void SavedTraces::announce(bool quiet) {
  const bool names_them = !quiet && environment_value(remote::kRemoteVariable).empty();
  for (Saved& each : traces_) {
    if (keeps_earlier_ && each.file.replaces()) {
      keep_earlier(each.file);
    } else if (names_them) {
      print_notice("Trace saved as " + each.file.path());
    }
  }
}

void state_run_facts(Recording& recording, const std::vector<std::string>& command) {
  recording.state(fact::kCommand, command);
  recording.state(fact::kHost, host_name());
  recording.state(fact::kStarted, utc_text(std::time(nullptr)) + "Z");
  recording.state(fact::kVersionOf.of("igt"), kVersion);
}

End own_cost() { return {read_clock_ns(CLOCK_PROCESS_CPUTIME_ID), own_peak_memory_bytes()}; }

}  // namespace igt
