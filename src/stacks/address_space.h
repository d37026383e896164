#pragma once

#include <functional>
#include <map>
#include <vector>

#include "base/mappings.h"
#include "base/process_memory.h"
#include "stacks/code_file.h"

namespace igt {

// By path, for processes to share.
using CodeFiles = std::map<std::string, std::unique_ptr<CodeFile>>;

// The code of another process.
class AddressSpace {
 public:
  struct Code {
    uint64_t begin, end;
    uint64_t bias;            // takes the file's addresses to the process's
    const std::string* path;  // good while the images are
    CodeFile* image;
  };

  AddressSpace(pid_t pid, CodeFiles& images) : pid_(pid), images_(images) { refresh(); }

  void refresh();
  const ProcessMemory& memory() const { return memory_; }

  // Null where there is none.
  const Code* code_at(uint64_t address) const;
  const std::vector<Code>& code() const { return code_; }

  // Where a symbol of a file whose name starts that way is.
  std::optional<uint64_t> exported(std::string_view file_start, std::string_view symbol) const;

 private:
  pid_t pid_;
  CodeFiles& images_;
  ProcessMemory memory_{pid_};
  std::vector<Code> code_;
};

}  // namespace igt
