#pragma once

#include "analysis/analysis.h"
#include "analysis/capped_map.h"
#include "analysis/operators/operations.h"

namespace igt {

struct CalledEffort : Effort {
  int64_t calls = 0;

  void merge(const CalledEffort& other) {
    Effort::merge(other);
    add_to(calls, other.calls);
  }
};

struct OperatorStats {
  CalledEffort own;
  int64_t total_ns = 0;                        // with the operators that it called
  std::map<std::string, CalledEffort> shapes;  // by its inputs
  std::map<std::string, Effort> work;

  void merge(const OperatorStats& other);
};

struct ModuleKey {
  std::string model, path;

  const std::string& name() const { return path.empty() ? model : path; }
  bool operator<(const ModuleKey& other) const {
    return std::tie(model, path) < std::tie(other.model, other.path);
  }
};

struct ModuleStats {
  Effort whole;  // with the modules inside it
  int64_t self_ns = 0;
  std::array<int64_t, kPhaseWords.size()> phase_ns{};

  void merge(const ModuleStats& other);
};

// The GPU's work by what a framework was doing when it launched it.
struct OperationStats {
  std::map<std::string, OperatorStats> operators;
  std::map<ModuleKey, ModuleStats> modules;
  std::array<Effort, kPhaseWords.size()> phases{};

  void merge(const OperationStats& other);
};

// Adds up work by ids, which are named at the end.
class OperationTimes {
 public:
  explicit OperationTimes(const Catalog& catalog) : catalog_(catalog) {}

  void add(FrameId operation, NameId work, uint8_t opens, int64_t duration_ns);
  bool is_empty() const { return times_.empty(); }
  void add_to(OperationStats& stats, NameCopies& names) const;

 private:
  struct Key {
    FrameId operation;
    NameId work;
    uint8_t opens;

    bool operator==(const Key& other) const {
      return operation == other.operation && work == other.work && opens == other.opens;
    }
  };
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };

  const Catalog& catalog_;
  std::unordered_map<Key, std::pair<int64_t, int64_t>, KeyHash> times_;  // launches, and their time
};

class OperationTotals final : public Totals {
 public:
  OperationTotals(const Catalog& catalog, const SummaryOptions& options)
      : wanted_(catalog, options), times_(catalog) {}

  void add(const Rows& rows) override;
  void add_to(Summary& summary, NameCopies& names, bool is_repeat) const override;

 private:
  WantedKernels wanted_;
  OperationTimes times_;
};

// Null where the devices that worked differ, or igt has no figures of them.
const PeakRates* card_of(const Summary& summary);

}  // namespace igt
