#include "cli/outputs/replacement.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <random>

#include "base/scratch.h"

namespace igt {
namespace {

constexpr size_t kPieceBytes = 1 << 20;

std::string any_draft_name(const std::string& path) {
  return fmt::format("{}/.igt-{:08x}.part", parent_folder(path), std::random_device()());
}

bool copy_access_list(int from, int to) {
  constexpr const char* kName = "system.posix_acl_access";
  std::array<char, 4096> list{};
  const ssize_t size = fgetxattr(from, kName, list.data(), list.size());
  if (size >= 0) return fsetxattr(to, kName, list.data(), static_cast<size_t>(size), 0) == 0;
  if (errno == ERANGE) return false;
  fremovexattr(to, kName);  // one that the folder gave it
  return true;
}

}  // namespace

Replacement::Replacement(std::string path, int earlier)
    : path_(std::move(path)), earlier_(earlier) {
  is_beside_ = open_beside();
  if (is_beside_) return;
  withdraw();
  draft_ = scratch_file();
}

bool Replacement::open_beside() {
  struct stat info{};
  if (fstat(earlier_, &info) != 0 || info.st_nlink != 1) return false;
  // With no name, so that a kill leaves nothing behind. NFS has no such files.
  draft_ = Fd(open(parent_folder(path_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (!draft_) {
    const std::string name = any_draft_name(path_);
    draft_ = Fd(open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
    if (!draft_) return false;
    draft_name_ = name;
  }
  flock(draft(), LOCK_EX | LOCK_NB);  // as the earlier file is, for when this has its name
  return fchown(draft(), info.st_uid, info.st_gid) == 0 &&
         fchmod(draft(), info.st_mode & ACCESSPERMS) == 0 && copy_access_list(earlier_, draft());
}

bool Replacement::name_draft() {
  if (!is_beside_ || !draft_name_.empty()) return is_beside_;
  const std::string name = any_draft_name(path_), own = fmt::format("/proc/self/fd/{}", draft());
  if (linkat(AT_FDCWD, own.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) return false;
  draft_name_ = name;
  return true;
}

std::string Replacement::move_to_free_name(const std::string& from, const char* suffix) const {
  std::string name = path_ + suffix;
  for (int number = 2; path_exists(name); ++number)
    name = fmt::format("{}{}{}", path_, suffix, number);
  return rename(from.c_str(), name.c_str()) == 0 ? name : "";
}

void Replacement::show() {
  if (!earlier_name_.empty() || !name_draft()) return;
  earlier_name_ = move_to_free_name(path_, ".previous");
  if (earlier_name_.empty()) return;
  if (rename(draft_name_.c_str(), path_.c_str()) == 0) return draft_name_.clear();
  rename(std::exchange(earlier_name_, {}).c_str(), path_.c_str());
}

// The room is taken first, so that a full disk is met before anything is overwritten.
bool Replacement::copy_into_earlier() const {
  struct stat own{};
  struct stat earlier{};
  if (fstat(draft(), &own) != 0 || fstat(earlier_, &earlier) != 0) return false;
  if (earlier.st_nlink == 0) return errno = ENOENT, false;
  const off_t more = own.st_size - earlier.st_size;
  if (const int failure = more > 0 ? posix_fallocate(earlier_, earlier.st_size, more) : 0) {
    if (ftruncate(earlier_, earlier.st_size) == 0) errno = failure;
    return false;
  }
  for (off_t offset = 0; offset < own.st_size; offset += off_t{kPieceBytes}) {
    if (!write_all(earlier_, read_at(draft(), static_cast<uint64_t>(offset), kPieceBytes)))
      return false;
  }
  return ftruncate(earlier_, own.st_size) == 0;
}

bool Replacement::commit() {
  // Some file systems report a full disk only now.
  if (is_beside_ && fdatasync(draft()) != 0 && errno != EINVAL) return false;
  if (!earlier_name_.empty()) {
    unlink(std::exchange(earlier_name_, {}).c_str());
    return true;
  }
  if (!name_draft() || rename(draft_name_.c_str(), path_.c_str()) != 0) return copy_into_earlier();
  draft_name_.clear();
  return true;
}

std::string Replacement::set_aside() {
  show();
  std::string name = earlier_name_.empty() ? "" : move_to_free_name(path_, ".partial");
  withdraw();
  return name;
}

void Replacement::withdraw() {
  if (!earlier_name_.empty()) rename(std::exchange(earlier_name_, {}).c_str(), path_.c_str());
  if (!draft_name_.empty()) unlink(std::exchange(draft_name_, {}).c_str());
}

}  // namespace igt
