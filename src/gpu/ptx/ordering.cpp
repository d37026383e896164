#include "gpu/ptx/ordering.h"

#include "base/strings.h"

namespace igt::ptx {
namespace {

ThreadScope scope_of(const Statement& statement) {
  const auto states = [&](const char* scope) {
    return contains(statement.opcode + ".", std::string(".") + scope + ".");
  };
  return states("cta")       ? ThreadScope::kBlock
         : states("cluster") ? ThreadScope::kCluster
                             : ThreadScope::kGrid;
}

Ordering of_barrier(const Statement& statement) {
  const std::vector<std::string>& operands = statement.operands;
  if (statement.has("cluster")) {
    return {Ordering::kClusterBarrier, statement.has("arrive"), statement.has("wait"),
            ThreadScope::kCluster};
  }
  const size_t first = statement.has("red") ? 1 : 0;
  if (operands.size() <= 2 * first) return {};
  if (statement.has("warp"))
    return {Ordering::kWarpSync, true, true, ThreadScope::kBlock, operands[0]};
  const bool has_count = operands.size() > 2 * first + 1;
  return {has_count ? Ordering::kCountedBarrier : Ordering::kBarrier,
          true,
          !statement.has("arrive"),
          ThreadScope::kBlock,
          operands[first],
          has_count ? operands[first + 1] : "",
          statement.name() == "bar" || statement.has("aligned")};
}

Ordering of_mbarrier(const Statement& statement) {
  const auto address = std::find_if(statement.operands.begin(), statement.operands.end(),
                                    [](const std::string& each) { return starts_with(each, "["); });
  Ordering ordering{Ordering::kMbarrier};
  ordering.releases = statement.has("arrive") || statement.has("arrive_drop");
  ordering.acquires = statement.has("try_wait") || statement.has("test_wait");
  if (address == statement.operands.end() || !address_in(*address) ||
      !(ordering.releases || ordering.acquires))
    return {};
  ordering.object = *address;
  ordering.ends_copies = statement.name() == "cp";
  return ordering;
}

// Before PTX had a memory model, libraries went around the L1 cache for the same end.
Ordering of_access(const Statement& statement) {
  const auto has = [&](const char* modifier) { return statement.has(modifier); };
  const bool is_atomic = statement.name() == "atom" || statement.name() == "red";
  if (!is_atomic && !has("volatile") && !has("relaxed") && !has("acquire") && !has("release") &&
      !has("cg") && !has("cv"))
    return {};
  return {Ordering::kMemory, has("release") || has("acq_rel"), has_result(statement),
          scope_of(statement)};
}

}  // namespace

Ordering ordering_of(const Statement& statement) {
  const std::string_view name = statement.name();
  if (!statement.is_instruction() || statement.line == 0) return {};
  if (name == "bar" || name == "barrier") return of_barrier(statement);
  if (is_among(name, {"shfl", "vote", "match", "redux", "elect"}) && statement.has("sync") &&
      !statement.operands.empty())
    return {Ordering::kWarpSync, true, true, ThreadScope::kBlock, statement.operands.back()};
  if (name == "mbarrier" || starts_with(statement.opcode, "cp.async.mbarrier"))
    return of_mbarrier(statement);
  if (statement.opcode == "cp.async.commit_group") return {Ordering::kCommitCopies};
  if (statement.opcode == "cp.async.wait_all") return {Ordering::kWaitForCopies};
  if (statement.opcode == "cp.async.wait_group" && !statement.operands.empty())
    return {Ordering::kWaitForCopies, false, false, ThreadScope::kBlock, statement.operands[0]};
  if ((name == "membar" || name == "fence") && !statement.has("proxy"))
    return {Ordering::kMemory, !statement.has("acquire"), false, scope_of(statement)};
  return is_among(name, {"ld", "st", "atom", "red"}) ? of_access(statement) : Ordering();
}

bool ends_straight_line(const Statement& statement) {
  return !statement.is_instruction() || is_branch(statement) || statement.name() == "call" ||
         statement.name() == "trap";
}

bool uses_clusters(const Statement& statement) {
  return statement.is_instruction() &&
         (statement.name() == "mapa" || starts_with(statement.opcode, "barrier.cluster"));
}

}  // namespace igt::ptx
