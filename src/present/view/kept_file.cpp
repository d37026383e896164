#include "present/view/kept_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>
#include <map>

#include "base/bytes.h"
#include "format/chunk.h"

namespace igt {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMostKeptBytes = uint64_t{4} << 30;
constexpr uint64_t kShareOfFreeSpace = 4;

// A file is the pages, the state, and then this.
struct Trailer {
  uint64_t page_bytes, state_bytes, state_checksum;
};

std::string path_of(const std::string& key) {
  struct stat build{};
  stat("/proc/self/exe", &build);
  const std::string whole =
      fmt::format("{} {} {} {}", build.st_size, build.st_mtim.tv_sec, build.st_mtim.tv_nsec, key);
  return fmt::format("{}/{:016x}", cache_folder("views"), checksum_of(whole));
}

void make_room(const fs::path& folder, uint64_t bytes) {
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
  for (const auto& each : fs::directory_iterator(folder))
    newest_first.emplace(each.last_write_time(), each);
  for (const auto& [time, each] : newest_first) {
    if ((bytes += each.file_size()) > kMostKeptBytes) fs::remove(each);
  }
}

}  // namespace

std::optional<KeptFile> open_kept(const std::string& key) {
  Fd file(open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC));
  const off_t end = file ? lseek(file.get(), -off_t{sizeof(Trailer)}, SEEK_END) : -1;
  if (end < 0) return std::nullopt;
  const auto size = static_cast<uint64_t>(end);
  const auto trailer = ByteReader(read_at(file.get(), size, sizeof(Trailer))).read<Trailer>();
  if (trailer.page_bytes > size || trailer.state_bytes != size - trailer.page_bytes)
    return std::nullopt;
  std::string state = read_at(file.get(), trailer.page_bytes, trailer.state_bytes);
  if (checksum_of(state) != trailer.state_checksum) return std::nullopt;
  futimens(file.get(), nullptr);
  return KeptFile{std::move(file), std::move(state)};
}

void keep(const std::string& key, const PageFile& pages, std::string_view state) try {
  const fs::path path = path_of(key), folder = path.parent_path();
  const Trailer trailer{pages.size(), state.size(), checksum_of(state)};
  const uint64_t bytes = trailer.page_bytes + trailer.state_bytes + sizeof trailer;
  if (bytes > kMostKeptBytes || folder.is_relative()) return;
  fs::create_directories(folder);
  fs::remove(path);
  make_room(folder, bytes);
  if (bytes > fs::space(folder).available / kShareOfFreeSpace) return;
  // It has no name until it is whole and on the disk.
  const Fd file(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  if (file && pages.copy_to(file.get()) && write_all(file.get(), state) &&
      write_all(file.get(), bytes_of(trailer)) && fdatasync(file.get()) == 0) {
    const std::string unnamed = fmt::format("/proc/self/fd/{}", file.get());
    std::ignore = linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW);
  }
} catch (const fs::filesystem_error&) {
  return;  // the next opening indexes again
}

}  // namespace igt
