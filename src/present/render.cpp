#include "present/render.h"

namespace igt {

std::optional<Format> format_of_extension(std::string_view extension) {
  if (extension == ".json") return Format::kJson;
  if (extension == ".csv") return Format::kCsv;
  if (extension == ".txt") return Format::kText;
  if (extension == ".html" || extension == ".htm") return Format::kHtml;
  return std::nullopt;
}

void render(const Report& report, Format format, const TextOptions& options, const Sink& sink) {
  constexpr size_t kPieceBytes = 1 << 16;
  std::string waiting;
  const Sink buffered = [&](std::string_view text) {
    if (waiting.append(text).size() < kPieceBytes) return;
    sink(waiting);
    waiting.clear();
  };
  switch (format) {
    case Format::kText: render_text(report, options, buffered); break;
    case Format::kJson: render_json(report, buffered); break;
    case Format::kCsv: render_csv(report, buffered); break;
    case Format::kMarkdown: render_markdown(report, buffered); break;
    case Format::kJunit: render_junit(report, buffered); break;
    case Format::kHtml: render_html(report, buffered); break;
  }
  sink(waiting);
}

}  // namespace igt
