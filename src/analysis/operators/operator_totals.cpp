#include "analysis/operators/operator_totals.h"

#include <set>

#include "base/numbers.h"

namespace igt {
namespace {

constexpr size_t kLongestPathSplit = 1000;

// A module's own work counts for it, for each above it in its path, and for the model.
void add_to_modules(OperationStats& stats, const ModuleKey& key, Phase phase,
                    const Effort& effort) {
  ModuleStats part{effort};
  part.phase_ns[static_cast<size_t>(phase)] = effort.gpu_ns;
  add_to(stats.modules[key].self_ns, effort.gpu_ns);
  for (ModuleKey each = key;;) {
    stats.modules[each].merge(part);
    if (each.path.empty()) break;
    const size_t dot = each.path.size() <= kLongestPathSplit ? each.path.rfind('.') : 0;
    each.path.resize(dot != std::string::npos ? dot : 0);
  }
}

}  // namespace

void OperatorStats::merge(const OperatorStats& other) {
  own.merge(other.own);
  add_to(total_ns, other.total_ns);
  for (const auto& [inputs, effort] : other.shapes) shapes[inputs].merge(effort);
  for (const auto& [name, effort] : other.work) work[name].merge(effort);
}

void ModuleStats::merge(const ModuleStats& other) {
  whole.merge(other.whole);
  add_to(self_ns, other.self_ns);
  for (size_t i = 0; i < phase_ns.size(); ++i) add_to(phase_ns[i], other.phase_ns[i]);
}

void OperationStats::merge(const OperationStats& other) {
  for (const auto& [name, stats] : other.operators) operators[name].merge(stats);
  for (const auto& [key, stats] : other.modules) modules[key].merge(stats);
  for (size_t i = 0; i < phases.size(); ++i) phases[i].merge(other.phases[i]);
}

size_t OperationTimes::KeyHash::operator()(const Key& key) const {
  return mix(uint64_t{key.operation} << 32 | key.work, key.opens);
}

void OperationTimes::add(FrameId operation, NameId work, uint8_t opens, int64_t duration_ns) {
  // There are no more operations than frames, so the second key is bounded too.
  auto* time = entry_if_room(times_, {operation, work, opens});
  if (time == nullptr)
    time = &times_[{catalog_.find_frame(operation) != nullptr ? operation : FrameId(), kOtherName,
                    opens}];
  ++time->first;
  igt::add_to(time->second, duration_ns);
}

void OperationTimes::add_to(OperationStats& stats, NameCopies& names) const {
  KnownOperations operations(catalog_);
  std::map<std::tuple<NameId, NameId, Phase>, Effort> modules;
  for (const auto& [key, time] : times_) {
    const KnownOperation& operation = operations[key.operation];
    const CalledEffort effort{operation.effort_of(time.first, time.second, key.opens),
                              operation.is_new_call(key.opens) ? time.first : 0};
    stats.phases[static_cast<size_t>(operation.phase)].merge(effort);
    if (operation.model != 0)
      modules[{operation.model, operation.path, operation.phase}].merge(effort);
    if (operation.owner == nullptr) continue;
    OperatorStats& own = stats.operators[names(operation.owner->name)];
    own.own.merge(effort);
    own.shapes[names(operation.owner->inputs)].merge(effort);
    own.work[names(key.work)].merge(effort);
    for (const NameId name : std::set(operation.operators.begin(), operation.operators.end()))
      igt::add_to(stats.operators[names(name)].total_ns, effort.gpu_ns);
  }
  for (const auto& [key, effort] : modules) {
    const auto& [model, path, phase] = key;
    add_to_modules(stats, {names(model), names(path)}, phase, effort);
  }
}

void OperationTotals::add(const Rows& rows) {
  for_each_row<Work>(rows, [&](const Work& work) {
    if (work.operation != 0 && (work.kind != WorkKind::kKernel || wanted_.has(work.name)))
      times_.add(work.operation, work.name, work.opens, work.duration_ns);
  });
}

void OperationTotals::add_to(Summary& summary, NameCopies& names, bool /*is_repeat*/) const {
  if (!times_.is_empty()) times_.add_to(summary.results.of<OperationStats>(), names);
}

const PeakRates* card_of(const Summary& summary) {
  std::set<const PeakRates*> cards;
  for (const auto& [key, stats] : summary.devices) {
    if (stats.has_work) cards.insert(peak_rates_of(key.name));
  }
  return cards.size() == 1 ? *cards.begin() : nullptr;
}

}  // namespace igt
