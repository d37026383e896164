#include "gpu/ptx/flow_graph.h"

#include "gpu/ptx/ordering.h"

namespace igt::ptx {
namespace {

using Blocks = std::vector<FlowGraph::Block>;

void link_blocks(const Statements& body, FlowGraph& graph) {
  std::unordered_map<std::string_view, size_t> labels;
  for (size_t i = 0; i < body.size(); ++i) {
    if (body[i].kind == StatementKind::kLabel) labels[body[i].opcode] = i;
  }
  const auto add_targets = [&](const std::string& list, std::vector<size_t>& targets) {
    for_each_name(list, [&](std::string_view name) {
      if (const auto found = labels.find(name); found != labels.end())
        targets.push_back(graph.block_of[found->second]);
    });
  };
  std::vector<size_t> of_tables;
  for (const Statement& each : body) {
    if (each.opcode == ".branchtargets") add_targets(each.operands[0], of_tables);
  }
  for (size_t i = 0; i < graph.end(); ++i) {
    const Statement& last = body[graph.blocks[i].end - 1];
    std::vector<size_t>& next = graph.blocks[i].next;
    if (last.name() == "brx") next = of_tables;
    if (last.name() == "bra" && !last.operands.empty()) add_targets(last.operands[0], next);
    if (is_branch(last) && next.empty()) next.push_back(graph.end());
    if (!is_branch(last) || !last.guard.empty()) next.push_back(i + 1);
  }
}

void drop_early_ends(const Function& function, FlowGraph& graph) {
  const auto only_ends = [&](size_t block) { return graph.only_ends[block]; };
  graph.only_ends.assign(graph.blocks.size(), false);
  graph.only_ends.back() = function.is_kernel();
  // The second round is for the blocks that lead back to an earlier one.
  for (size_t round = 0; round < 2 * graph.end(); ++round) {
    const size_t i = graph.end() - 1 - round % graph.end();
    const FlowGraph::Block& block = graph.blocks[i];
    bool is_idle = true, stops = false;
    for (size_t at = block.begin; at < block.end; ++at) {
      const Statement& each = function.body[at];
      is_idle &= !each.is_instruction() || is_pure(each) || is_branch(each);
      stops |= each.guard.empty() && (each.name() == "trap" || (each.name() == "exit" && is_idle));
    }
    graph.only_ends[i] =
        stops || (is_idle && std::all_of(block.next.begin(), block.next.end(), only_ends));
  }
  for (FlowGraph::Block& block : graph.blocks) {
    if (!std::all_of(block.next.begin(), block.next.end(), only_ends))
      block.next.erase(std::remove_if(block.next.begin(), block.next.end(), only_ends),
                       block.next.end());
  }
}

// The method of Cooper, Harvey and Kennedy, on the reversed graph. Where a loop has no way out, its
// last block is given one.
void find_joins(Blocks& blocks) {
  const size_t end = blocks.size() - 1, none = blocks.size();
  std::vector<std::vector<size_t>> before(blocks.size());
  for (size_t i = 0; i < end; ++i) {
    for (const size_t next : blocks[i].next) before[next].push_back(i);
  }
  std::vector<size_t> order, ranks(blocks.size(), none);
  std::vector<bool> is_seen(blocks.size()), leads_out(blocks.size());
  for (size_t root = blocks.size(); root-- > 0;) {
    if (is_seen[root]) continue;
    is_seen[root] = leads_out[root] = true;
    for (std::vector<size_t> path{root}; !path.empty();) {
      std::vector<size_t>& left = before[path.back()];
      while (!left.empty() && is_seen[left.back()]) left.pop_back();
      if (!left.empty()) {
        path.push_back(left.back());
        is_seen[path.back()] = true;
        continue;
      }
      if (path.back() != end) {
        ranks[path.back()] = order.size();
        order.push_back(path.back());
      }
      path.pop_back();
    }
  }
  for (FlowGraph::Block& each : blocks) each.join = none;
  blocks[end].join = end;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (auto i = order.rbegin(); i != order.rend(); ++i) {
      size_t join = leads_out[*i] ? end : none;
      for (size_t other : blocks[*i].next) {
        if (blocks[other].join == none) continue;
        while (join != none && join != other) {
          size_t& lower = ranks[join] < ranks[other] ? join : other;
          lower = blocks[lower].join;
        }
        join = other;
      }
      has_changed |= std::exchange(blocks[*i].join, join) != join;
    }
  }
}

}  // namespace

bool FlowGraph::has_plain_arms(const Statements& body, size_t block) const {
  constexpr size_t kMostSteps = 256;
  const auto may_wait = [](const Statement& each) {
    const Ordering::Kind kind = ordering_of(each).kind;
    return is_warp_wide(each) || each.name() == "call" || each.name() == "wgmma" ||
           (kind != Ordering::kNone && kind != Ordering::kMemory);
  };
  const auto uses_memory = [](const Statement& each) {
    return ordering_of(each).kind == Ordering::kMemory || !memory_use_of(each).accesses.empty();
  };
  bool has_use = false;
  std::vector<size_t> left = blocks[block].next;
  // Every way is followed, so a loop uses up the steps.
  for (size_t steps = 0; !left.empty() && steps < kMostSteps; ++steps) {
    const size_t next = left.back();
    left.pop_back();
    if (next == blocks[block].join) continue;
    const Statement *first = body.data() + blocks[next].begin,
                    *last = body.data() + blocks[next].end;
    if (next == end() || std::any_of(first, last, may_wait)) return false;
    has_use = has_use || std::any_of(first, last, uses_memory);
    left.insert(left.end(), blocks[next].next.begin(), blocks[next].next.end());
  }
  return left.empty() && has_use;
}

FlowGraph::FlowGraph(const Function& function) {
  constexpr size_t kMostBlocks = 20'000;
  const Statements& body = function.body;
  for (size_t i = 0; i < body.size(); ++i) {
    if (i == 0 || body[i].kind == StatementKind::kLabel || is_branch(body[i - 1]))
      blocks.push_back({i, i});
    ++blocks.back().end;
    block_of.push_back(blocks.size() - 1);
  }
  if (blocks.size() > kMostBlocks) throw Unsupported("it has over 20,000 branches in one function");
  blocks.push_back({body.size(), body.size()});
  link_blocks(body, *this);
  drop_early_ends(function, *this);
  find_joins(blocks);
}

}  // namespace igt::ptx
