#pragma once

#include <unistd.h>
#include <map>
#include "base/file.h"
#include "base/process.h"
#include "format/session_variables.h"

namespace igt {

// Where the driver writes a small core dump when a kernel hits a guard page. Nothing else says
// which kernel and instruction it was. The price: with dumps on, the driver can overlook a store's
// fault and wait for ever. No query, launch, allocation or wait from another thread wakes it.
class DumpFolder {
 public:
  DumpFolder() = default;
  DumpFolder(const DumpFolder&) = delete;
  DumpFolder& operator=(const DumpFolder&) = delete;
  ~DumpFolder() {
    if (path_.empty()) return;
    for (const auto& dump : glob_in(path_, "*")) unlink(dump.c_str());
    rmdir(path_.c_str());
  }

  // Does nothing where the user has asked for dumps of their own.
  void open(std::map<std::string, std::string>& variables) {
    std::string path = "/tmp/igt-dumps-XXXXXX";
    if (environment_value(kDumpSwitch) == "1" || mkdtemp(path.data()) == nullptr) return;
    path_ = path;
    variables.insert({{kDumpsVariable, path_},
                      {kDumpSwitch, "1"},
                      {"CUDA_COREDUMP_FILE", path_ + "/%p"},
                      {"CUDA_COREDUMP_GENERATION_FLAGS",
                       "skip_global_memory,skip_shared_memory,skip_local_memory,"
                       "skip_constbank_memory,skip_abort"}});
  }

 private:
  static constexpr const char* kDumpSwitch = "CUDA_ENABLE_COREDUMP_ON_EXCEPTION";

  std::string path_;
};

}  // namespace igt
