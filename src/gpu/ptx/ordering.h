// What PTX's instructions do to the order of threads.
#pragma once

#include "gpu/ptx/instructions.h"

namespace igt::ptx {

enum class ThreadScope : uint8_t { kBlock, kCluster, kGrid };

struct Ordering {
  enum Kind : uint8_t {
    kNone,
    kBarrier,         // of a whole block; `object` is its number
    kCountedBarrier,  // of `count` threads
    kWarpSync,        // or any other operation that has a mask, which is `object`
    kClusterBarrier,
    kMbarrier,  // `object` is its address, in brackets
    kMemory,    // a fence, or an access that is strong
    kCommitCopies,
    kWaitForCopies  // `object` is how many groups may still be pending, or empty for all copies
  };

  Kind kind = kNone;
  bool releases = false, acquires = false;
  ThreadScope scope = ThreadScope::kBlock;
  std::string object = {}, count = {};
  bool is_aligned = false;   // all its threads must run this very instruction
  bool ends_copies = false;  // it releases what cp.async has written, once that has arrived
};

// It errs toward more order than the memory model promises, where GPUs are known to give that.
Ordering ordering_of(const Statement& statement);

inline bool is_whole_warp(const std::string& mask) {
  return static_cast<uint32_t>(number_in(mask).value_or(0)) == ~0U;
}

// What is put off must be done before it.
bool ends_straight_line(const Statement& statement);

bool uses_clusters(const Statement& statement);

}  // namespace igt::ptx
