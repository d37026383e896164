// For commands whose .html output has the timelines of their traces.
#pragma once

#include "present/view/documents.h"

namespace igt {

// On a terminal it shows its progress, unless quiet.
void prepare_with_progress(Documents& documents, bool quiet);

// Writes the traces' page, led by the command's own report. With one trace and no `title`, the
// report is that trace's. It may be called again, for another file.
class TracePage {
 public:
  TracePage(ViewOptions options, bool quiet) : documents_(std::move(options)), quiet_(quiet) {}

  void add(Trace trace) { inputs_.push_back({trace.name(), "", std::move(trace)}); }
  void add_saved_report(const std::string& path);

  void write(const Report* report, const std::string& title, const Sink& sink);

 private:
  struct Input {
    std::string name, report;
    std::optional<Trace> trace;
  };

  std::vector<Input> inputs_;
  Documents documents_;
  const bool quiet_;
  bool is_prepared_ = false;
};

}  // namespace igt
