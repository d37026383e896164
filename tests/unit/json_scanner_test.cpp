#include "trace/import/json_scanner.h"

#include <fmt/core.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "base/unicode.h"
#include "unit/support.h"

namespace igt {
namespace {

// The texts of an array's elements.
std::vector<std::string> scanned(const std::string& json, bool repairs) {
  const std::string padded = json + std::string(JsonScanner::kPadding, '\0');
  JsonScanner scanner(padded.data(), padded.data() + json.size(), repairs);
  std::vector<std::string> texts;
  scanner.elements([&] { texts.push_back(scanner.value().text()); });
  return texts;
}

TEST(JsonScanner, reads_the_strings_that_a_library_wrote_and_notices_any_cut) {
  for_all([] {
    std::vector<std::string> texts(any_index(5));
    rapidjson::StringBuffer buffer;
    rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> writer(
        buffer);
    writer.StartArray();
    for (std::string& text : texts) {
      text = valid_utf8(any_text());
      writer.String(text.data(), static_cast<unsigned>(text.size()));
    }
    writer.EndArray();
    const std::string json(buffer.GetString(), buffer.GetSize());
    HOLDS(scanned(json, false) == texts);
    HOLDS(scanned(json + ",", true) == texts);  // repairing looks past the end
    EXPECT_THROW(scanned(json.substr(0, any_index(json.size())), false), JsonScanner::OutOfText);
  });
}

TEST(JsonScanner, microseconds_keep_every_nanosecond) {
  for_all([] {
    const int64_t ns = any_of_width(62);
    HOLDS(JsonToken{fmt::format("{}.{:03}", ns / 1000, ns % 1000)}.scaled(3) == ns);
    HOLDS(JsonToken{fmt::format("-{}e-3", ns)}.scaled(3) == -ns);
  });
}

TEST(JsonScanner, what_is_no_number_or_too_large_has_no_value) {
  for (const char* text : {"", "null", "-", "1e400", "99999999999999999999", "1x"})
    EXPECT_FALSE(JsonToken{text}.scaled(3)) << text;
}

}  // namespace
}  // namespace igt
