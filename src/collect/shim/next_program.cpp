#include "collect/shim/next_program.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "collect/shim/kept.h"

extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier): the linker's

namespace igt::shim {
namespace {

using Text = std::string_view;
using Line = std::array<char, 256>;  // as much of a script as the kernel reads

constexpr int kMostInterpreters = 4;

int open_program(const char* path) { return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); }

int open_on_path(Text name) {
  const char* folders = value_in(environ, "PATH");
  for (const char* at = folders != nullptr ? folders : "/bin:/usr/bin";; ++at) {
    const Text folder(at, std::strcspn(at, ":"));
    std::array<char, 1024> path{};
    if (folder.size() + name.size() + 2 <= path.size()) {
      char* end = std::copy(folder.begin(), folder.end(), path.data());
      if (!folder.empty()) *end++ = '/';
      std::copy(name.begin(), name.end(), end);
      if (access(path.data(), X_OK) == 0) return open_program(path.data());
    }
    at += folder.size();
    errno = ENOENT;
    if (*at == '\0') return -1;
  }
}

bool has_glibcs_loader_or_none(int file, const ElfW(Ehdr) & header) {
  for (size_t i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    const auto offset = static_cast<off_t>(header.e_phoff + i * sizeof segment);
    if (pread(file, &segment, sizeof segment, offset) <= 0) break;
    if (segment.p_type != PT_INTERP) continue;
    Line loader{};
    if (pread(file, loader.data(), loader.size() - 1, static_cast<off_t>(segment.p_offset)) <= 0)
      break;
    return std::strstr(loader.data(), "ld-musl") == nullptr &&
           std::strstr(loader.data(), "ld-uClibc") == nullptr;
  }
  return true;  // a static program ignores the variables, and may pass them on
}

// True too where the file says nothing, since most programs are of this machine's kind.
bool file_takes_the_shim(int file, int interpreters) {
  Line start{};
  if (pread(file, start.data(), start.size() - 1, 0) <= 0) return true;
  if (start[0] == '#' && start[1] == '!' && interpreters < kMostInterpreters) {
    char* path = &start[2] + std::strspn(&start[2], " \t");
    path[std::strcspn(path, " \t\n")] = '\0';
    const int interpreter = open_program(path);
    const bool takes = file_takes_the_shim(interpreter, interpreters + 1);
    if (interpreter >= 0) close(interpreter);
    return takes;
  }
  ElfW(Ehdr) header{};
  std::memcpy(&header, start.data(), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return true;
  return header.e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
         header.e_machine == __ehdr_start.e_machine && has_glibcs_loader_or_none(file, header);
}

bool has_folder(const char* path) { return std::strchr(path, '/') != nullptr; }

}  // namespace

Text NextProgram::name() const {
  if (path == nullptr) return "";
  return has_folder(path) ? std::strrchr(path, '/') + 1 : path;
}

bool NextProgram::sets_apart() const {
  constexpr std::array<Text, 9> kNames{"sudo",     "su",     "doas",   "pkexec", "bwrap",
                                       "firejail", "nsjail", "docker", "podman"};
  return std::find(kNames.begin(), kNames.end(), name()) != kNames.end();
}

bool NextProgram::is_missing() const {
  if (path == nullptr) return false;
  if (has_folder(path) || !searches_path) return access(path, F_OK) != 0;
  const int file = open_on_path(path);
  if (file >= 0) close(file);
  return file < 0 && errno == ENOENT;
}

bool NextProgram::takes_the_shim() const {
  if (path == nullptr) return file_takes_the_shim(descriptor, 0);
  const int file = searches_path && !has_folder(path) ? open_on_path(path) : open_program(path);
  const bool takes = file_takes_the_shim(file, 0);
  if (file >= 0) close(file);
  return takes;
}

}  // namespace igt::shim
