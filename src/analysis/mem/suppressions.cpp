#include "analysis/mem/suppressions.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/mem/mem_words.h"
#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr const char* kLeak = "leak";

// Only * and ? are special, since C++ names are full of brackets.
bool matches(std::string_view pattern, std::string_view text) {
  size_t at = 0, star = std::string_view::npos, resume = 0;
  for (size_t i = 0; i < text.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      star = at++;
      resume = i;
    } else if (at < pattern.size() && (pattern[at] == '?' || pattern[at] == text[i])) {
      ++at;
      ++i;
    } else if (star != std::string_view::npos) {
      at = star + 1;
      i = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

std::vector<std::string> all_kinds() {
  std::vector<std::string> kinds;
  for (int kind = 0; kind <= static_cast<int>(FaultKind::kLast); ++kind) {
    kinds.emplace_back(term_for(static_cast<FaultKind>(kind)).key);
  }
  kinds.emplace_back(kLeak);
  return kinds;
}

// In full, and without its parameters, template arguments, return type and scope.
void add_function(std::string function, std::vector<std::string>& names) {
  names.push_back(function);
  function = without_parameters(function);
  names.push_back(function);
  function.resize(std::min(function.find_first_of("(<"), function.size()));
  names.push_back(function.substr(function.rfind(' ') + 1));
  names.push_back(function.substr(function.find_last_of(" :") + 1));
}

void add_names(const Stack& stack, std::vector<std::string>& names) {
  for (const SourceFrame& frame : stack.frames) {
    add_function(frame.function, names);
    for (const std::string& file : {frame.file, file_name(frame.file)}) {
      names.push_back(file);
      if (frame.line != 0) names.push_back(fmt::format("{}:{}", file, frame.line));
    }
    names.push_back(frame.library);
    names.push_back(file_name(frame.library));
  }
}

}  // namespace

void Suppressions::add(std::string_view text, const std::string& name) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error("'" + name + "' is not UTF-8 text", "If it is UTF-16, save it again as UTF-8.");
  }
  std::string lines(without_byte_order_mark(text));
  if (!contains(lines, "\n")) std::replace(lines.begin(), lines.end(), '\r', '\n');
  const std::vector<std::string> kinds = all_kinds();
  size_t number = 0;
  for (const std::string& whole : split(lines, '\n')) {
    ++number;
    const std::string_view line = trim(std::string_view(whole).substr(0, whole.find(" # ")));
    if (line.empty() || line[0] == '#') continue;
    const size_t gap = std::min(line.find_first_of(" \t"), line.size());
    SuppressionRule rule{std::string(line.substr(0, gap)), std::string(trim(line.substr(gap)))};
    if (std::none_of(kinds.begin(), kinds.end(),
                     [&](const std::string& kind) { return matches(rule.kind, kind); })) {
      throw Error(fmt::format("{}:{}: '{}' is not a kind of finding", name, number, rule.kind),
                  "Start the line with * or one of: " + join(kinds, ", ") + ".");
    }
    if (rule.pattern.empty()) {
      throw Error(fmt::format("{}:{}: '{}' has nothing after it", name, number, rule.kind),
                  "Add a kernel, function, file, file:line or library, or * for all.");
    }
    rules.insert(std::move(rule));
  }
}

bool Suppressions::covers(const char* kind, const std::vector<std::string>& names) const {
  return std::any_of(rules.begin(), rules.end(), [&](const SuppressionRule& rule) {
    return matches(rule.kind, kind) &&
           std::any_of(names.begin(), names.end(),
                       [&](const std::string& name) { return matches(rule.pattern, name); });
  });
}

bool Suppressions::covers(const MemError& error) const {
  std::vector<std::string> names;
  add_function(error.kernel, names);
  add_names(error.device, names);
  add_names(error.other, names);
  add_names(error.host, names);
  return covers(term_for(error.first.kind).key, names);
}

bool Suppressions::covers(const Holding& leak) const {
  std::vector<std::string> names{""};
  add_names(leak.stack, names);
  return covers(kLeak, names);
}

}  // namespace igt
