#include "tools/prof/live_table.h"

#include <fmt/core.h>

#include "base/file.h"
#include "base/strings.h"
#include "base/units.h"
#include "format/messages.h"

namespace igt {
namespace {

// Work reaches igt when its process next flushes.
constexpr int64_t kLagNs = 2 * kFlushIntervalNs;
constexpr size_t kUsualRows = 10, kLinesAroundRows = 5;

}  // namespace

std::vector<std::string> LiveTable::lines(const TextOptions& look, size_t most, bool is_paused) {
  const size_t around = kLinesAroundRows + catalog_.devices().size();
  const size_t room = std::max(most, around + 1) - around;
  const int64_t time_ns = now_ns();
  Report report =
      totals_.take_second(time_ns - kLagNs, std::min(top_ > 0 ? top_ : kUsualRows, room));
  const bool is_whole = time_ns - kLagNs - kSecond >= recording_since_ns_;
  if (is_paused || !is_whole) report = {};
  const char* state = is_paused ? "paused" : is_whole ? "recording" : "starting";
  report.banner.insert(report.banner.begin(),
                       fmt::format("{} s, {}", (time_ns - catalog_.origin_ns()) / kSecond, state));
  std::string text;
  render_text(report, look, [&](std::string_view piece) { text += piece; });
  std::vector<std::string> all = split(text, '\n');
  all.resize(std::min(all.size(), most));
  return all;
}

void LiveTable::tick(bool is_paused) {
  if (is_paused || recording_since_ns_ == 0) recording_since_ns_ = now_ns();
  if (!period_.due(now_ns())) return;
  if (Screen::is_possible()) {
    screen_.draw(
        [&](const TextOptions& look, size_t most) { return lines(look, most, is_paused); });
  } else {
    write_all(STDERR_FILENO, join(lines({}, SIZE_MAX, is_paused), "\n") + "\n\n");
  }
}

}  // namespace igt
