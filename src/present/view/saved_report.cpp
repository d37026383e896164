
#include "analysis/saved_json.h"
#include "base/file.h"
#include "base/mapped_file.h"
#include "present/view/documents.h"

namespace igt {

std::optional<std::string> read_saved_report(const std::string& path) {
  if (!is_regular_file(path)) return std::nullopt;
  const MappedFile file(path);
  const std::string_view text = file.bytes();
  if (!saved::parse(path, text, "igt.")) return std::nullopt;
  return std::string(text.substr(text.find('{')));
}

}  // namespace igt
