#include "cli/options/command_line.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "cli/options/option_texts.h"
#include "cli/options/settings_file.h"
#include "cli/options/spelling.h"

namespace igt {
namespace {

constexpr size_t kHelpColumn = 28;

enum class Kind { kSetting, kDirect };

std::string variable_for(const std::string& name) {
  std::string variable = "IGT_";
  for (const char c : name) variable += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return variable;
}

bool parse_switch(const std::string& text) {
  return parse_choice(CLI::detail::to_lower(text),
                      {"false", "true", "0", "1", "no", "yes", "off", "on"}) %
             2 ==
         1;
}

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string usage) : usage_(std::move(usage)) {
    column_width(kHelpColumn);
  }
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return usage_;
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_items_expected_max() > 0 ? " " + option->get_type_name() : "";
  }

 private:
  std::string usage_;
};

}  // namespace

struct CommandLine::Parser {
  struct Entry {
    CLI::Option* option;
    Kind kind;
    Setter set;

    std::string name() const { return option->get_lnames().front(); }
  };

  CLI::App app;
  Help help;
  std::string command;
  Given given;
  std::vector<Entry> entries;
  std::string shared_section;
  std::vector<std::string> shared_names;

  void add(Kind kind, const std::string& names, const std::string& value_name,
           const std::string& text, Setter set) {
    CLI::Option* option =
        value_name.empty() ? app.add_flag(names) : app.add_option(names)->type_name(value_name);
    option->description(text)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (text.empty()) option->group("");
    entries.push_back({option, kind, std::move(set)});
  }

  const Entry* entry_like(const std::string& name) const {
    for (const Entry& entry : entries) {
      if (looks_like(name, entry.name())) return &entry;
    }
    return nullptr;
  }

  std::string hint_for(const std::string& name, const std::string& dashes) const {
    if (const Entry* like = entry_like(name)) return "Did you mean " + dashes + like->name() + "?";
    return "See 'igt " + command + " --help'.";
  }

  // CLI11 cannot stop at the first operand, so the words are sorted before it sees them.
  std::vector<std::string> take_operands(const std::vector<std::string>& words, Operands mode,
                                         std::vector<std::string>& options) const {
    std::vector<std::string> operands;
    bool ended = false;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      if (!ended && word == "--") {
        ended = true;
      } else if (ended || word.size() < 2 || word[0] != '-') {
        operands.push_back(word);
        ended = ended || mode == Operands::kEndOptions;
      } else {
        const std::string name = word.substr(0, word[1] == '-' ? word.find('=') : 2);
        const std::string bare = word.substr(0, word.find('=')).substr(word[1] == '-' ? 2 : 1);
        const CLI::Option* option = app.get_option_no_throw(name);
        // -output is a slip, not -o with the value "utput".
        const bool lacks_a_dash = word[1] != '-' && app.get_option_no_throw("--" + bare) != nullptr;
        if (option == nullptr || lacks_a_dash) {
          throw Error("unknown option '" + word + "'", hint_for(bare, "--"));
        }
        if (option->get_items_expected_max() == 0) {
          options.push_back(word);
          continue;
        }
        const std::string value = word != name ? word.substr(name.size() + (word[1] == '-' ? 1 : 0))
                                  : ++i < words.size() ? words[i]
                                                       : "";
        if (value.empty()) {
          throw Error(name + " needs a value",
                      "Write " + name + " " + option->get_type_name() + ".");
        }
        options.push_back("--" + option->get_lnames().front() + "=" + value);
      }
    }
    return operands;
  }

  std::vector<OptionText> shown_options() const {
    std::vector<OptionText> options{{"h", "help", "", "Print this help"}};
    for (const Entry& entry : entries) {
      const CLI::Option& each = *entry.option;
      if (each.get_description().empty()) continue;
      options.push_back({each.get_snames().empty() ? "" : each.get_snames()[0], entry.name(),
                         each.get_items_expected_max() > 0 ? each.get_type_name() : "",
                         each.get_description()});
    }
    return options;
  }

  void apply(const Entry& entry, const std::vector<std::string>& values,
             const std::string& source) {
    try {
      for (const auto& value : values) {
        entry.set(value);
        given.emplace_back(entry.name(), value);
      }
    } catch (const Error& error) {
      throw Error(source + ": " + error.what(), error.fix());
    }
  }

  void apply_all(std::map<std::string, Setting> settings) {
    for (const Entry& entry : entries) {
      const std::string name = entry.name();
      const std::string variable = variable_for(name);
      const auto setting =
          entry.kind != Kind::kDirect ? settings.extract(name) : decltype(settings)::node_type();
      if (entry.option->count() > 0) {
        apply(entry, entry.option->results(), "--" + name);
      } else if (entry.kind != Kind::kDirect && !environment_value(variable.c_str()).empty()) {
        apply(entry, {environment_value(variable.c_str())}, variable);
      } else if (setting) {
        apply(entry, setting.mapped().values, setting.mapped().place + ": " + name);
      }
    }
    for (const auto& [name, setting] : settings) {
      // One at the top may be meant for another command.
      if (setting.in_section || (entry_like(name) != nullptr && !is_setting_elsewhere(name))) {
        throw Error(
            setting.place + ": '" + name + "' is not a setting of igt " + command,
            hint_for(name, app.get_option_no_throw("--" + name) != nullptr ? "the flag --" : ""));
      }
    }
  }
};

