#pragma once

#include <sys/types.h>

#include <string>

#include "base/file.h"

namespace igt {

// Replaces %p, %h, %r, %q{VAR} and %% in a file's name.
std::string expand_output_name(const std::string& pattern, pid_t pid);

// The same for an output of a program. In a rank of a job, a name that would be every rank's gets
// "-rankN" before its extension.
std::string own_output_name(const std::string& pattern, pid_t pid);

// A file that is known to be writable, and is left as it was until begin().
class OutputFile {
 public:
  explicit OutputFile(std::string path);

  // The first of report1.igt, report2.igt… that does not exist.
  static OutputFile numbered(const std::string& stem, const std::string& suffix);

  OutputFile(OutputFile&& other) noexcept = default;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }

  // Throws where it is one of those files.
  void refuse_any_of(const std::vector<std::string>& inputs) const;

  // Empties the file and hands it over.
  Fd begin();

 private:
  OutputFile(std::string path, Fd created);
  void claim();
  bool is_same_file_as(const std::string& other) const;

  std::string path_;
  Fd file_;
  bool created_ = false;
};

}  // namespace igt
