#include "tools/common/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/process.h"
#include "base/rank.h"
#include "base/strings.h"

namespace igt {
namespace {

// Non-blocking only while opening, so that a FIFO with no reader is an error and not a hang.
constexpr int kOpenFlags = O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;

Fd create(const std::string& path) {
  return Fd(open(path.c_str(), kOpenFlags | O_CREAT | O_EXCL, 0666));
}

Error cannot_write(const std::string& path, const std::string& fix) {
  return errno_error("cannot write '" + path + "'",
                     errno == ENOENT && contains(path, "/") ? "Create its folder first." : fix);
}

// As in run-3.igt, which a shell may have made of run-$RANK.igt.
bool ends_in_number(const std::string& name, const std::string& number) {
  constexpr const char* kDigits = "0123456789";
  const size_t last = name.find_last_of(kDigits);
  if (last == std::string::npos) return false;
  const size_t first = name.find_last_not_of(kDigits, last) + 1;
  const std::string before = "/" + name.substr(0, first);
  return name.substr(first, last + 1 - first) == number &&
         (contains("-_./", before.substr(before.size() - 1)) || ends_with(before, "rank"));
}

bool differs_by_rank(const std::string& pattern) {
  for (const char* part :
       {"%r", "_WORLD_RANK}", "{RANK}", "{PMI_RANK}", "{PMIX_RANK}", "{SLURM_PROCID}"}) {
    if (contains(pattern, part)) return true;
  }
  return contains(pattern, "%h") && contains(pattern, "%p");
}

}  // namespace

std::string own_output_name(const std::string& pattern, pid_t pid) {
  std::string name = expand_output_name(pattern, pid);
  const auto rank = own_rank();
  struct stat info{};
  if (!rank || differs_by_rank(pattern) || ends_in_number(name, std::to_string(rank->number)) ||
      starts_with(name, "/dev/std") || starts_with(name, "/dev/fd/") ||
      (stat(name.c_str(), &info) == 0 && !S_ISREG(info.st_mode))) {
    return name;
  }
  return name.insert(name.size() - extension(name).size(), "-rank" + std::to_string(rank->number));
}

std::string expand_output_name(const std::string& pattern, pid_t pid) {
  std::string name;
  for (std::string_view rest = pattern; !rest.empty();) {
    size_t length = 2;
    if (rest[0] != '%') {
      name += rest[0];
      length = 1;
    } else if (starts_with(rest, "%p")) {
      name += std::to_string(pid);
    } else if (starts_with(rest, "%h")) {
      name += host_name();
    } else if (starts_with(rest, "%r")) {
      name += std::to_string(own_rank().value_or(Rank()).number);
    } else if (starts_with(rest, "%%")) {
      name += '%';
    } else if (starts_with(rest, "%q{") && contains(rest, "}")) {
      length = rest.find('}') + 1;
      const std::string variable(rest.substr(3, length - 4));
      const std::string value = environment_value(variable.c_str());
      if (value.empty()) {
        throw Error(std::string("'").append(pattern).append("' needs the variable " + variable),
                    "Set it, or take it out of the name.");
      }
      name += value;
    } else {
      throw Error("'" + pattern + "' has a % that igt does not know",
                  "Use %p for the pid, %h for the host, %r for the rank, %q{VAR} for a variable, "
                  "or %% for a %.");
    }
    rest.remove_prefix(length);
  }
  return name;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)), file_(create(path_)) {
  created_ = static_cast<bool>(file_);
  if (!file_ && errno == EEXIST) file_ = Fd(open(path_.c_str(), kOpenFlags | O_CREAT, 0666));
  if (!file_) throw cannot_write(path_, "Choose another --output.");
  claim();
}

OutputFile::OutputFile(std::string path, Fd created)
    : path_(std::move(path)), file_(std::move(created)), created_(true) {
  claim();
}

OutputFile OutputFile::numbered(const std::string& stem, const std::string& suffix) {
  for (int64_t number = 1;; ++number) {
    std::string path = std::string(stem).append(std::to_string(number)).append(suffix);
    if (Fd file = create(path)) return {std::move(path), std::move(file)};
    if (errno != EEXIST) {
      throw cannot_write(path, "Name another place with -o FILE.igt, or pass --no-save.");
    }
  }
}

void OutputFile::claim() {
  fcntl(file_.get(), F_SETFL, 0);
  if (created_) give_to_calling_user(file_.get());
  struct stat info{};
  if (fstat(file_.get(), &info) == 0 && S_ISREG(info.st_mode) &&
      flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("'" + path_ + "' is being written already, by this igt or another",
                "Give each output its own name; %p or %q{VAR} in it does that for parallel runs.");
  }
}

OutputFile::~OutputFile() {
  if (file_ && created_) unlink(path_.c_str());
}

bool OutputFile::is_same_file_as(const std::string& other) const {
  struct stat own{};
  struct stat theirs{};
  return fstat(file_.get(), &own) == 0 && stat(other.c_str(), &theirs) == 0 &&
         own.st_dev == theirs.st_dev && own.st_ino == theirs.st_ino;
}

void OutputFile::refuse_any_of(const std::vector<std::string>& inputs) const {
  for (const auto& input : inputs) {
    if (is_same_file_as(input))
      throw Error("'" + path_ + "' is an input too", "Choose another --output.");
  }
}

Fd OutputFile::begin() {
  struct stat info{};
  if (fstat(file_.get(), &info) == 0 && S_ISREG(info.st_mode)) {
    // The program may have cleaned the folder meanwhile.
    if (info.st_nlink == 0 && !is_same_file_as(path_)) {
      file_.reset();
      return OutputFile(path_).begin();
    }
    if (ftruncate(file_.get(), 0) != 0) throw cannot_write(path_, "Choose another --output.");
  }
  return std::move(file_);
}

}  // namespace igt
