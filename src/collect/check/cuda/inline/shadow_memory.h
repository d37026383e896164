// The ShadowDirectory of one context, and the pages that it leads to. A page stays once it is made.
#pragma once

#include "collect/check/cuda/inline/device_tables.h"
#include "collect/check/cuda/touched.h"

namespace igt::mem {

class ShadowMemory {
 public:
  // With a limit of 0 it takes what it needs.
  ShadowMemory(const DeviceLog& owner, uint64_t limit_bytes);

  uint64_t directory() const { return directory_; }  // 0 where there was no room

  // Each is ordered on the stream. The first returns false where there is no room.
  bool mark_unwritten(const Span& span, CUstream stream);
  void mark_written(const Span& span, CUstream stream) const;

  // After mark_written(), which marks whole words, where all around the span is known to be
  // unwritten.
  void unmark_edges(const Span& span, CUstream stream) const;

  // For the program's sake. All memory then counts as written. False where it had none.
  bool give_back_memory();

  const DeviceLog& log;

 private:
  uint64_t take(uint64_t bytes);
  bool add_pages(uint64_t first, uint64_t end);
  // With each piece of the span's shadow that is there, and whether that is all of it.
  template <class Visit>
  void for_each_run(const Span& span, Visit visit) const;

  uint64_t room_;
  uint64_t directory_ = 0, empty_table_ = 0, empty_page_ = 0;
  std::map<uint64_t, uint64_t> tables_, pages_;  // by their numbers
  std::vector<uint64_t> slabs_;
  uint64_t next_ = 0, left_ = 0;  // of the last slab
};

}  // namespace igt::mem
