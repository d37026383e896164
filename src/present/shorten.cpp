#include "present/shorten.h"

#include <algorithm>
#include <vector>

#include "base/strings.h"
#include "base/unicode.h"

namespace igt {
namespace {

constexpr int kDeepestTemplate = 4;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::string without_parameters(const std::string& name) {
  if (!ends_with(name, ")")) return name;
  int depth = 0;
  for (size_t i = name.size(); i-- > 1;) {
    depth += name[i] == ')' ? 1 : name[i] == '(' ? -1 : 0;
    if (depth == 0) return name[i - 1] == ' ' ? name : name.substr(0, i);
  }
  return name;
}

std::string without_namespaces(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string bare;
  size_t word_start = 0;
  while (!name.empty()) {
    if (starts_with(name, kAnonymous)) {
      name.remove_prefix(kAnonymous.size());
    } else if (starts_with(name, "::") && word_start < bare.size()) {
      bare.resize(word_start);
      name.remove_prefix(2);
    } else {
      bare += name.front();
      name.remove_prefix(1);
      if (!is_word_character(bare.back())) word_start = bare.size();
    }
  }
  return bare;
}

// Keeps what is nested in at most `limit` brackets.
std::string to_depth(const std::string& name, int limit) {
  std::string kept;
  int depth = 0;
  for (const char c : name) {
    if ((c == '>' || c == ')') && depth > 0) --depth;
    if (depth <= limit) kept += c;
    if ((c == '<' || c == '(') && depth++ == limit) kept += "…";
  }
  return kept;
}

// The start of the word in which they first differ, unless that is far back.
size_t start_of_difference(const std::string& name, const std::string& other, size_t reach) {
  size_t at =
      std::mismatch(name.begin(), name.end(), other.begin(), other.end()).first - name.begin();
  for (; at > 0 && reach > 0 && std::isalnum(static_cast<unsigned char>(name[at - 1])) != 0;
       --reach)
    --at;
  while (at > 0 && (name[at] & 0xC0) == 0x80) --at;  // inside a UTF-8 character
  return at;
}

}  // namespace

std::string shorten_name(const std::string& name, size_t width) {
  if (display_width(name) <= width) return name;
  const size_t indent = std::min({name.find_first_not_of(' '), name.size(), width / 2});
  width -= indent;
  std::string text(trim(name));
  const auto fits = [&] { return display_width(text) <= width; };
  if (ends_with(text, ")")) {
    if (starts_with(text, "void ")) text.erase(0, 5);
    if (!fits()) text = without_parameters(text);
    if (!fits()) text = without_namespaces(text);
    // The outermost arguments stay: they are often all that tells two kernels apart.
    for (int depth = kDeepestTemplate; depth >= 1 && !fits(); --depth) text = to_depth(text, depth);
    if (!fits() && contains(text, "<")) text = elide(text, width, 0);
  }
  return std::string(indent, ' ') + elide(text, width, width / 3);
}

std::map<std::string, std::string> tell_apart(const std::set<std::string>& names, size_t width) {
  std::map<std::string, std::vector<const std::string*>> alike;
  for (const std::string& name : names) alike[shorten_name(name, width)].push_back(&name);
  std::map<std::string, std::string> forms;
  for (const auto& [form, group] : alike) {
    const std::string head = elide(form, width / 3, 0);
    const size_t room = width - display_width(head);
    // In sorted order, the name most like another is next to it.
    for (size_t i = 0; group.size() > 1 && i < group.size(); ++i) {
      const std::string& name = *group[i];
      const size_t start =
          std::max(i > 0 ? start_of_difference(name, *group[i - 1], room / 2) : 0,
                   i + 1 < group.size() ? start_of_difference(name, *group[i + 1], room / 2) : 0);
      if (display_width(name) > width) forms[name] = head + elide(name.substr(start), room, 0);
    }
  }
  return forms;
}

}  // namespace igt
