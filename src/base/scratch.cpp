#include "base/scratch.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr const char* kFix = "Set TMPDIR to a folder that you can write, with room.";

std::string scratch_folder() {
  std::string folder = environment_value("TMPDIR");
  if (!folder.empty()) return folder;
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";  // /tmp is often in memory
}

}  // namespace

NamedScratchFile::NamedScratchFile()
    : path_(scratch_folder() + "/igt-XXXXXX"), file_(mkostemp(path_.data(), O_CLOEXEC)) {
  if (!file_) throw errno_error("cannot make a working file in '" + scratch_folder() + "'", kFix);
}

void NamedScratchFile::remove_name() {
  if (!path_.empty()) unlink(path_.c_str());
  path_.clear();
}

Fd scratch_file() { return NamedScratchFile().take(); }

void write_scratch(int fd, std::string_view bytes) {
  if (write_all(fd, bytes)) return;
  throw errno_error("cannot write a working file in '" + scratch_folder() + "'", kFix);
}

}  // namespace igt
