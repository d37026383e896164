// Files that hold work in progress, and are gone when it ends.
#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace igt {

// Unnamed, in TMPDIR or else /var/tmp.
Fd scratch_file();

// Throws where the disk is full.
void write_scratch(int fd, std::string_view bytes);

// For a library that wants a path.
class NamedScratchFile {
 public:
  NamedScratchFile();
  NamedScratchFile(const NamedScratchFile&) = delete;
  NamedScratchFile& operator=(const NamedScratchFile&) = delete;
  ~NamedScratchFile() { remove_name(); }

  const std::string& path() const { return path_; }
  int get() const { return file_.get(); }

  // To be called once the library has it open, so that a kill leaves nothing behind.
  void remove_name();

  Fd take() { return std::move(file_); }

 private:
  std::string path_;
  Fd file_;
};

}  // namespace igt
