#include "cli/trace_input.h"

#include <fmt/core.h>

#include "analysis/explain/explanation.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/unicode.h"
#include "base/units.h"
#include "cli/terminal/progress.h"
#include "trace/import/import.h"

namespace igt {
namespace {

void add_words(Narrowing& narrowing, const std::string& words) {
  narrowing.words += (narrowing.words.empty() ? "" : " ") + words;
}

void set_bound(Narrowing& narrowing, int64_t TimeWindow::* bound, const char* word,
               const std::string& text) {
  TimeWindow& window = narrowing.started ? *narrowing.started : narrowing.started.emplace();
  window.*bound = parse_duration_ns(text, kSecond);
  if (window.to_ns <= std::max<int64_t>(window.from_ns, 0))
    throw Error("it must come after the start, or after --from");
  add_words(narrowing, word + format_duration(window.*bound));
}

void set_iterations(InputOptions& options, const std::string& text) {
  const size_t dash = text.find('-', 1);
  const int64_t first = parse_integer(text.substr(0, dash), 1, INT32_MAX);
  const int64_t last =
      dash == std::string::npos ? first : parse_integer(text.substr(dash + 1), first, INT32_MAX);
  options.iterations = {first, last};
  add_words(options.narrowing, first == last ? fmt::format("iteration {}", first)
                                             : fmt::format("iterations {} to {}", first, last));
}

Trace open_with_progress(const std::string& path, bool quiet) {
  Progress progress(quiet);
  const std::string name = elide(printable(file_name(path)), 40, 20);
  return open_trace(path, [&](double share) {
    progress.show(fmt::format("Reading {}: {:.0f}%", name, 100 * share));
  });
}

}  // namespace

void add_narrowing_options(CommandLine& line, InputOptions& options) {
  Narrowing& narrowing = options.narrowing;
  line.direct_option("--iteration", "N[-M]", "Only that iteration, or those; they count from 1",
                     [&](const std::string& text) { set_iterations(options, text); });
  line.direct_option("--range", "NAME", "Only what is inside ranges of that name or glob",
                     [&](const std::string& name) {
                       if (narrowing.range)
                         throw Error("it is given twice", "Name one, with * where they differ.");
                       narrowing.range = name;
                       add_words(narrowing, "inside '" + name + "'");
                     });
  line.direct_option(
      "--from", "TIME", "Only what starts after TIME: seconds from the\nstart, or like 500ms",
      [&](const std::string& text) { set_bound(narrowing, &TimeWindow::from_ns, "from ", text); });
  line.direct_option("--to", "TIME", "Only what starts before TIME", [&](const std::string& text) {
    set_bound(narrowing, &TimeWindow::to_ns, "up to ", text);
  });
}

void refuse_to_narrow_report(const std::string& path, const InputOptions& options) {
  if (options.narrowing.words.empty()) return;
  throw Error("cannot narrow '" + path + "': it is a report, which has no events",
              "Give its trace.");
}

Trace read_trace(const std::string& path, const InputOptions& options, bool quiet) {
  Trace trace = open_with_progress(path, quiet);
  if (options.narrowing.words.empty()) return trace;
  try {
    Narrowing narrowing = options.narrowing;
    if (const auto& wanted = options.iterations)
      select_iterations(trace, wanted->first, wanted->second, narrowing);
    return narrow(trace, narrowing);
  } catch (const Error& error) {
    throw Error("cannot narrow '" + path + "': " + error.what(), error.fix());
  }
}

void add_input_warnings(const Trace& trace, std::vector<std::string>& warnings) {
  const Catalog& catalog = trace.catalog();
  for (const Note& note : catalog.notes()) warnings.push_back(note.text);
  if (has_losses(catalog.tallies())) {
    warnings.push_back("'" + trace.name() + "' is incomplete; 'igt report' says what it lacks");
  }
}

}  // namespace igt
