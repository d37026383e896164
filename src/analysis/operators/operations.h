// What the frames of a Work's operation stand for.
#pragma once

#include <unordered_map>

#include "analysis/operators/operator_cost.h"
#include "format/catalog.h"
#include "stacks/autograd.h"

namespace igt {

// Device time, with the arithmetic and the traffic of as much of it as could be counted.
struct Effort {
  int64_t launches = 0, gpu_ns = 0;
  int64_t flops_ns = 0, bytes_ns = 0;  // the parts of that time which have each
  std::array<double, kPrecisionCount> flops_by_precision{};
  double bytes = 0;

  double flops() const;
  // What the arithmetic would take at the card's peak.
  double least_ns(const PeakRates& card) const;
  void merge(const Effort& other);
};

struct KnownOperation {
  Phase phase = Phase::kOther;
  NameId model{}, path{};
  // The one that has the work: the innermost, or one around it whose arithmetic is known.
  const Frame* owner = nullptr;
  bool owns_inner_work = false;
  int inside_owner = 0;  // how many operators lie between it and the work
  std::optional<OperatorCost> cost;
  std::vector<NameId> operators;  // from the outermost to the owner

  bool is_new_call(uint8_t opens) const {
    if (owner == nullptr) return false;
    return owns_inner_work ? opens % Work::kOpensOwn > inside_owner : opens >= Work::kOpensOwn;
  }
  Effort effort_of(int64_t launches, int64_t gpu_ns, uint8_t opens) const;
};

class KnownOperations {
 public:
  explicit KnownOperations(const Catalog& catalog) : catalog_(catalog) {}

  const KnownOperation& operator[](FrameId id);

 private:
  const Catalog& catalog_;
  std::unordered_map<uint32_t, KnownOperation> known_;
};

}  // namespace igt
