#include "gpu/ptx/regions.h"

#include <unordered_set>

#include "base/strings.h"
#include "gpu/ptx/instructions.h"

namespace igt::ptx {
namespace {

// More would keep too many addresses in registers, or copy too much arithmetic.
constexpr size_t kMostBases = 16, kMostTests = 64, kLongestGap = 48;

using Inputs = std::vector<std::vector<std::string>>;
using Names = std::unordered_set<std::string_view>;

// For each place between two statements, whether a product before it has a sum after it.
std::vector<bool> places_inside_fusions(const Statements& body) {
  Names constants;                                        // predicates that ptxas knows
  std::unordered_map<std::string_view, size_t> products;  // each with where it was made
  std::vector<int> changes(body.size() + 2);
  for (size_t i = 0; i < body.size(); ++i) {
    const Statement& each = body[i];
    if (each.opcode == "mov.pred" && has_result(each) && number_in(each.operands.back()))
      constants.insert(each.operands[0]);
    // ptxas takes a guarded access for a block of its own.
    if (each.kind == StatementKind::kLabel || is_branch(each) || each.name() == "membar" ||
        (!each.guard.empty() && constants.count(each.guard) == 0 &&
         !memory_use_of(each).accesses.empty()))
      products = {};
    size_t first = i;
    if (is_fusible_sum(each) || each.name() == "mov" || each.name() == "neg") {
      for_each_input(each, [&](std::string_view name) {
        if (const auto product = products.find(name); product != products.end())
          first = std::min(first, product->second);
      });
    }
    if (is_fusible_sum(each)) {
      ++changes[std::exchange(first, i) + 1];
      --changes[i + 1];
    }
    for_each_result(each, [&](std::string_view name) {
      products.erase(name);
      if (first < i || may_end_in_product(each)) products[name] = first;
    });
  }
  std::vector<bool> inside;
  int open = 0;
  for (const int change : changes) inside.push_back((open += change) > 0);
  return inside;
}

// The region that is being gathered.
class Gathering {
 public:
  Gathering(const Statements& body, const Inputs& inputs) : body_(body), inputs_(inputs) {}

  // False where those statements cannot join it. It is then of no further use.
  bool add(size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Statement& each = body_[i];
      const auto is_unknown = [&](std::string_view name) { return unknown_.count(name) != 0; };
      if (std::any_of(inputs_[i].begin(), inputs_[i].end(), is_unknown)) return false;
      if (inputs_[i].empty() && !is_pure(each) && !is_warp_wide(each) &&
          memory_use_of(each).accesses.empty())
        return false;
      if (!inputs_[i].empty()) {
        bases_.insert(inputs_[i][0]);
        ++tests_;
      }
      bool is_known = can_hoist(each);
      for_each_input(each, [&](std::string_view name) { is_known &= !is_unknown(name); });
      for_each_result(each, [&](std::string_view name) {
        is_known ? void(unknown_.erase(name)) : void(unknown_.insert(name));
      });
    }
    return true;
  }

  bool is_full() const { return bases_.size() >= kMostBases || tests_ >= kMostTests; }

 private:
  const Statements& body_;
  const Inputs& inputs_;
  Names unknown_;  // at the region's start
  Names bases_;
  size_t tests_ = 0;
};

}  // namespace

bool can_hoist(const Statement& statement) {
  return is_pure(statement) && statement.guard.empty() && !may_end_in_product(statement) &&
         !is_fusible_sum(statement) && !contains(statement.operands[0], ".");
}

std::vector<Piece> pieces_of(const Statements& body) {
  const std::vector<bool> is_inside = places_inside_fusions(body);
  std::vector<Piece> pieces;
  for (size_t begin = 0, end = 1; begin < body.size(); begin = end++) {
    while (is_inside[end]) ++end;
    pieces.push_back({begin, end});
  }
  return pieces;
}

bool is_set_in(const Statements& body, const Piece& statements, const std::string& operands) {
  bool is_set = false;
  for_each_name(operands, [&](std::string_view name) {
    for (size_t i = statements.begin; i < statements.end && !is_set; ++i)
      for_each_result(body[i], [&](std::string_view result) { is_set |= name == result; });
  });
  return is_set;
}

std::vector<Region> find_regions(const Statements& body, const Inputs& inputs) {
  std::vector<Region> regions;
  std::optional<Gathering> open;
  for (const auto [begin, end] : pieces_of(body)) {
    bool has_test = false;
    for (size_t i = begin; i < end; ++i) has_test |= !inputs[i].empty();
    if (open &&
        (open->is_full() || begin - regions.back().end > kLongestGap || !open->add(begin, end)))
      open.reset();
    if (!has_test) continue;
    if (open) {
      regions.back().end = end;
      continue;
    }
    regions.push_back({begin, end, open.emplace(body, inputs).add(begin, end)});
    if (!regions.back().is_testable_ahead) open.reset();
  }
  return regions;
}

}  // namespace igt::ptx
