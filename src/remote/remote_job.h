// A command that runs apart from the connection which asked for it. All of its state is in files.
#pragma once

#include "remote/link.h"

namespace igt::remote {

class JobFolder {
 public:
  // Throws where it should exist and does not, or cannot be made.
  JobFolder(const std::string& id, bool exists);

  const std::string& path() const { return path_; }
  Fd open(const std::string& name, int flags) const;

  bool has_started() const;
  // Its input ends where no connection has attended it for that long.
  void start(const std::string& working_folder, std::vector<std::string> words,
             int64_t patience_ns) const;
  void attend() const;
  void signal(int number) const;

  // Nothing while it runs.
  std::optional<int> status() const;

  void write_at(const std::string& name, int64_t offset, std::string_view bytes) const;
  void write_input(int64_t offset, std::string_view bytes) const;
  void end_input() const;
  int64_t input_bytes() const;
  int64_t input_bytes_fed() const;

  void remove() const;

 private:
  void supervise(const std::vector<std::string>& words, int64_t patience_ns) const;
  void feed(Fd& pipe, int64_t& fed) const;
  std::optional<int64_t> number_in(const char* name) const;
  void write_number(const char* name, int64_t number) const;

  std::string path_;
};

}  // namespace igt::remote
