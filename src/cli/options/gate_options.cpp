#include "cli/options/gate_options.h"

#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/file.h"
#include "base/mapped_file.h"
#include "base/strings.h"
#include "cli/outputs/trace_page.h"

namespace igt {
namespace {

double parse_percent(std::string_view given) {
  std::string_view text = trim(given);
  if (ends_with(text, "%")) text.remove_suffix(1);
  double percent = -1;
  if (std::from_chars(text.begin(), text.end(), percent).ptr != text.end() || std::isnan(percent) ||
      percent < 0 || percent > 1e9) {
    throw Error("'" + std::string(given) + "' is not a percentage", "Write it like 10 or 2.5.");
  }
  return percent;
}

bool add_if_report(Side& side, const std::string& path, int64_t warmup) {
  return is_regular_file(path) && add_json_report(side, path, MappedFile(path).bytes(), warmup);
}

}  // namespace

void add_gate_options(CommandLine& line, GateOptions& options) {
  line.share_section("diff", {"threshold", "thresholds", "min-share", "warmup", "gate"});
  line.option("--threshold", "PCT", "How much slower is a regression (default: 10)",
              [&](const std::string& text) { options.threshold_pct = parse_percent(text); });
  line.option("--thresholds", "NAME=PCT", "The same for a name or glob; may be repeated",
              [&](const std::string& text) {
                const size_t equals = text.rfind('=');
                if (equals == std::string::npos || equals == 0)
                  throw Error("'" + text + "' is not NAME=PCT", "Write it like 'gemm*=5'.");
                options.thresholds.emplace_back(text.substr(0, equals),
                                                parse_percent(text.substr(equals + 1)));
              });
  line.option("--min-share", "PCT", "Ignore kernels under PCT of all kernel time\n(default: 1)",
              [&](const std::string& text) { options.min_share_pct = parse_percent(text); });
  line.option("--warmup", "N",
              "Leave out the first N launches of each kernel and\nshape (default: 1)",
              [&](const std::string& text) { options.warmup = parse_integer(text, 0, INT32_MAX); });
  line.option("--gate", "LIST",
              "Which regressions fail the run: kernels (default),\ntransfers, ranges",
              [&options, given = false](const std::string& text) mutable {
                if (!std::exchange(given, true)) options.gated.clear();
                for (const std::string& word : split(text, ',')) {
                  options.gated.insert(static_cast<Subject>(parse_choice(
                      std::string(trim(word)), {kSubjectWords.begin(), kSubjectWords.end()})));
                }
              });
}

Side read_side(const std::vector<std::string>& paths, const InputOptions& input, int64_t warmup,
               bool quiet, TracePage* page) {
  Side side;
  for (const std::string& path : paths) {
    if (!add_if_report(side, path, warmup)) {
      Trace trace = read_trace(path, input, quiet);
      add_trace(side, trace, warmup);
      if (page != nullptr) page->add(std::move(trace));
    } else {
      refuse_to_narrow_report(path, input);
      if (page != nullptr) page->add_saved_report(path);
    }
  }
  return side;
}

}  // namespace igt