CommandLine::CommandLine(Help help) : parser_(std::make_unique<Parser>()) {
  CLI::App& app = parser_->app;
  app.description(help.summary + "\n");
  app.footer(help.footer);
  app.formatter(std::make_shared<HelpFormatter>(
      fmt::format("Usage: igt {} [options] {}\n", help.command, help.operands)));
  app.set_help_flag("-h,--help", "Print this help");
  parser_->command = help.command;
  parser_->help = std::move(help);
}

CommandLine::~CommandLine() = default;

void CommandLine::flag(const std::string& names, bool& value, const std::string& help) {
  parser_->add(Kind::kSetting, names, "", help,
               [&](const auto& text) { value = parse_switch(text); });
}

void CommandLine::option(const std::string& names, const std::string& value_name,
                         const std::string& help, Setter set) {
  parser_->add(Kind::kSetting, names, value_name, help, std::move(set));
}

void CommandLine::direct_option(const std::string& names, const std::string& value_name,
                                const std::string& help, Setter set) {
  parser_->add(Kind::kDirect, names, value_name, help, std::move(set));
}

void CommandLine::direct_flag(const std::string& names, bool& value, const std::string& help) {
  parser_->add(Kind::kDirect, names, "", help,
               [&](const auto& text) { value = parse_switch(text); });
}

void CommandLine::share_section(const std::string& command, std::vector<std::string> names) {
  parser_->shared_section = command;
  parser_->shared_names = std::move(names);
}

const CommandLine::Given& CommandLine::given() const { return parser_->given; }

bool CommandLine::was_typed(const std::string& name) const {
  return parser_->app.count("--" + name) > 0;
}

std::optional<std::vector<std::string>> CommandLine::parse(const std::vector<std::string>& words,
                                                           Operands operands) {
  std::string config = environment_value("IGT_CONFIG");
  direct_option("--config", "FILE", "Read settings from FILE instead of igt.toml", [](auto&) {});
  if (!words.empty() && (words[0] == kManualFlag || words[0] == kCompleteFlag)) {
    const auto shown = parser_->shown_options();
    write_all(STDOUT_FILENO,
              words[0] == kManualFlag
                  ? manual_page(parser_->help, shown)
                  : completions(parser_->help, shown, {words.begin() + 1, words.end()}));
    return std::nullopt;
  }
  std::vector<std::string> options;
  auto found = parser_->take_operands(words, operands, options);
  std::reverse(options.begin(), options.end());  // as CLI11 wants them
  try {
    parser_->app.parse(options);
  } catch (const CLI::CallForHelp&) {
    write_all(STDOUT_FILENO, parser_->app.help());
    return std::nullopt;
  } catch (const CLI::Error& error) {
    throw Error(error.what(), "See 'igt " + parser_->command + " --help'.");
  }
  const auto& given = parser_->entries.back().option->results();
  if (!given.empty()) config = given.back();
  auto settings = read_settings(parser_->command, config);
  if (!parser_->shared_names.empty()) {
    auto shared = read_settings(parser_->shared_section, config);
    for (const std::string& name : parser_->shared_names) {
      const bool has_own = settings.count(name) != 0 && settings[name].in_section;
      if (!has_own && shared.count(name) != 0) settings[name] = shared[name];
    }
  }
  parser_->apply_all(std::move(settings));
  return found;
}

int64_t parse_integer(const std::string& text, int64_t lowest, int64_t highest) {
  const std::string_view digits = trim(text);
  int64_t value = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value);
  if (failure != std::errc() || end != digits.end() || value < lowest || value > highest) {
    throw Error(fmt::format("'{}' is not a whole number from {} to {}", text, lowest, highest));
  }
  return value;
}

size_t parse_choice(const std::string& text, const std::vector<std::string>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), text);
  if (found == choices.end()) throw Error("'" + text + "' is not one of: " + join(choices, ", "));
  return static_cast<size_t>(found - choices.begin());
}

}  // namespace igt
