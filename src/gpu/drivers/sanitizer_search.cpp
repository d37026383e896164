#include "gpu/drivers/sanitizer_search.h"

#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"
#include "gpu/drivers/cuda_files.h"

namespace igt {
namespace {

std::vector<std::string> folders_to_search() {
  std::vector<std::string> folders = chosen_toolkits();
  if (const auto program = find_on_path("compute-sanitizer")) {
    const std::string folder = parent_folder(real_path(*program));
    folders.insert(folders.end(), {folder, parent_folder(folder)});
  }
  const auto usual = usual_toolkits();
  folders.insert(folders.end(), usual.begin(), usual.end());
  folders.insert(folders.end(), {"/usr/lib/nvidia-cuda-toolkit", environment_value("CONDA_PREFIX"),
                                 environment_value("VIRTUAL_ENV")});
  return folders;
}

}  // namespace

std::optional<std::string> find_sanitizer(const std::string& chosen) {
  if (path_exists(chosen) && !path_exists(chosen + "/.")) return real_path(chosen);
  for (const auto& folder : chosen.empty() ? folders_to_search() : std::vector{chosen}) {
    if (folder.empty()) continue;
    for (const std::string below :
         {".", "compute-sanitizer", "lib/python3*/*-packages/nvidia/*/*"}) {
      const auto found = glob_in(folder, below + "/libsanitizer-public.so");
      if (!found.empty()) return real_path(found.front());
    }
  }
  return std::nullopt;
}

}  // namespace igt
