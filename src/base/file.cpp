#include "base/file.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "base/error.h"
#include "base/strings.h"

namespace igt {

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw errno_error("cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

Fd memory_file_with(std::string_view content) {
  Fd file(memfd_create("igt", MFD_CLOEXEC));
  const bool good = file && write_all(file.get(), content) && lseek(file.get(), 0, SEEK_SET) == 0;
  return good ? std::move(file) : Fd();
}

void give_to_calling_user(int fd) {
  const auto id = [](const char* variable) {
    const char* text = std::getenv(variable);
    return static_cast<uid_t>(text != nullptr && *text != 0 ? std::strtol(text, nullptr, 10) : -1);
  };
  if (geteuid() != 0) return;
  // An id of -1 changes nothing. Some file systems have no owners; the file is good all the same.
  [[maybe_unused]] const int result = fchown(fd, id("SUDO_UID"), id("SUDO_GID"));
}

std::string read_at(int fd, uint64_t offset, size_t count) {
  std::string bytes(count, '\0');
  size_t have = 0;
  while (have < count) {
    const ssize_t got = pread(fd, &bytes[have], count - have, static_cast<off_t>(offset + have));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw errno_error("cannot read at " + std::to_string(offset));
    if (got > 0) have += static_cast<size_t>(got);
  }
  bytes.resize(have);
  return bytes;
}

std::optional<std::string> read_to_end(int fd) {
  std::string bytes;
  std::array<char, 8192> block{};
  for (;;) {
    const ssize_t got = read(fd, block.data(), block.size());
    if (got == 0) return bytes;
    if (got < 0 && errno != EINTR) return std::nullopt;
    if (got > 0) bytes.append(block.data(), static_cast<size_t>(got));
  }
}

std::optional<std::string> read_file(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_to_end(file.get()) : std::nullopt;
}

bool path_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_regular_file(const std::string& path) {
  struct stat info{};
  return stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode);
}

std::string cache_folder(const std::string& kind) {
  const std::string cache = environment_value("XDG_CACHE_HOME");
  return (cache.empty() ? environment_value("HOME") + "/.cache" : cache) + "/igt/" + kind;
}

std::string parent_folder(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string extension(const std::string& path) {
  std::string name = file_name(path);
  name.erase(0, name.rfind('.'));
  for (char& c : name) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return name;
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : "";
}

std::vector<std::string> glob_in(const std::string& folder, const std::string& pattern) {
  std::string escaped;
  for (const char c : folder) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') escaped += '\\';
    escaped += c;
  }
  glob_t found{};
  std::vector<std::string> paths;
  if (glob((escaped + "/" + pattern).c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

}  // namespace igt
