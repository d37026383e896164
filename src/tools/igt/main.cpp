// igt itself holds the commands that need no collector, and hands the rest on to igt-NAME.
#include <fmt/core.h>

#include <array>

#include "base/process.h"
#include "base/strings.h"
#include "build_info.h"
#include "cli/installation.h"
#include "cli/options/option_texts.h"
#include "cli/options/spelling.h"
#include "cli/terminal/console.h"
#include "remote/link.h"
#include "tools/igt/commands.h"

namespace igt {
namespace {

struct Subcommand {
  const char* name;
  const char* summary;
  int (*run)(const std::vector<std::string>&);  // null: another executable has it
  const char* tool = name;
};

constexpr std::array<Subcommand, 14> kSubcommands{{
    {"prof", "Run a program, record it and print where its time went", nullptr},
    {"attach", "Record a program that is running already", nullptr, "prof"},
    {"ctl", "Start, pause or dump a recording from outside", nullptr, "prof"},
    {"debug", "Stop a program at its calls, kernels and errors", nullptr, "prof"},
    {"report", "Print a report from saved traces, igt's or another tool's", run_report},
    {"view", "Open the timeline in a browser", run_view},
    {"diff", "Compare two runs, and fail a build that got slower", run_diff},
    {"query", "Ask traces a question in SQL", run_query},
    {"export", "Convert traces to Perfetto, Chrome JSON, SQLite, CSV or a web page", run_export},
    {"mem", "Run a program and find its bad accesses and leaks of device memory", nullptr},
    {"kern", "Read a kernel binary, and catch a bad launch before it runs", nullptr},
    {"power", "Record power, temperature, clocks and throttling", nullptr},
    {"nvprof", "Profile with nvprof's options and output format", nullptr, "prof"},
    {"doctor", "Say what works on this machine, and how to fix the rest", run_doctor},
}};

constexpr const char* kSummary = "igt shows what programs do on the GPU.";

constexpr const char* kExamples = R"(
Examples:
  igt prof ./app
  igt prof -o report.json python train.py
  igt attach 4242 --duration 5 --cpu
  igt report --top 5 report1.igt
  igt diff report1.igt report2.igt
  igt view report1.igt
  igt mem --leak-check=full ./app
  igt kern --block 1024 ./app
  igt power --duration 30 -o power.csv

'igt COMMAND --help' has each command's options and overhead.)";

std::string overview() {
  std::string text;
  for (const Subcommand& each : kSubcommands)
    text += fmt::format("  {:<8}{}\n", each.name, each.summary);
  return text + kExamples;
}

std::string usage() {
  return fmt::format("{}\n\nUsage: igt COMMAND [options]\n\n{}\n", kSummary, overview());
}

int print(const std::string& text) { return write_all(STDOUT_FILENO, text) ? 0 : kBadInput; }

[[noreturn]] void hand_over(const Subcommand& command, std::vector<std::string> words) {
  const std::string path = bin_folder() + "/igt-" + command.tool;
  words.insert(words.begin(), bin_folder() + "/igt-" + command.name);
  execv(path.c_str(), pointers_to(words).data());
  throw errno_error(
      "cannot run " + path,
      fmt::format("Install the package igt-{}, or build igt with that tool switched on.",
                  command.tool));
}

std::string hint_for(const std::string& word) {
  if (ends_with(word, ".igt")) return "To read a trace: igt report " + word;
  if (contains(word, "/")) return "To profile a program: igt prof " + word;
  for (const Subcommand& each : kSubcommands) {
    if (looks_like(word, each.name)) return fmt::format("Did you mean 'igt {}'?", each.name);
  }
  return "See 'igt --help'.";
}

int run(const Subcommand& command, const std::vector<std::string>& words) {
  if (command.run == nullptr) hand_over(command, words);
  return command.run(words);
}

int complete(std::vector<std::string> words) {
  std::string lines;
  for (const Subcommand& each : kSubcommands) {
    if (words.size() > 1 && words[0] == each.name)
      return words[0] = kCompleteFlag, run(each, words);
    const bool is_installed =
        each.run != nullptr || path_exists(bin_folder() + "/igt-" + each.tool);
    if (words.size() == 1 && is_installed && starts_with(each.name, words[0]))
      lines += fmt::format("{}\t{}\n", each.name, each.summary);
  }
  return print(lines);
}

int dispatch(std::vector<std::string> words) {
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words.empty()) {
    write_all(STDERR_FILENO, usage());
    return kBadInput;
  }
  const std::string name = words[0];
  words.erase(words.begin());
  if (name == "--help" || name == "-h" || name == "help") return print(usage());
  if (name == "--version" || name == "-V" || name == "version")
    return print(fmt::format("igt {}\n", kVersion));
  if (name == kManualFlag)
    return print(manual_page({"", "COMMAND [options]", kSummary, "Commands:\n" + overview()}, {}));
  if (name == kCompleteFlag) return complete(words);
  if (name == remote::kCommand) return run_remote_side(words);
  for (const Subcommand& each : kSubcommands) {
    if (name == each.name) return run(each, words);
  }
  throw Error("'" + name + "' is not a command of igt", hint_for(name));
}

}  // namespace
}  // namespace igt

int main(int count, char** words) {
  igt::reserve_standard_streams();
  try {
    std::vector<std::string> rest(words + 1, words + count);
    if (igt::file_name(words[0]) == "nvprof") rest.insert(rest.begin(), "nvprof");
    return igt::dispatch(rest);
  } catch (const std::exception& error) {
    igt::print_error(error);
    return igt::kBadInput;
  }
}
