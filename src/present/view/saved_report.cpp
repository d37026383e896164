#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <sys/stat.h>

#include "base/mapped_file.h"
#include "base/strings.h"
#include "present/view/documents.h"

namespace igt {

std::optional<std::string> read_saved_report(const std::string& path) {
  constexpr off_t kByteLimit = 256 << 20;
  struct stat info{};
  if (stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0 ||
      info.st_size > kByteLimit) {
    return std::nullopt;
  }
  const MappedFile file(path);
  std::string_view text = file.bytes();
  const size_t mark_bytes = starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
  text.remove_prefix(mark_bytes);
  if (!starts_with(trim(text), "{") || contains(text, "\"traceEvents\"") ||
      !contains(text, "\"igt.")) {
    return std::nullopt;
  }
  rapidjson::Document report;
  if (report.Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size()).HasParseError()) {
    throw Error(fmt::format("'{}' is a damaged report, at byte {}: {}", path,
                            report.GetErrorOffset() + mark_bytes,
                            rapidjson::GetParseError_En(report.GetParseError())),
                "Write it again with -o FILE.json.");
  }
  const auto schema = report.FindMember("schema");
  const bool is_ours = schema != report.MemberEnd() && schema->value.IsString() &&
                       starts_with(schema->value.GetString(), "igt.");
  return is_ours ? std::optional(std::string(text)) : std::nullopt;
}

}  // namespace igt
