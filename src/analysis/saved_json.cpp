#include "analysis/saved_json.h"

#include <fmt/core.h>
#include <rapidjson/error/en.h>

#include "base/error.h"
#include "base/strings.h"

namespace igt::saved {
namespace {

constexpr const char* kWriteAgain = "Write it again with -o FILE.json.";

}  // namespace

std::optional<rapidjson::Document> parse(const std::string& path, std::string_view text,
                                         std::string_view schema) {
  const size_t mark_bytes = text.size() - without_byte_order_mark(text).size();
  text.remove_prefix(mark_bytes);
  if (!starts_with(trim(text), "{") || text.size() > kByteLimit ||
      contains(text, "\"traceEvents\"") ||
      !contains(text, "\"" + std::string(schema.substr(0, schema.find('/'))))) {
    return std::nullopt;
  }
  rapidjson::Document report;
  if (report.Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size()).HasParseError()) {
    throw Error(fmt::format("'{}' is a damaged report, at byte {}: {}", path,
                            report.GetErrorOffset() + mark_bytes,
                            rapidjson::GetParseError_En(report.GetParseError())),
                kWriteAgain);
  }
  const std::string own = text_in(member(report, "schema"));
  if (contains(schema, "/") ? own != schema : !starts_with(own, schema)) return std::nullopt;
  return report;
}

std::optional<rapidjson::Document> parse_profile(const std::string& path, std::string_view text) {
  auto report = parse(path, text, "igt.report/1");
  if (report && !(member(*report, "totals").IsObject() && member(*report, "kernels").IsArray()))
    throw Error("'" + path + "' is a damaged report: it lacks its totals or kernels", kWriteAgain);
  return report;
}

const Json& member(const Json& object, const char* key) {
  static const Json none;
  if (!object.IsObject()) return none;
  const auto found = object.FindMember(key);
  return found != object.MemberEnd() ? found->value : none;
}

std::string text_in(const Json& value) {
  return value.IsString() ? std::string(value.GetString(), value.GetStringLength()) : "";
}

double amount(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.IsNumber() && value.GetDouble() > 0 && value.GetDouble() < 1e18 ? value.GetDouble()
                                                                               : 0;
}

}  // namespace igt::saved
