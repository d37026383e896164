// igt itself holds the commands that need no collector, and hands the rest on to igt-NAME.
#include <fmt/core.h>

#include <array>

#include "base/strings.h"
#include "build_info.h"
#include "tools/common/console.h"
#include "tools/common/installation.h"
#include "tools/common/spelling.h"
#include "tools/igt/commands.h"

namespace igt {
namespace {

struct Subcommand {
  const char* name;
  const char* summary;
  int (*run)(const std::vector<std::string>&);  // null: another executable has it
  const char* tool = name;
};

constexpr std::array<Subcommand, 13> kSubcommands{{
    {"prof", "Run a program, record it and print where its time went", nullptr},
    {"attach", "Record a program that is running already", nullptr, "prof"},
    {"ctl", "Start, pause or dump a recording from outside", nullptr, "prof"},
    {"debug", "Stop a program at its calls, kernels and errors", nullptr, "prof"},
    {"report", "Print the same from saved traces, igt's or another tool's", run_report},
    {"view", "Open the timeline in a browser", run_view},
    {"diff", "Compare two runs, and fail a build that got slower", run_diff},
    {"query", "Ask traces a question in SQL", run_query},
    {"export", "Convert traces to Perfetto, Chrome JSON, SQLite, CSV or a web page", run_export},
    {"mem", "Run a program and find its bad accesses and leaks of device memory", nullptr},
    {"kern", "Read a kernel binary, and catch a bad launch before it runs", nullptr},
    {"power", "Record power, temperature, clocks and throttling", nullptr},
    {"doctor", "Say what works on this machine, and how to fix the rest", run_doctor},
}};

std::string usage() {
  std::string text = "igt shows what CUDA and OpenCL programs do on the GPU.\n\n";
  text += "Usage: igt COMMAND [options]\n\n";
  for (const Subcommand& each : kSubcommands) {
    text += fmt::format("  {:<8}{}\n", each.name, each.summary);
  }
  return text +
         "\nExamples:\n  igt prof ./app\n  igt prof -o report.json python train.py\n"
         "  igt attach 4242 --duration 5 --cpu\n"
         "  igt report --top 5 report1.igt\n  igt diff report1.igt report2.igt\n"
         "  igt view report1.igt\n  igt mem --leak-check=full ./app\n"
         "  igt kern --block 1024 ./app\n  igt power --duration 30 -o power.csv\n\n"
         "'igt COMMAND --help' has each command's options and overhead.\n";
}

[[noreturn]] void hand_over(const Subcommand& command, std::vector<std::string> words) {
  const std::string path = bin_folder() + "/igt-" + command.tool;
  std::string called = bin_folder() + "/igt-" + command.name;
  std::vector<char*> pointers{called.data()};
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(path.c_str(), pointers.data());
  throw errno_error("cannot run " + path, "Install it, or build igt with that tool switched on.");
}

std::string hint_for(const std::string& word) {
  if (ends_with(word, ".igt")) return "To read a trace: igt report " + word;
  if (contains(word, "/")) return "To profile a program: igt prof " + word;
  for (const Subcommand& each : kSubcommands) {
    if (looks_like(word, each.name)) return fmt::format("Did you mean 'igt {}'?", each.name);
  }
  return "See 'igt --help'.";
}

int dispatch(std::vector<std::string> words) {
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words.empty()) {
    write_all(STDERR_FILENO, usage());
    return kBadInput;
  }
  const std::string name = words[0];
  words.erase(words.begin());
  if (name == "--help" || name == "-h" || name == "help") {
    return write_all(STDOUT_FILENO, usage()) ? 0 : kBadInput;
  }
  if (name == "--version" || name == "-V" || name == "version") {
    return write_all(STDOUT_FILENO, fmt::format("igt {}\n", kVersion)) ? 0 : kBadInput;
  }
  for (const Subcommand& each : kSubcommands) {
    if (name != each.name) continue;
    if (each.run == nullptr) hand_over(each, words);
    return each.run(words);
  }
  throw Error("'" + name + "' is not a command of igt", hint_for(name));
}

}  // namespace
}  // namespace igt

int main(int count, char** words) {
  igt::reserve_standard_streams();
  try {
    return igt::dispatch({words + 1, words + count});
  } catch (const std::exception& error) {
    igt::print_error(error);
    return igt::kBadInput;
  }
}
