#pragma once

#include <unistd.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace igt {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd() { reset(); }

  void reset() {
    if (fd_ >= 0) close(std::exchange(fd_, -1));
  }
  int release() { return std::exchange(fd_, -1); }
  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};
Pipe make_pipe();

inline size_t page_bytes() { return static_cast<size_t>(getpagesize()); }

// False on failure, with errno set.
bool write_all(int fd, std::string_view bytes);

// A file in memory, to be read from its start. None on failure, with errno set.
Fd memory_file_with(std::string_view content);

// Under sudo, makes the file belong to the user who called it.
void give_to_calling_user(int fd);

// Shorter than `count` only at the end of the file.
std::string read_at(int fd, uint64_t offset, size_t count);

std::optional<std::string> read_to_end(int fd);
std::optional<std::string> read_file(const std::string& path);

bool path_exists(const std::string& path);
bool is_regular_file(const std::string& path);
// Where igt keeps things of that kind for this user. It may not exist.
std::string cache_folder(const std::string& kind);
std::string parent_folder(const std::string& path);
std::string file_name(const std::string& path);

// Lower case, with its dot; empty where there is none.
std::string extension(const std::string& path);

// The path without links; empty where it does not exist.
std::string real_path(const std::string& path);

// The paths below `folder` that match a shell pattern. The folder's own name is taken literally.
std::vector<std::string> glob_in(const std::string& folder, const std::string& pattern);

}  // namespace igt
