#include "tools/prof/options.h"

#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr int kRepeatLimit = 10'000;

constexpr const char* kFooter =
    R"(Options end at PROGRAM. Each can also be set as IGT_NAME or in igt.toml.

Examples:
  igt prof ./app --its-flag              print the summary and save report1.igt
  igt prof --nvtx python train.py        group kernels by NVTX range
  igt prof -o report.json gaussian_demo  write JSON too
  igt prof --trace gpu,'cudaMem*' ./app  all GPU work, and only those calls
  igt prof --delay 30 --duration 5 ./app record five seconds of a long run

Overhead on an H200: 14% of a launch-bound PyTorch step (nsys: 39%), and as much
as nsys on a loop of empty kernels.

Exit status: the program's own, or 128 + its signal; 125 igt failed;
126 the program cannot be executed; 127 it was not found.)";

void add_trace_words(const std::string& text, std::vector<std::string>& words) {
  for (const auto& piece : split(text, ',')) {
    const std::string word(trim(piece));
    const bool function =
        starts_with(word, "cu") || starts_with(word, "cl") || word.find_first_of("*?[") < 2;
    if (word != "api" && word != "gpu" && (!function || word == "cuda")) {
      throw Error(
          "'" + word + "' is not api, gpu or the name of a CUDA or OpenCL function",
          "For example: --trace api,gpu or --trace 'cudaMemcpy*'. Ranges are always recorded.");
    }
    words.push_back(word);
  }
}

void apply_trace_words(const std::vector<std::string>& words, CollectSettings& collect) {
  if (words.empty()) return;
  collect.default_calls = collect.all_work = false;
  std::vector<std::string> patterns;
  for (const auto& word : words) {
    collect.all_calls |= word == "api";
    collect.all_work |= word == "gpu";
    if (word != "api" && word != "gpu") patterns.push_back(word);
  }
  const std::string list = join(patterns, ",");
  if (list.size() >= collect.call_patterns.size()) {
    throw Error("--trace names more than 2,047 bytes of functions",
                "Use globs, such as 'cudaMem*'.");
  }
  list.copy(collect.call_patterns.data(), list.size());
}

void add_recording_options(CommandLine& line, ProfOptions& options) {
  RecorderOptions& recorder = options.recorder;
  line.option("--trace", "LIST",
              "What to record: gpu (all device work), api (every\n"
              "call), or function names and globs (those calls and\n"
              "their work). Default: gpu, and the calls that\n"
              "launch, copy, allocate or wait",
              [&](const std::string& text) { add_trace_words(text, options.trace); });
  line.option(
      "--delay", "TIME", "Collect after TIME: seconds, or like 500ms",
      [&](const std::string& text) { recorder.delay_ns = parse_duration_ns(text, kSecond); });
  line.option("--duration", "TIME", "Collect for TIME; the program runs on to its end",
              [&](const std::string& text) {
                recorder.duration_ns = parse_duration_ns(text, kSecond);
                if (recorder.duration_ns == 0) throw Error("it must be above zero");
              });
  line.flag("--inject", recorder.collect.only_marked,
            "Collect only inside igt_prof_begin and _end, or\ncudaProfilerStart and Stop");
  line.option("--repeat", "N", "Run N times; give each kernel's mean and variance",
              [&](const std::string& text) {
                options.repeat = static_cast<int>(parse_integer(text, 1, kRepeatLimit));
              });
  line.option("--wait", "main|all", "End with the program (default), or with its last\ndescendant",
              [&](const std::string& text) {
                recorder.wait_for_all = parse_choice(text, {"main", "all"}) == 1;
              });
  line.flag("--no-save", options.no_save, "Do not keep the trace as reportN.igt");
  line.option("--opencl-hook", "HOW",
              "auto (default), layer, or preload for a loader that\nhas no layers",
              [&](const std::string& text) {
                options.opencl_hook =
                    static_cast<OpenClHook>(parse_choice(text, {"auto", "layer", "preload"}));
              });
  line.direct_option("--cupti", "PATH", "The libcupti.so to use, or its folder",
                     [&](const std::string& path) { options.cupti = path; });
}

}  // namespace

std::optional<ProfOptions> parse_prof_options(const std::vector<std::string>& words) {
  ProfOptions options;
  options.cupti = environment_value("IGT_CUPTI");
  CommandLine line({"prof", "PROGRAM [ARGS...]",
                    "Run a CUDA or OpenCL program and say where its time went.", kFooter});
  line.direct_option("--target", "PROGRAM", "The program, with its arguments after --",
                     [&](const std::string& name) {
                       if (!options.command.empty())
                         throw Error("igt prof runs one program",
                                     "Put several in a script, and profile that.");
                       options.command = {name};
                     });
  add_output_options(line, options.output);
  add_report_options(line, options.report);
  add_recording_options(line, options);
  const auto operands = line.parse(words, CommandLine::Operands::kEndOptions);
  if (!operands) return std::nullopt;

  options.command.insert(options.command.end(), operands->begin(), operands->end());
  if (options.command.empty() || options.command[0].empty()) {
    throw Error("no program to run", "Try 'igt prof gaussian_demo', or see 'igt prof --help'.");
  }
  apply_trace_words(options.trace, options.recorder.collect);
  return options;
}

}  // namespace igt
