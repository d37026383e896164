#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"

namespace igt {

MappedFile::MappedFile(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));  // a FIFO would block
  struct stat info{};
  if (!file || fstat(file.get(), &info) != 0) throw errno_error("cannot read '" + path + "'");
  if (!S_ISREG(info.st_mode)) {
    throw Error("'" + path + "' is not a regular file", "Save its content to a file first.");
  }
  if (info.st_size == 0) return;
  start_ = mmap(nullptr, static_cast<size_t>(info.st_size), PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start_ == MAP_FAILED) throw errno_error("cannot map '" + path + "'");
  size_ = static_cast<size_t>(info.st_size);
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(start_, size_);
}

void MappedFile::passed(size_t count) {
  constexpr size_t kResidentBytes = 4 << 20;
  if ((passed_ += count) < kResidentBytes) return;
  passed_ = 0;
  madvise(start_, size_, MADV_DONTNEED);
}

}  // namespace igt
