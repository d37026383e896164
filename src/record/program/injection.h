#pragma once

#include <map>
#include <string>
#include <vector>

namespace igt {

constexpr const char* kCollectorName = "libigt-collect.so";
constexpr const char* kShimName = "libigt-shim.so";
constexpr const char* kCheckerName = "libigt-mem.so";
constexpr const char* kOpenClPreloadName = "libigt-opencl.so";

// How OpenCL calls reach the collector.
enum class OpenClHook { kAuto, kLayer, kPreload };

// Gets igt's libraries into a program, through its environment.
class Injection {
 public:
  // The names of two libraries in igt's folder, which may be the same.
  struct Libraries {
    std::string collector, preloaded;
  };

  // Throws where a library is missing from `folder`, or another tool is injected already.
  Injection(std::string folder, Libraries libraries, OpenClHook opencl);
  Injection(const Injection&) = delete;
  Injection& operator=(const Injection&) = delete;
  ~Injection();

  // igt's own environment, with its variables and `added` put in.
  std::vector<std::string> environment(const std::string& session,
                                       std::map<std::string, std::string> added = {}) const;

  // For a collector that starts itself. A driver that takes one tool at a time then sees none.
  void stay_unannounced() { takes_sole_place_ = false; }

  // Processes outlive igt, and may still start others that load the libraries.
  void keep_libraries() { link_folder_.clear(); }

 private:
  std::string folder_;
  std::string link_folder_;
  Libraries libraries_;
  bool preload_opencl_;
  bool takes_sole_place_ = true;
};

}  // namespace igt
