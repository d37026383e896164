#include "cli/outputs/trace_page.h"

#include <fmt/core.h>

#include "base/unicode.h"
#include "cli/terminal/progress.h"

namespace igt {

void prepare_with_progress(Documents& documents, bool quiet) {
  Progress progress(quiet);
  documents.prepare([&](const std::string& name, double share) {
    progress.show(fmt::format("Indexing {}: {:.0f}%", elide(printable(file_name(name)), 40, 20),
                              100 * share));
  });
}

void TracePage::add_saved_report(const std::string& path) {
  if (auto json = read_saved_report(path)) inputs_.push_back({path, std::move(*json), {}});
}

void TracePage::write(const Report* report, const std::string& title, const Sink& sink) {
  if (!std::exchange(is_prepared_, true)) {
    std::string json = report != nullptr ? json_for_page(*report) : "";
    if (report != nullptr && (inputs_.size() != 1 || !title.empty()))
      documents_.add_report(title, std::exchange(json, {}));
    for (Input& input : inputs_) {
      input.trace ? documents_.add_trace(std::move(*input.trace), json)
                  : documents_.add_report(input.name, std::move(input.report));
    }
  }
  prepare_with_progress(documents_, quiet_);
  documents_.write_page(sink);
}

}  // namespace igt
