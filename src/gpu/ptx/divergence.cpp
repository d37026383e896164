// The analysis does not follow the flow of values: a register varies if any of its definitions
// does.
#include "gpu/ptx/divergence.h"

#include <unordered_set>

#include "base/strings.h"
#include "gpu/ptx/emitter.h"
#include "gpu/ptx/flow_graph.h"

namespace igt::ptx {
namespace {

constexpr uint32_t kJoinBits = 16;

// Whatever its operands are.
bool varies(const Function& function, const Statement& statement) {
  if (statement.name() == "bar" || statement.name() == "barrier") return false;
  if (statement.name() == "ld" && statement.has("param")) {
    const auto address = address_in(statement.operands.back());
    const auto& own = function.source->variables;
    return !function.is_kernel() || !address ||
           (function.registers.type_of(address->base).empty() &&
            std::none_of(own.begin(), own.end(),
                         [&](const Variable& each) { return each.name == address->base; }));
  }
  if (statement.name() == "ld") return !statement.has("const") && !statement.has("nc");
  bool is_own = !is_pure(statement);
  for_each_input(statement, [&](std::string_view name) {
    is_own |= name == "%tid" || name == "%laneid" || starts_with(name, "%lanemask");
  });
  return is_own;
}

class Spreading {
 public:
  explicit Spreading(const Function& function)
      : graph(function),
        is_divergent(graph.blocks.size()),
        body_(function.body),
        is_done_(body_.size()) {
    for (size_t i = 0; i < body_.size(); ++i) {
      for_each_input(body_[i], [&](std::string_view name) { users_[name].push_back(i); });
      if (has_result(body_[i]) && varies(function, body_[i])) left_.push_back(i);
    }
    for (const Variable& each : function.source->variables) {
      if (each.space == ".reg") spread_from(each.name);
    }
    while (!left_.empty()) {
      const size_t place = left_.back();
      left_.pop_back();
      if (is_done_[place]) continue;
      is_done_[place] = true;
      for_each_result(body_[place], [&](std::string_view name) { spread_from(name); });
      if (is_branch(body_[place]) && graph.blocks[graph.block_of[place]].next.size() > 1)
        diverge_at(graph.block_of[place]);
    }
  }

  // Those between a branch and its join.
  std::vector<size_t> arms_of(size_t branch) const {
    std::vector<size_t> arms;
    std::unordered_set<size_t> seen{graph.blocks[branch].join, graph.end()};
    for (size_t i = 0; i <= arms.size(); ++i) {
      for (const size_t next : graph.blocks[i == 0 ? branch : arms[i - 1]].next) {
        if (seen.insert(next).second) arms.push_back(next);
      }
    }
    return arms;
  }

  const FlowGraph graph;
  std::vector<bool> is_divergent;  // for each block
  std::vector<size_t> branches;    // the blocks that end in one that diverges

 private:
  void spread_from(std::string_view name) {
    if (const auto users = users_.extract(name))
      left_.insert(left_.end(), users.mapped().begin(), users.mapped().end());
  }

  void diverge_at(size_t branch) {
    branches.push_back(branch);
    for (const size_t block : arms_of(branch)) {
      if (is_divergent[block]) continue;
      is_divergent[block] = true;
      for (size_t i = graph.blocks[block].begin; i < graph.blocks[block].end; ++i) {
        if (has_result(body_[i])) left_.push_back(i);
      }
    }
  }

  const Statements& body_;
  std::unordered_map<std::string_view, std::vector<size_t>> users_;
  std::vector<size_t> left_;
  std::vector<bool> is_done_;
};

// `holds` says for each statement whether it matters.
Divergence divergence_in(const Function& function, const std::vector<bool>& holds,
                         uint32_t& joins) {
  const Spreading spreading(function);
  const FlowGraph& graph = spreading.graph;
  std::vector<bool> block_holds(graph.blocks.size());
  for (size_t i = 0; i < holds.size(); ++i)
    block_holds[graph.block_of[i]] = block_holds[graph.block_of[i]] || holds[i];
  Divergence found{std::vector<Divergence::Place>(function.body.size())};
  std::vector<uint16_t> bits(graph.blocks.size()), around(graph.blocks.size());
  for (const size_t branch : spreading.branches) {
    const size_t join = graph.blocks[branch].join;
    const std::vector<size_t> arms = spreading.arms_of(branch);
    if (join == graph.end() || graph.only_ends[join] ||
        std::none_of(arms.begin(), arms.end(), [&](size_t each) { return block_holds[each]; }))
      continue;
    if (bits[join] == 0) bits[join] = static_cast<uint16_t>(1U << joins++ % kJoinBits);
    for (const size_t each : arms) around[each] |= bits[join];
    found.places[graph.blocks[branch].end - 1].opens = bits[join];
    found.places[graph.blocks[join].begin].passes = bits[join];
  }
  for (size_t i = 0; i < found.places.size(); ++i) {
    found.places[i].is_divergent = spreading.is_divergent[graph.block_of[i]];
    found.places[i].around = around[graph.block_of[i]];
  }
  return found;
}

}  // namespace

std::vector<Divergence> divergence_of(const Program& program,
                                      const std::function<bool(const Statement&)>& matters) {
  const auto callee_of = [&](const Statement& each) -> size_t {
    if (!calls_own_function(program, each)) return 0;
    return program.find_function(each.operands[callee_place(each)]) - program.functions.data();
  };
  const std::vector<size_t> order = callers_first(program);
  std::vector<Divergence> all(order.size());
  std::vector<bool> function_holds(order.size());
  uint32_t joins = 0;
  for (auto place = order.rbegin(); place != order.rend(); ++place) {
    std::vector<bool> holds;
    for (const Statement& each : program.functions[*place].body)
      holds.push_back(matters(each) || function_holds[callee_of(each)]);
    function_holds[*place] = std::count(holds.begin(), holds.end(), true) > 0;
    all[*place] = divergence_in(program.functions[*place], holds, joins);
  }
  std::vector<Divergence::Place> of_calls(order.size());
  for (const size_t place : order) {
    for (size_t i = 0; i < all[place].places.size(); ++i) {
      Divergence::Place& own = all[place].places[i];
      own.is_divergent |= of_calls[place].is_divergent;
      own.around |= of_calls[place].around;
      if (const size_t callee = callee_of(program.functions[place].body[i])) {
        of_calls[callee].is_divergent |= own.is_divergent;
        of_calls[callee].around |= own.around;
      }
    }
  }
  return all;
}

}  // namespace igt::ptx
