#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/file.h"

namespace igt {

// Writes on a thread of its own, so that draining the rings never waits for the disk.
class DiskWriter {
 public:
  explicit DiskWriter(Fd file);
  DiskWriter(const DiskWriter&) = delete;
  DiskWriter& operator=(const DiskWriter&) = delete;
  ~DiskWriter();

  // False where too much is waiting already, and the bytes were dropped. With `waits` it
  // drops none as long as the disk makes progress.
  bool push(std::string bytes, bool waits = false);

  // Waits for the rest, as long as the disk makes progress. Returns why writing failed, if it did.
  std::optional<std::string> finish();

 private:
  struct Queue;
  static void run(Queue& queue, Fd file);

  std::shared_ptr<Queue> queue_;  // shared, because the thread may be stuck in a write for good
};

}  // namespace igt
