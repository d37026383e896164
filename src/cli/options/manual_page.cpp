#include <fmt/core.h>

#include "base/strings.h"
#include "build_info.h"
#include "cli/options/option_texts.h"

namespace igt {
namespace {

std::string roff(std::string_view text) {
  std::string out = "\\&";
  for (const char c : text) {
    out += c == '\\'   ? "\\e"
           : c == '-'  ? "\\-"
           : c == '\'' ? "\\(aq"
           : c == '\n' ? "\n\\&"
                       : std::string(1, c);
  }
  return out + "\n";
}

std::string upper_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

// A paragraph that starts with a label is a section. One with indented lines keeps its layout.
void add_footer(const std::string& footer, std::string& page) {
  bool has_section = false;
  for (size_t from = 0; from < footer.size();) {
    const size_t end = std::min(footer.find("\n\n", from), footer.size());
    std::string text = footer.substr(from, end - from);
    from = end + 2;
    text.erase(0, text.find_first_not_of('\n'));
    std::string start = has_section ? ".PP\n" : ".SH NOTES\n";
    for (const std::string label : {"Examples", "Commands", "Exit status", "Overhead", "Cost"}) {
      if (!starts_with(text, label + ":")) continue;
      start = ".SH " + upper_case(label) + "\n";
      text.erase(0, label.size() + 2);
    }
    has_section = true;
    page +=
        start + (starts_with(text, "  ") || contains(text, "\n  ") ? ".nf\n" + roff(text) + ".fi\n"
                                                                   : roff(text));
  }
}

}  // namespace

std::string manual_page(const CommandLine::Help& help, const std::vector<OptionText>& options) {
  const std::string name = help.command.empty() ? "igt" : "igt-" + help.command;
  std::string page = fmt::format(".TH {} 1 \"\" \"igt {}\" \"igt manual\"\n.SH NAME\n{} \\- {}",
                                 upper_case(name), kVersion, name, roff(help.summary).substr(2));
  page += ".SH SYNOPSIS\n.B igt " + help.command + "\n" +
          roff((options.empty() ? "" : "[options] ") + help.operands);
  if (!options.empty()) page += ".SH OPTIONS\n";
  for (const OptionText& each : options) {
    const std::string names =
        (each.letter.empty() ? "" : "-" + each.letter + ", ") + "--" + each.name;
    page +=
        ".TP\n.B " + roff(names + (each.value.empty() ? "" : " " + each.value)) + roff(each.help);
  }
  add_footer(help.footer, page);
  return help.command.empty() ? page : page + ".SH SEE ALSO\n.BR igt (1)\n";
}

}  // namespace igt
