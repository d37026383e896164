#include "gpu/drivers/sanitizer_search.h"

#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"

namespace igt {
namespace {

std::vector<std::string> folders_to_search() {
  std::vector<std::string> folders{environment_value("CUDA_HOME"), environment_value("CUDA_PATH")};
  for (const char* program : {"compute-sanitizer", "nvcc"}) {
    if (const auto path = find_on_path(program)) {
      folders.push_back(parent_folder(real_path(*path)));
      folders.push_back(parent_folder(folders.back()));
    }
  }
  folders.emplace_back("/usr/local/cuda");
  const auto versions = glob_in("/usr/local", "cuda-*");
  folders.insert(folders.end(), versions.rbegin(), versions.rend());
  folders.insert(folders.end(),
                 {"/opt/cuda", "/usr/lib/nvidia-cuda-toolkit", environment_value("CONDA_PREFIX"),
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
