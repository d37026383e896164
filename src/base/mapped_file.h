#pragma once

#include <atomic>
#include <string>
#include <string_view>

namespace igt {

// A regular file, mapped for reading. If another process cuts it meanwhile, reading raises SIGBUS.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

  // Says that so many more bytes were read. Every few megabytes the pages are given back, so that a
  // large file is never resident as a whole. Any thread may call it.
  void passed(size_t count);

 private:
  void* start_ = nullptr;
  size_t size_ = 0;
  std::atomic<size_t> passed_ = 0;
};

}  // namespace igt
