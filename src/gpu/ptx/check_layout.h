// What a kernel with bounds checks, the functions that it calls when one fails, and the host share.
#pragma once

#include <cstdint>

namespace igt::ptx {

// `high` is 0 where they are not known.
struct Bounds {
  int64_t low, high;
};

// Of a graph, whose kernels have their arguments from long before.
struct GraphState {
  uint32_t launch;
  uint32_t is_stale;  // memory that their bounds describe has been freed
};

// What igt_find_bounds found lately, filed twice by the pointer that it was asked about: large
// allocations by their pages, and small ones, which share a page, by the KiB.
struct FoundBounds {
  static constexpr uint32_t kSlots = 8192;
  static constexpr uint32_t kLevels = 2, kFinestShift = 10, kShiftOfLevel = 11;

  Bounds slots[kLevels][kSlots];  // the finest first
};

constexpr uint32_t kMostOrigins = 128;

// The parameter that is added to a kernel. The Bounds of each of its origins follow.
struct CheckArguments {
  uint64_t log, tables;  // only for the called functions
  uint64_t found;        // the address of the FoundBounds, where the kernel looks any up
  uint64_t graph;        // the address of a GraphState, or 0
  uint32_t launch, kernel;
  uint32_t shared_start, shared_end;  // of its static shared memory
  // A bit for each origin that does not point at the start of its allocation.
  uint32_t is_interior[kMostOrigins / 32];

  // The rest is for the checks of watch_layout.h.
  uint64_t cells, waits;               // only for the called functions
  uint64_t shadow;                     // the address of the ShadowDirectory
  Bounds written;                      // all the global memory that the kernel may write lies in it
  uint32_t name;                       // no other launch that runs at the same time has it
  uint32_t first_blocks, last_blocks;  // that are watched; clusters, where the kernel uses those
  uint32_t may_race[kMostOrigins / 32], may_be_unwritten[kMostOrigins / 32];
};

constexpr uint32_t kSiteBits = 24, kCallerBits = 16;

// One access, as a constant.
struct Test {
  enum Kind : uint8_t { kArgument, kDynamic, kVariable, kShared, kSharedWindow, kLocal };

  uint32_t site : kSiteBits;
  uint32_t origin : 8;  // for kArgument
  Kind kind;
  uint8_t alignment;
  bool writes : 1, is_atomic : 1, is_generic : 1;
  bool has_happened : 1;  // so it is too late to skip it
  uint8_t unused;
};
static_assert(sizeof(Test) == sizeof(uint64_t));

// ptxas adds a called function's registers to its caller's, and does not know that these calls are
// rare. So what they are given, and all that they keep, is in local memory.
struct Request {
  uint64_t arguments;  // the generic address of the CheckArguments
  uint64_t callers;    // the sites of the latest calls, the innermost in its lowest bits
  uint64_t test;
  int64_t address, root;  // a variable starts at `root`
  uint32_t bytes, root_bytes;
  int64_t low, high;
};
constexpr uint32_t kRequestBytes = 128;  // the rest is for the function

// The kernel calls two functions, which must be given with it. Each takes the local address of a
// Request, in 32 bits.
//
// - igt_find_bounds sets `low` and `high` to those of the allocation that `root` points into, or
//   else of the one that has `address`.
// - igt_judge reports the access if it is bad, and returns 1 if it is to be skipped.
//
// They may call `uint32_t igt_is_shared(address)`, which knows of clusters where the target does.

}  // namespace igt::ptx
