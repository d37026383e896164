#pragma once

#include <string>
#include <vector>

namespace igt {

// How OpenCL calls reach the collector.
enum class OpenClHook { kAuto, kLayer, kPreload };

// Gets igt's libraries into a program, through its environment.
class Injection {
 public:
  // Throws where a library is missing from `folder`, or another tool is injected already.
  Injection(std::string folder, OpenClHook opencl, std::string cupti);
  Injection(const Injection&) = delete;
  Injection& operator=(const Injection&) = delete;
  ~Injection();

  // igt's own environment, with the variables added.
  std::vector<std::string> environment(const std::string& session) const;

  // Processes outlive igt, and may still start others that load the libraries.
  void keep_libraries() { link_folder_.clear(); }

 private:
  std::string folder_;
  std::string link_folder_;
  std::string cupti_;
  bool preload_opencl_;
};

}  // namespace igt
