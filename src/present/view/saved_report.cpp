#include <sys/stat.h>

#include "analysis/saved_json.h"
#include "base/mapped_file.h"
#include "present/view/documents.h"

namespace igt {

std::optional<std::string> read_saved_report(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0)
    return std::nullopt;
  const MappedFile file(path);
  const std::string_view text = file.bytes();
  if (!saved::parse(path, text, "igt.")) return std::nullopt;
  return std::string(text.substr(text.find('{')));
}

}  // namespace igt
