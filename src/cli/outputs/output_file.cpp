#include "cli/outputs/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <csignal>

#include "base/error.h"
#include "base/process.h"
#include "base/strings.h"
#include "format/rank.h"

namespace igt {
namespace {

// Non-blocking only while opening, so that a FIFO with no reader is an error and not a hang.
constexpr int kOpenFlags = O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;

constexpr const char* kEarlierIsKept = "The earlier file is kept.";

Fd create(const std::string& path) {
  return Fd(open(path.c_str(), kOpenFlags | O_CREAT | O_EXCL, 0666));
}

Error cannot_write(const std::string& path, const std::string& fix) {
  return errno_error("cannot write '" + path + "'",
                     errno == ENOENT && contains(path, "/") ? "Create its folder first." : fix);
}

// As /dev/stdout does, and a link to it.
bool names_a_descriptor(const std::string& path) {
  std::array<char, PATH_MAX> target{};
  const bool is_link = readlink(path.c_str(), target.data(), target.size() - 1) > 0;
  const auto is_one = [](std::string_view name) {
    return starts_with(name, "/dev/std") || starts_with(name, "/dev/fd/") ||
           starts_with(name, "/proc/self/fd/");
  };
  return is_one(path) || (is_link && is_one(target.data()));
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
      names_a_descriptor(name) || (stat(name.c_str(), &info) == 0 && !S_ISREG(info.st_mode))) {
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
  if (fstat(file_.get(), &info) != 0 || !S_ISREG(info.st_mode)) return;
  // The shell has opened this file, and has emptied it unless it was told to append.
  if (names_a_descriptor(path_)) return void(fcntl(file_.get(), F_SETFL, O_APPEND));
  replaces_ = info.st_size > 0;
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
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

void OutputFile::refuse_any_of(const std::vector<std::string>& inputs, Writes writes) const {
  for (const auto& input : inputs) {
    if (is_same_file_as(input))
      throw Error("'" + path_ + "' is an input too", "Choose another --output.");
  }
  if (replaces_) refuse_to_overwrite_input(path_, writes, inputs);
}

Fd OutputFile::begin() {
  struct stat info{};
  // The program may have cleaned the folder meanwhile.
  if (fstat(file_.get(), &info) == 0 && S_ISREG(info.st_mode) && info.st_nlink == 0 &&
      !is_same_file_as(path_)) {
    OutputFile again(path_);
    file_.reset();
    file_ = std::move(again.file_);
    replaces_ = again.replaces_;
  }
  // It may also have written to this file itself.
  if (created_ && !replaces_ && ftruncate(file_.get(), 0) != 0)
    throw cannot_write(path_, "Choose another --output.");
  created_ = false;
  if (replaces_) replacement_ = std::make_unique<Replacement>(real_path(path_), file_.get());
  Fd file(fcntl(replacement_ ? replacement_->draft() : file_.get(), F_DUPFD_CLOEXEC, 0));
  if (!file) throw cannot_write(path_, "Choose another --output.");
  // A FIFO's reader waits for its last writer to close it.
  if (!S_ISREG(info.st_mode)) file_.reset();
  return file;
}

void OutputFile::show() {
  if (replacement_) replacement_->show();
}

Fd OutputFile::read_back() const {
  const int fd = replacement_ ? replacement_->draft() : file_.get();
  return Fd(open(("/proc/self/fd/" + std::to_string(fd)).c_str(), O_RDONLY | O_CLOEXEC));
}

Error OutputFile::write_failure() const {
  return errno_error("cannot write '" + path_ + "'", replaces_ ? kEarlierIsKept : "");
}

void OutputFile::commit() {
  if (replacement_ && !replacement_->commit()) throw write_failure();
}

std::string OutputFile::give_up() {
  if (!replacement_) return "The file holds only what was written until then.";
  const std::string partial = replacement_->set_aside();
  return kEarlierIsKept + (partial.empty() ? "" : " What was written is in '" + partial + "'.");
}

void OutputFile::write_to(const std::function<void(int)>& fill) {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes is then an error like any other
  const bool is_new = created_;
  Fd file = begin();
  created_ = is_new && !replaces_;  // so that half a file is not left behind
  fill(file.get());
  if (close(file.release()) != 0) throw write_failure();
  commit();
  created_ = false;
}

void OutputFile::write(const std::function<void(const Sink&)>& produce) {
  write_to([&](int file) {
    produce([&](std::string_view bytes) {
      if (!write_all(file, bytes)) throw write_failure();
    });
  });
}

}  // namespace igt
