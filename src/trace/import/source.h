#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/file.h"

struct z_stream_s;

namespace igt {

// Is told how much of a file has been read, from 0 to 1.
using OnProgress = std::function<void(double share)>;

// The bytes of a file from its start, with gzip taken off.
class Source {
 public:
  Source(int fd, uint64_t size, OnProgress on_progress);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  bool is_compressed() const { return zlib_ != nullptr; }

  // The first bytes, which are still to be read.
  std::string_view start() const { return start_; }

  // Fewer than `count` only at the end.
  size_t read(char* to, size_t count);

  // Once at the end: why the compressed data stops early. Empty where it is whole.
  const std::string& damage() const { return damage_; }

 private:
  size_t produce(char* to, size_t count);
  size_t read_file(char* to, size_t count);
  size_t inflate_into(char* to, size_t count);

  int fd_;
  uint64_t size_, offset_ = 0, produced_ = 0;
  OnProgress on_progress_;
  std::unique_ptr<z_stream_s> zlib_;
  std::string input_, start_, damage_;
  size_t start_taken_ = 0;
  bool in_member_ = true, ended_ = false;
};

}  // namespace igt
