#include "base/mappings.h"

#include <sstream>

#include "base/file.h"
#include "base/strings.h"

namespace igt {

std::vector<Mapping> mappings_of(pid_t pid) {
  std::vector<Mapping> mappings;
  const auto text = read_file("/proc/" + std::to_string(pid) + "/maps");
  for (const std::string& line : split(text.value_or(""), '\n')) {
    std::istringstream fields(line);
    Mapping mapping;
    char dash = 0;
    std::string rights, device, inode;
    fields >> std::hex >> mapping.begin >> dash >> mapping.end >> rights >> mapping.file_offset >>
        device >> inode >> std::ws;
    std::getline(fields, mapping.path);
    mapping.is_code = contains(rights, "x");
    mapping.is_private_data = rights == "rw-p";
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

}  // namespace igt
