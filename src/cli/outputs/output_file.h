#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/sink.h"
#include "cli/outputs/overwrite_check.h"
#include "cli/outputs/replacement.h"

namespace igt {

// Replaces %p, %h, %r, %q{VAR} and %% in a file's name.
std::string expand_output_name(const std::string& pattern, pid_t pid);

// The same for an output of a program. In a rank of a job, a name that would be every rank's gets
// "-rankN" before its extension.
std::string own_output_name(const std::string& pattern, pid_t pid);

// A file that is known to be writable. What it held stays until the new content is committed.
class OutputFile {
 public:
  explicit OutputFile(std::string path);

  // The first of report1.igt, report2.igt… that does not exist.
  static OutputFile numbered(const std::string& stem, const std::string& suffix);

  OutputFile(OutputFile&& other) noexcept = default;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }

  // Throws where it is one of those files, or looks as if it was meant to be.
  void refuse_any_of(const std::vector<std::string>& inputs, Writes writes) const;

  // Whether it held something when it was opened.
  bool replaces() const { return replaces_; }

  // Writes it whole, or else throws and leaves things as they were.
  void write(const std::function<void(const Sink&)>& produce);
  void write_to(const std::function<void(int file)>& fill);

  // For a file that grows while a program runs: begin(), then commit(), give_up() or discard().
  Fd begin();

  // From now on, what has been written is under the file's name, also if igt is killed.
  void show();

  // What has been written, from its start. None where it went to a pipe or the like.
  Fd read_back() const;

  void commit();

  // After a failed write. Returns a sentence that says where things are.
  std::string give_up();

  // Puts back what it held, if anything.
  void discard() { replacement_.reset(); }

 private:
  OutputFile(std::string path, Fd created);
  void claim();
  Error write_failure() const;
  bool is_same_file_as(const std::string& other) const;

  std::string path_;
  Fd file_;
  std::unique_ptr<Replacement> replacement_;
  bool created_ = false, replaces_ = false;
};

}  // namespace igt
