#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace igt {

// The options of one command. Each takes its value from a flag, else from an IGT_* variable, else
// from igt.toml. A setter is called for each value given, and throws an Error to refuse one.
class CommandLine {
 public:
  using Setter = std::function<void(const std::string&)>;

  struct Help {
    std::string command;   // "prof"
    std::string operands;  // "PROGRAM [ARGS...]"
    std::string summary;
    std::string footer;
  };

  explicit CommandLine(Help help);
  ~CommandLine();

  // One with no help is accepted, and not shown. `names` is like "-o,--output".
  void flag(const std::string& names, bool& value, const std::string& help);
  void option(const std::string& names, const std::string& value_name, const std::string& help,
              Setter set);

  // Never from a variable or a file, which must not be able to choose what runs.
  void direct_option(const std::string& names, const std::string& value_name,
                     const std::string& help, Setter set);
  void direct_flag(const std::string& names, bool& value, const std::string& help);

  // Those options take their settings from that command's section, where this one's has none.
  void share_section(const std::string& command, std::vector<std::string> names);

  enum class Operands { kAnywhere, kEndOptions };

  // The operands, or nothing after printing the help, the manual page or completions.
  std::optional<std::vector<std::string>> parse(const std::vector<std::string>& words,
                                                Operands operands);

  // After parsing: whether the option of that name, with no dashes before it, was a flag.
  bool was_typed(const std::string& name) const;

  // After parsing: each value that an option took, from wherever it came, by the option's name.
  using Given = std::vector<std::pair<std::string, std::string>>;
  const Given& given() const;

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

int64_t parse_integer(const std::string& text, int64_t lowest, int64_t highest);

// The place of `text` among `choices`.
size_t parse_choice(const std::string& text, const std::vector<std::string>& choices);

}  // namespace igt
