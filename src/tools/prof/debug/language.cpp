#include "tools/prof/debug/language.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "cli/options/command_line.h"
#include "cli/options/spelling.h"

namespace igt::debug {
namespace {

constexpr size_t kLongestPattern = 4096;
constexpr size_t kAny = SIZE_MAX;

struct Syntax {
  const char* names;  // the first is its own
  const char* operands;
  size_t fewest_numbers, most_numbers;
  const char* summary;
  const char* more = "";
};

// In the order of Verb.
constexpr Syntax kSyntax[] = {
    {"break b", "NAME | error", 0, 0, "Stop before a call or a kernel, or after any error",
     "NAME is a name or a glob. A kernel may be given without its namespaces, template\n"
     "arguments and parameters.\n"
     "  break cudaMemcpy*      break call NAME      only functions\n"
     "  break blur             break kernel [NAME]  only kernels; with no NAME, each one\n"
     "  break error            break error NAME     only failures of those functions\n"},
    {"tbreak", "NAME | error", 0, 0, "The same, for one stop"},
    {"delete d", "[N...]", 0, kAny, "Remove those breakpoints, or all"},
    {"disable", "[N...]", 0, kAny, "Turn those breakpoints off, or all"},
    {"enable", "[N...]", 0, kAny, "Turn them on again"},
    {"ignore", "N COUNT", 2, 2, "Skip breakpoint N the next COUNT times"},
    {"run r", "", 0, 0, "Start the program"},
    {"continue c", "[all]", 0, 0, "Go on to the next stop",
     "Where other threads have stopped meanwhile, the next of them is shown. 'continue all'\n"
     "lets those go too.\n"},
    {"step s next n", "[COUNT]", 0, 1, "Run this call, and stop before the thread's next",
     "Before the program has started, it stops at the first call.\n"},
    {"finish f", "", 0, 0, "Run this call, and stop as it returns"},
    {"profile p", "[SECONDS]", 0, 1, "Run this launch, and show its kernel's details",
     "The thread stops as the launch returns. igt waits 30 seconds for the kernel, or SECONDS.\n"},
    {"args", "", 0, 0, "Show the call's arguments, and its kernel's"},
    {"result", "", 0, 0, "Show what the call returned"},
    {"bt backtrace where", "[COUNT]", 0, 1, "Show the host's stack"},
    {"info i", "TOPIC", 0, 0, "Breakpoints, allocations, streams, modules or threads",
     "Allocations, streams and modules are those alive in the stopped thread's process.\n"},
    {"thread t", "N", 1, 1, "Switch to another stopped thread"},
    {"help h ?", "[COMMAND]", 0, 0, "Show this list, or more on a command"},
    {"quit q detach exit", "", 0, 0, "Stop debugging, and let the program run on"},
    {"kill", "", 0, 0, "End the program with SIGKILL"},
};

// In the order of Topic, and then the names of commands that gdb has under info.
constexpr const char* kTopics[] = {"breakpoints",    "allocations memory a",
                                   "streams queues", "modules programs m",
                                   "threads",        "args"};

constexpr std::pair<const char*, Trigger::Kind> kKinds[] = {
    {"call", Trigger::kCall}, {"kernel", Trigger::kKernel}, {"error", Trigger::kError}};

const Syntax& syntax_of(Verb verb) { return kSyntax[static_cast<size_t>(verb)]; }
std::string first_of(const char* names) { return split(names, ' ')[0]; }

std::string usage_of(const Syntax& syntax) {
  return std::string(trim(first_of(syntax.names) + " " + syntax.operands));
}

std::string take_word(std::string_view& rest) {
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
  rest = trim(rest.substr(word.size()));
  return std::string(word);
}

// By a whole name, or by a start that only one choice has.
size_t choose(const std::string& word, const std::vector<const char*>& choices, const char* what,
              const std::string& fix) {
  std::vector<std::string> begun;
  size_t chosen = 0;
  std::string near;
  for (size_t i = 0; i < choices.size(); ++i) {
    const auto names = split(choices[i], ' ');
    if (std::count(names.begin(), names.end(), word) > 0) return i;
    const auto is_begun = [&](const std::string& name) { return starts_with(name, word); };
    if (const auto name = std::find_if(names.begin(), names.end(), is_begun); name != names.end()) {
      begun.push_back(*name);
      chosen = i;
    }
    if (near.empty() && looks_like(word, names[0])) near = names[0];
  }
  if (begun.size() == 1) return chosen;
  if (!begun.empty())
    throw Error("'" + word + "' may be " + join(begun, " or "), "Type more of it.");
  throw Error("'" + word + "' is not " + what, near.empty() ? fix : "Did you mean " + near + "?");
}

Verb verb_named(const std::string& word) {
  std::vector<const char*> names;
  for (const Syntax& each : kSyntax) names.push_back(each.names);
  return static_cast<Verb>(choose(word, names, "a command", "'help' lists them."));
}

Trigger parse_trigger(std::string_view rest) {
  Trigger trigger;
  std::string_view after = rest;
  const std::string first = take_word(after);
  for (const auto& [word, kind] : kKinds) {
    if (first != word) continue;
    trigger.kind = kind;
    rest = after.empty() ? "*" : after;
  }
  if (rest.size() >= 2 && (rest[0] == '"' || rest[0] == '\'') && rest.back() == rest[0]) {
    rest = rest.substr(1, rest.size() - 2);
  }
  if (rest.empty()) {
    throw Error("a breakpoint needs a name",
                "Try 'break cudaMalloc', 'break kernel' or 'break error'.");
  }
  if (rest.size() > kLongestPattern)
    throw Error("that name is too long", "Use a glob, like 'blur*'.");
  trigger.pattern = rest;
  return trigger;
}

std::string trigger_text(const Trigger& trigger) {
  std::string_view rest = trigger.pattern;
  const std::string first = take_word(rest);
  std::string text;
  bool needs_quotes =
      trim(trigger.pattern) != trigger.pattern || first[0] == '"' || first[0] == '\'';
  for (const auto& [word, kind] : kKinds) {
    if (kind == trigger.kind) text = std::string(word) + " ";
    needs_quotes |= first == word;
  }
  return text + (needs_quotes ? "'" + trigger.pattern + "'" : trigger.pattern);
}

void parse_topic(const std::string& word, Command& command) {
  constexpr const char* kFix = "Give breakpoints, allocations, streams, modules or threads.";
  if (word.empty()) throw Error("info needs a topic", kFix);
  const size_t topic = choose(word, {std::begin(kTopics), std::end(kTopics)}, "a topic", kFix);
  if (topic > static_cast<size_t>(Topic::kThreads)) {
    command.verb = Verb::kArgs;
  } else {
    command.topic = static_cast<Topic>(topic);
  }
}

}  // namespace

std::optional<Command> parse_command(std::string_view line) {
  std::string_view rest = trim(line.substr(0, std::min(line.find(" # "), line.find("\t# "))));
  if (rest.empty() || rest[0] == '#') return std::nullopt;
  if (std::any_of(rest.begin(), rest.end(), [](unsigned char c) { return c < ' ' && c != '\t'; })) {
    throw Error("a command is one line of text, with no control characters");
  }
  Command command{verb_named(take_word(rest))};
  const Syntax& syntax = syntax_of(command.verb);
  const std::string usage = "Write '" + usage_of(syntax) + "'.";
  if (command.verb == Verb::kBreak || command.verb == Verb::kBreakOnce) {
    command.trigger = parse_trigger(std::exchange(rest, {}));
  } else if (command.verb == Verb::kInfo) {
    parse_topic(take_word(rest), command);
  } else if (command.verb == Verb::kHelp && !rest.empty()) {
    command.about = verb_named(take_word(rest));
  } else if (command.verb == Verb::kContinue && rest == "all") {
    command.all = true;
    rest = {};
  }
  while (!rest.empty() && command.numbers.size() < syntax.most_numbers) {
    const bool is_count = command.verb == Verb::kIgnore && !command.numbers.empty();
    try {
      command.numbers.push_back(parse_integer(take_word(rest), is_count ? 0 : 1, INT32_MAX));
    } catch (const Error& error) {
      throw Error(error.what(), usage);
    }
  }
  const std::string name = first_of(syntax.names);
  if (!rest.empty()) {
    throw Error(
        name + " does not take '" + std::string(rest) + "'",
        command.verb == Verb::kRun ? "The program's arguments go on igt's command line." : usage);
  }
  if (command.numbers.size() < syntax.fewest_numbers) throw Error(name + " lacks a number", usage);
  return command;
}

std::string to_text(const Command& command) {
  std::vector<std::string> words{first_of(syntax_of(command.verb).names)};
  if (!command.trigger.pattern.empty()) words.push_back(trigger_text(command.trigger));
  if (command.verb == Verb::kInfo)
    words.push_back(first_of(kTopics[static_cast<size_t>(command.topic)]));
  if (command.about) words.push_back(first_of(syntax_of(*command.about).names));
  if (command.all) words.emplace_back("all");
  for (const int64_t number : command.numbers) words.push_back(std::to_string(number));
  return join(words, " ");
}

std::string help_text(std::optional<Verb> about) {
  std::string text;
  if (!about) {
    for (const Syntax& each : kSyntax)
      text += fmt::format("  {:<21}{}\n", usage_of(each), each.summary);
    return text;
  }
  const Syntax& syntax = syntax_of(*about);
  text = fmt::format("{}: {}.\n{}", usage_of(syntax), syntax.summary, syntax.more);
  const auto names = split(syntax.names, ' ');
  return names.size() > 1 ? text + "Also: " + join({names.begin() + 1, names.end()}, ", ") + "\n"
                          : text;
}

}  // namespace igt::debug
