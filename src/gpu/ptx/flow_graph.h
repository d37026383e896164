// The basic blocks of a function.
#pragma once

#include "gpu/ptx/program.h"

namespace igt::ptx {

struct FlowGraph {
  struct Block {
    size_t begin, end;
    std::vector<size_t> next = {};
    size_t join = 0;  // the first block that all ways from it lead through
  };

  // A branch whose one arm only ends the thread counts as having the other alone.
  explicit FlowGraph(const Function& function);

  // Between that block's branch and its join, threads use memory, and none can loop or wait.
  bool has_plain_arms(const Statements& body, size_t block) const;

  size_t end() const { return blocks.size() - 1; }

  std::vector<Block> blocks;     // the last is the function's end, and is empty
  std::vector<size_t> block_of;  // each statement
  std::vector<bool> only_ends;   // for each block
};

}  // namespace igt::ptx
