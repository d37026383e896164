#include "present/html.h"

#include <zlib.h>

#include "base/error.h"

// The build names the file, which is empty where it found no Node.
asm(".pushsection .rodata\n.hidden igt_viewer_page\nigt_viewer_page:\n"
    ".incbin \"" IGT_VIEWER_PAGE "\"\n.byte 0\n.popsection");
extern "C" const char igt_viewer_page[];

namespace igt {
namespace {

constexpr size_t kReportByteLimit = 128 << 20;
constexpr int kCompressionLevel = 3;

std::string deflated(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(text.data()), text.size(),
                kCompressionLevel) != Z_OK) {
    throw Error("out of memory for the page");
  }
  packed.resize(size);
  return packed;
}

std::string base64_of(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; ++i)
      bits = bits << 8 | (i < count ? static_cast<uint8_t>(bytes[at + i]) : 0);
    for (size_t i = 0; i < 4; ++i) text += i <= count ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

size_t end_of_body() { return viewer_page().rfind("</body>"); }

}  // namespace

std::string_view viewer_page() {
  const std::string_view page = igt_viewer_page;
  if (!page.empty()) return page;
  throw Error("this igt was built without its viewer, which takes Node 18 or later and npm",
              "Run scripts/install-deps and build again, or export the trace to Perfetto.");
}

SinglePage::SinglePage(Sink sink) : sink_(std::move(sink)) {
  sink_(viewer_page().substr(0, end_of_body()));
}

void SinglePage::add(std::string_view route, std::string_view json) {
  sink_(R"(<script type="text/plain" data-route=")");
  sink_(route);
  sink_("\">");
  sink_(base64_of(deflated(json)));
  sink_("</script>\n");
}

void SinglePage::finish() { sink_(viewer_page().substr(end_of_body())); }

std::string json_for_page(const Report& report) {
  std::string json;
  render_json(report, [&](std::string_view piece) {
    if (json.append(piece).size() > kReportByteLimit) {
      throw Error("the report has over 128 MiB, too much for a page",
                  "Write it as .json or .csv, or shorten it with --top.");
    }
  });
  return json;
}

void render_html(const Report& report, const Sink& sink) {
  const std::string json = json_for_page(report);
  SinglePage page(sink);
  page.add("status", R"({"documents": [{"name": "", "stage": "ready"}]})");
  page.add("report?doc=0", json);
  page.finish();
}

}  // namespace igt
