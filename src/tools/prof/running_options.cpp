// The options that igt prof and igt attach share for a program that runs for long.
#include "base/strings.h"
#include "base/units.h"
#include "tools/prof/options.h"

namespace igt {
namespace {

constexpr int64_t kUnaskedRate = 50, kUsualRate = 1000, kHighestRate = 10'000;
constexpr int64_t kLeastKeptBytes = 1 << 20, kMostKeptBytes = int64_t{64} << 30;

// "30m" is a time, and "30M" a size.
void set_keep(ProfOptions& options, const std::string& text) {
  Keep& keep = options.keep ? *options.keep : options.keep.emplace();
  if (text.find_first_of("KMGTBkgb") != std::string::npos) {
    const int64_t bytes = parse_bytes(text);
    if (bytes < kLeastKeptBytes || bytes > kMostKeptBytes)
      throw Error("a size must be from 1M to 64G");
    keep.bytes = static_cast<size_t>(bytes);
  } else if (*(keep.time_ns = parse_duration_ns(text, kSecond)) < kSecond) {
    throw Error("a time must be 1s or more", "Write it like 30s, 10min or 64M.");
  }
  options.keep_text += (options.keep_text.empty() ? "" : ",") + std::string(trim(text));
}

void add_slow_limit(ProfOptions& options, const std::string& text) {
  const size_t equals = text.rfind('=');
  const SlowLimit limit{equals != std::string::npos ? text.substr(0, equals) : "",
                        parse_positive_duration_ns(text.substr(equals + 1), kSecond)};
  options.slow_limits.push_back(limit);
}

}  // namespace

void add_running_options(CommandLine& line, ProfOptions& options) {
  line.flag("--stacks", options.recorder.collect.stacks,
            "Record who launched each kernel, in native and\nPython frames");
  line.flag("--cpu", options.samples_host,
            "Sample the host's threads, running or waiting, and\nsay what they did while the GPU "
            "was idle");
  line.option(
      "--cpu-rate", "HZ",
      "Samples a second for --cpu (default: 1000). 0 also\nturns off the slow sampling of Python's "
      "lines",
      [&](const std::string& text) { options.sample_rate = parse_integer(text, 0, kHighestRate); });
  line.flag("--live", options.live, "Show the busiest kernels each second, as top does");
  line.flag("--start-paused", options.recorder.starts_paused,
            "Record nothing until 'igt ctl PID start'");
  line.option(
      "--keep-last", "TIME|SIZE",
      "Hold only the recent past, in memory: like 30s or\n64M. It is written at the end, on a "
      "crash and on\n'igt ctl PID dump'",
      [&](const std::string& text) { set_keep(options, text); });
  line.option("--dump-slow", "[RANGE=]TIME",
              "With --keep-last: write it when an iteration, or a\nrange of that name or glob, "
              "takes longer",
              [&](const std::string& text) { add_slow_limit(options, text); });
}

void resolve_running_options(const CommandLine& line, ProfOptions& options) {
  RecorderOptions& recorder = options.recorder;
  options.power |= line.was_typed("power-device");
  recorder.collect.operators = options.report.operators;
  recorder.collect.stacks |= options.report.operators;
  const bool is_asked = options.samples_host || line.was_typed("cpu-rate");
  if (options.sample_rate != 0) {
    const int64_t rate = is_asked ? options.sample_rate.value_or(kUsualRate) : kUnaskedRate;
    recorder.sampling = {kSecond / rate, !is_asked};
  }
  if (!options.slow_limits.empty() && !options.keep)
    throw Error("--dump-slow writes what --keep-last holds", "Add one, such as --keep-last 30s.");
  if ((options.keep || recorder.starts_paused) && options.repeat > 1) {
    throw Error(
        std::string(options.keep ? "--keep-last" : "--start-paused") + " is for one long run",
        "Leave out --repeat.");
  }
}

}  // namespace igt
