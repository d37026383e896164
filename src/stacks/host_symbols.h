#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "stacks/source_frame.h"

namespace igt {

// Turns addresses in programs and libraries into places in their source.
class HostSymbols {
 public:
  HostSymbols();
  ~HostSymbols();

  // The innermost comes first, and then those that it was inlined into. A file that is gone or
  // stripped gives one frame, with what is known. Good until the next call.
  const std::vector<SourceFrame>& frames_at(const std::string& path, uint64_t address);

 private:
  class Module;
  std::map<std::string, std::unique_ptr<Module>> modules_;
  std::map<std::pair<std::string, uint64_t>, std::vector<SourceFrame>> known_;
};

}  // namespace igt
