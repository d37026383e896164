// One 'igt nvprof': igt prof's run, with other words and another layout.
#include <fmt/core.h>

#include "analysis/summary/summarizer.h"
#include "analysis/summary/summary_report.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "build_info.h"
#include "present/nvprof/results.h"
#include "tools/prof/commands.h"
#include "tools/prof/launching.h"
#include "tools/prof/nvprof/options.h"
#include "trace/import/import.h"

namespace igt::nvprof {
namespace {

constexpr const char* kNoProcess = "========";

// Where the text goes. A file is opened at once, so that a bad name is refused early.
class Log {
 public:
  explicit Log(const Options& options) : name_(options.log_file), is_silent_(options.quiet) {
    if (name_.empty() || name_ == "%1" || name_ == "%2") return;
    if (!contains(name_, "%p")) file_.emplace(own_output_name(name_, 0));
    name_for_pid_ = !file_;
  }

  void open(pid_t pid) {
    if (name_for_pid_) file_.emplace(own_output_name(name_, pid));
  }

  void write(std::string_view text) {
    if (!is_silent_) held_.append(text);
    if (held_.size() > 1 << 16) flush();
  }

  void flush() {
    if (file_ && !open_) {
      file_->refuse_any_of({}, Writes::kReport);
      open_ = file_->begin();
      file_->show();
    }
    const int fd = open_ ? open_.get() : name_ == "%1" ? STDOUT_FILENO : STDERR_FILENO;
    if (!write_all(fd, std::exchange(held_, {})) && fd != STDERR_FILENO)
      throw errno_error("cannot write '" + name_ + "'");
  }

  void close() {
    flush();
    if (file_) file_->commit();
  }

 private:
  const std::string name_;
  const bool is_silent_;
  bool name_for_pid_ = false;
  std::optional<OutputFile> file_;
  Fd open_;
  std::string held_;
};

void print_part(const Part& part, const std::string& command, bool with_metrics) {
  const Choices& options = part.options;
  if (!command.empty()) part.say("Profiling application: " + command);
  part.say("Profiling result:");
  if (options.gpu_trace || options.api_trace) print_traces(part);
  if (options.gpu_summary || options.api_summary) print_summaries(part);
  if (with_metrics && !options.metrics.empty()) print_metrics(part);
}

void print_results(Trace& trace, const Options& options, const Sink& sink,
                   const std::string& mark) {
  const Catalog& catalog = trace.catalog();
  const auto& processes = catalog.processes();
  const Part whole{trace, options, sink, mark};
  if (options.prints_any() && (!options.per_process || processes.size() < 2)) {
    print_part(whole, mark == kNoProcess ? "" : join(catalog.fact(fact::kCommand), " "), true);
  } else if (options.prints_any()) {
    for (const auto& [id, each] : processes)
      print_part({trace, options, sink, fmt::format("=={}==", each.pid), id}, each.command, false);
    if (!options.metrics.empty()) print_metrics(whole);
  }
  const Summary summary = summarize(trace, {});
  for (const std::string& warning : make_summary_report(summary, {}).warnings)
    whole.say("Warning: " + warning);
}

int profile(Options& options, Log& log, const Sink& sink) {
  auto prof = parse_prof_options(options.prof_words);
  if (!prof) return 0;
  prof->output = {};
  prof->output.quiet = true;
  std::string mark, saved_as;
  bool replaces = false;
  if (!options.export_to.empty())
    prof->output.names = {prof->output.trace_name = options.export_to};
  prof->before_start = [&](pid_t pid) {
    saved_as = options.export_to.empty() ? "" : own_output_name(options.export_to, pid);
    replaces = path_exists(saved_as);
    if (replaces && !options.overwrites)
      throw Error("'" + saved_as + "' exists already", "Add -f to replace it.");
    log.open(pid);
    mark = fmt::format("=={}==", pid);
    sink(fmt::format("{} NVPROF is profiling process {}, command: {}\n", mark, pid,
                     printable(join(prof->command, " "))));
    log.flush();
  };
  prof->print_instead = [&](Trace& trace, bool keeps_earlier_files) {
    print_results(trace, options, sink, mark);
    if (!saved_as.empty() && !(keeps_earlier_files && replaces))
      sink(mark + " Generated result file: " + printable(real_path(saved_as)) + "\n");
    keeps_earlier_files ? log.flush() : log.close();
  };
  return launch_and_record(*prof);
}

}  // namespace
}  // namespace igt::nvprof

int igt::run_nvprof(const std::vector<std::string>& words) {
  using namespace nvprof;  // NOLINT(google-build-using-namespace)
  auto options = parse_options(words);
  if (!options) return 0;
  const Sink to_output = [](std::string_view text) { write_all(STDOUT_FILENO, text); };
  if (options->prints_version)
    return to_output(fmt::format("nvprof: igt {}, with nvprof's options\n", kVersion)), 0;
  if (options->queries_metrics) return print_metric_list(to_output), 0;

  Log log(*options);
  const Sink sink = [&](std::string_view text) { log.write(text); };
  for (const std::string& notice : options->notices)
    sink(fmt::format("{} Warning: {}.\n", kNoProcess, notice));
  if (options->import.empty()) return profile(*options, log, sink);
  if (!options->log_file.empty() && real_path(options->log_file) == real_path(options->import) &&
      path_exists(options->import))
    throw Error("'" + options->import + "' is an input too", "Choose another --log-file.");
  Trace trace = open_trace(options->import);
  log.open(getpid());
  print_results(trace, *options, sink, kNoProcess);
  log.close();
  return 0;
}
