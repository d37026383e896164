#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "present/render.h"

namespace igt {
namespace {

std::string escaped(std::string_view given) {
  const std::string text = printable(given);
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = std::string_view(text).substr(i);
    if (starts_with(rest, "\xEF\xBF\xBE") || starts_with(rest, "\xEF\xBF\xBF")) {  // not in XML
      safe += "\uFFFD";
      i += 2;
    } else if (contains("<>&\"", rest.substr(0, 1))) {
      safe += fmt::format("&#{};", int{text[i]});
    } else {
      safe += text[i];
    }
  }
  return safe;
}

}  // namespace

void render_junit(const Report& report, const Sink& sink) {
  const auto count = [&](std::string GateCheck::* reason) {
    return std::count_if(report.checks.begin(), report.checks.end(),
                         [&](const GateCheck& check) { return !(check.*reason).empty(); });
  };
  sink("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
  sink(fmt::format(
      "  <testsuite name=\"igt\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
      report.checks.size(), count(&GateCheck::failure), count(&GateCheck::skipped_because)));
  for (const GateCheck& check : report.checks) {
    sink(fmt::format(R"(    <testcase classname="{}" name="{}">)", escaped(check.group),
                     escaped(check.name)));
    if (!check.failure.empty()) sink("<failure message=\"" + escaped(check.failure) + "\"/>");
    if (!check.skipped_because.empty())
      sink("<skipped message=\"" + escaped(check.skipped_because) + "\"/>");
    sink("</testcase>\n");
  }
  sink("    <system-err>");
  for (const std::string& warning : report.warnings) sink(escaped(warning) + "\n");
  sink("</system-err>\n  </testsuite>\n</testsuites>\n");
}

}  // namespace igt
