#include "format/debug_messages.h"

#include <fnmatch.h>

#include "base/bytes.h"
#include "base/cpp_names.h"
#include "base/strings.h"

namespace igt::debug {
namespace {

bool fits(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace

bool Trigger::before_call(const std::string& function) const {
  return (kind == kName || kind == kCall) && fits(pattern, function);
}

bool Trigger::before_kernel(const std::string& name) const {
  if ((kind != kName && kind != kKernel) || name.empty()) return false;
  if (fits(pattern, name)) return true;
  if (contains(pattern, "<")) {
    return fits("* " + pattern + "(*", name) || fits("*::" + pattern + "(*", name);
  }
  const std::string qualified = short_function_name(name);
  return fits(pattern, qualified) || fits("*::" + pattern, qualified);
}

bool Trigger::after_failure(const std::string& function) const {
  return kind == kError && fits(pattern, function);
}

bool Board::post(const std::vector<Trigger>& list) {
  std::string text;
  for (const Trigger& each : list) text.append(1, each.kind).append(each.pattern).append("\n");
  if (text.size() >= triggers.size()) return false;
  ++version;
  triggers[text.copy(triggers.data(), text.size())] = '\0';
  ++version;
  return true;
}

std::optional<std::vector<Trigger>> Board::read(uint32_t at_version) const {
  const std::string text(text_in(triggers));
  std::atomic_thread_fence(std::memory_order_acquire);
  if (at_version % 2 != 0 || version != at_version) return std::nullopt;
  std::vector<Trigger> list;
  for (const auto& line : split(text, '\n')) {
    if (!line.empty()) list.push_back({static_cast<Trigger::Kind>(line[0]), line.substr(1)});
  }
  return list;
}

}  // namespace igt::debug
