#include "gpu/drivers/cuda_files.h"

#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"

namespace igt {

std::vector<std::string> chosen_toolkits() {
  std::vector<std::string> folders{environment_value("CUDA_HOME"), environment_value("CUDA_PATH")};
  if (const auto nvcc = find_on_path("nvcc"))
    folders.push_back(parent_folder(parent_folder(real_path(*nvcc))));
  folders.erase(std::remove(folders.begin(), folders.end(), ""), folders.end());
  return folders;
}

std::vector<std::string> usual_toolkits() {
  std::vector<std::string> folders = glob_in("/usr/local", "cuda-*");
  folders.emplace_back("/usr/local/cuda");
  std::reverse(folders.begin(), folders.end());
  folders.emplace_back("/opt/cuda");
  return folders;
}

}  // namespace igt
