#include "present/shorten.h"

#include <algorithm>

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

}  // namespace igt
