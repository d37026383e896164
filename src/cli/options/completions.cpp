#include "base/strings.h"
#include "cli/options/option_texts.h"

namespace igt {
namespace {

constexpr const char* kFiles = ":files\n";

// The words in lower case, of a text like "PID start|stop|dump, or list".
std::string choices_in(std::string text, const std::string& typed, const std::string& before = {}) {
  std::replace_if(text.begin(), text.end(), [](char c) { return c == ' ' || c == ','; }, '|');
  std::string lines;
  for (const std::string& word : split(text, '|')) {
    if (!word.empty() && word != "or" && word == lower_case(word) && starts_with(word, typed))
      lines += before + word + "\n";
  }
  return lines;
}

std::string values_of(const OptionText& option, const std::string& typed,
                      const std::string& before) {
  if (option.value == "PROGRAM") return ":programs\n";
  if (option.value == "FILE" || option.value == "PATH" || option.value == "FOLDER") return kFiles;
  const size_t more = option.value.find(",...");
  const size_t last = more == std::string::npos ? 0 : typed.rfind(',') + 1;  // of a list's items
  return choices_in(option.value.substr(0, more), typed.substr(last),
                    before + typed.substr(0, last));
}

const OptionText* with_value(const std::vector<OptionText>& options, const std::string& word) {
  const auto found = std::find_if(options.begin(), options.end(), [&](const OptionText& each) {
    return !each.value.empty() &&
           (word == "--" + each.name || (!each.letter.empty() && word == "-" + each.letter));
  });
  return found != options.end() ? &*found : nullptr;
}

}  // namespace

std::string completions(const CommandLine::Help& help, const std::vector<OptionText>& options,
                        const std::vector<std::string>& words) {
  const std::string typed = words.empty() ? "" : words.back();
  const bool runs_program = contains(help.operands, "PROGRAM");
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (const OptionText* option = with_value(options, words[i])) {
      if (++i + 1 == words.size()) return values_of(*option, typed, "");
    } else if (words[i] == "--" || (runs_program && !starts_with(words[i], "-"))) {
      return kFiles;
    }
  }
  if (!starts_with(typed, "-"))
    return runs_program                     ? ":programs\n"
           : contains(help.operands, "PID") ? choices_in(help.operands, typed)
                                            : kFiles;
  if (const size_t equals = typed.find('='); equals != std::string::npos) {
    const OptionText* option = with_value(options, typed.substr(0, equals));
    return option != nullptr
               ? values_of(*option, typed.substr(equals + 1), typed.substr(0, equals + 1))
               : "";
  }
  std::string lines;
  for (const OptionText& each : options) {
    if (starts_with("--" + each.name, typed))
      lines += "--" + each.name + "\t" + join(split(each.help, '\n'), " ") + "\n";
  }
  return lines;
}

}  // namespace igt
