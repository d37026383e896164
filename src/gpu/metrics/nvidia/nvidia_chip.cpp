#include <algorithm>
#include <array>

#include "base/pattern.h"
#include "base/strings.h"
#include "gpu/metrics/launch_variables.h"
#include "gpu/metrics/nvidia/counter_config.h"
#include "gpu/metrics/nvidia/quantities.h"

namespace igt {
namespace {

using Names = std::vector<std::string>;

// A full name is a base, which may hold dots itself, and a suffix such as .sum.per_second.
class NameList {
 public:
  NameList(const ProfilerApi& api, const std::string& chip, CounterMode mode)
      : api_(api), host_(api, chip, mode) {
    for (const auto type :
         {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
      IGT_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params, list, numMetrics);
      list.pHostObject = host_.get();
      list.metricType = type;
      IGT_CUPTI(api_, cuptiProfilerHostGetBaseMetrics, &list);
      for (size_t i = 0; i < list.numMetrics; ++i) bases_.emplace(list.ppMetricNames[i], type);
    }
  }

  const std::map<std::string, CUpti_MetricType>& bases() const { return bases_; }

  // Empty where there is none.
  std::string base_of(const std::string& name) const {
    for (size_t end = name.size(); end != std::string::npos && end > 0;
         end = name.rfind('.', end - 1)) {
      if (bases_.count(name.substr(0, end)) != 0) return name.substr(0, end);
    }
    return {};
  }

  Names full_names(const std::string& base) const {
    IGT_PARAMS(CUpti_Profiler_Host_GetSubMetrics_Params, list, ppSubMetrics);
    list.pHostObject = host_.get();
    list.metricType = bases_.at(base);
    list.pMetricName = base.c_str();
    constexpr const char* kFunction = "cuptiProfilerHostGetSubMetrics";
    auto* get = api_.find<decltype(cuptiProfilerHostGetSubMetrics)>(kFunction);
    if (get(&list) != CUPTI_SUCCESS) {  // CUPTI 13 takes the base, and 12 any of its full names
      const bool ratio = list.metricType == CUPTI_METRIC_TYPE_RATIO;
      const bool counter = list.metricType == CUPTI_METRIC_TYPE_COUNTER;
      const std::string full = base + (ratio     ? ".pct"
                                       : counter ? ".sum"
                                                 : ".avg.pct_of_peak_sustained_elapsed");
      list.pMetricName = full.c_str();
      api_.check(get(&list), kFunction);
    }
    Names names;
    for (size_t i = 0; i < list.numOfSubmetrics; ++i) names.push_back(base + list.ppSubMetrics[i]);
    return names;
  }

  bool has(const std::string& name) const {
    const std::string base = base_of(name);
    const Names names = base.empty() ? Names() : full_names(base);
    return std::count(names.begin(), names.end(), name) > 0;
  }

  // What ncu makes of a base with no suffix.
  Names usual_names(const std::string& base) const {
    const CUpti_MetricType type = bases_.at(base);
    if (type == CUPTI_METRIC_TYPE_THROUGHPUT) return full_names(base);
    if (type == CUPTI_METRIC_TYPE_RATIO)
      return {base + ".max_rate", base + ".pct", base + ".ratio"};
    return {base + ".avg", base + ".max", base + ".min", base + ".sum"};
  }

  std::string unit_of(const std::string& name) const {
    const std::string suffix = name.substr(base_of(name).size());
    if (contains(suffix, ".pct")) return "%";
    IGT_PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params, about, metricType);
    about.pHostObject = host_.get();
    about.pMetricName = name.c_str();
    IGT_CUPTI(api_, cuptiProfilerHostGetMetricProperties, &about);
    std::string unit = about.pDimUnit != nullptr ? about.pDimUnit : "";
    if (unit == "percent" || unit == "unitless") unit.clear();
    if (unit == "nanosecond") unit = "ns";
    if (ends_with(suffix, ".per_second")) return unit == "byte" ? "B/s" : unit + "/s";
    if (contains(suffix, ".per_cycle") || ends_with(suffix, ".peak_sustained")) {
      return unit + "/cycle";
    }
    return unit == "byte" ? "bytes" : unit;
  }

 private:
  const ProfilerApi api_;
  const HostObject host_;
  std::map<std::string, CUpti_MetricType> bases_;
};

class NvidiaChip final : public Chip {
 public:
  NvidiaChip(const Library& cupti, std::string name) : api_(cupti), name_(std::move(name)) {
    names(CounterMode::kExact);
  }

  std::string name() const override { return name_; }

  bool supports(CounterMode mode) override {
    try {
      names(mode);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  std::optional<Formula> quantity(const std::string& name, CounterMode mode) override {
    const auto other_mode =
        mode == CounterMode::kPoll ? NvidiaQuantity::kExactOnly : NvidiaQuantity::kPollOnly;
    for (const NvidiaQuantity& row : nvidia_quantities()) {
      if (row.name != name || row.modes == other_mode) continue;
      if (!starts_with(name_, row.chip)) continue;
      Formula formula(row.formula);
      const Names used = formula.names();
      if (std::all_of(used.begin(), used.end(), [&](const std::string& each) {
            return launch_variable(each) || names(mode).has(each);
          })) {
        return formula;
      }
    }
    return std::nullopt;
  }

  std::vector<Recipe> raw_recipes(const std::string& name, CounterMode mode) override {
    std::vector<Recipe> recipes;
    for (const auto& each : full_names_for(name, names(mode))) {
      // The largest of each sample is not the largest of a launch.
      if (mode == CounterMode::kPoll && is_extreme(each)) continue;
      const bool count = adds_up(each) || is_extreme(each);
      recipes.push_back({each, names(mode).unit_of(each), Formula(count ? each : each + "*ns"),
                         Formula(count ? "launches" : "ns")});
    }
    return recipes;
  }

  Names raw_names_like(const std::string& name) override {
    const NameList& list = names(CounterMode::kExact);
    if (const std::string base = list.base_of(name); !base.empty()) return list.full_names(base);
    const std::string suffix = name.substr(std::min(name.find('.', name.find("__")), name.size()));
    Names similar;
    for (const auto& [base, type] : list.bases()) similar.push_back(base + suffix);
    return similar;
  }

  int passes(const Names& counters, CounterMode mode) override {
    try {
      return CounterConfig(api_, name_, mode, counters).passes();
    } catch (const Error&) {
      return 0;
    }
  }

  bool patches_code(const std::string& counter) const override {
    return contains(counter, "__sass_");
  }

  Controls controls() const override {
    return {"gpu__time_duration.sum", "smsp__inst_executed.sum", "smsp__sass_inst_executed.sum"};
  }

 private:
  const NameList& names(CounterMode mode) {
    auto& list = lists_[static_cast<size_t>(mode)];
    return list ? *list : list.emplace(api_, name_, mode);
  }

  static Names full_names_for(const std::string& name, const NameList& list) {
    constexpr std::string_view kRegex = "regex:";
    if (list.bases().count(name) != 0) return list.usual_names(name);
    if (!starts_with(name, kRegex)) return list.has(name) ? Names{name} : Names();
    // Compiled first as it was typed, for an error to quote.
    const Pattern pattern("^(?:" + Pattern(name.substr(kRegex.size())).expression() + ")$");
    Names found;
    for (const auto& [base, type] : list.bases()) {
      const bool whole_base = pattern.found_in(base);
      for (const auto& each : whole_base ? list.usual_names(base) : list.full_names(base)) {
        if (whole_base || pattern.found_in(each)) found.push_back(each);
      }
    }
    return found;
  }

  const ProfilerApi api_;
  const std::string name_;
  std::array<std::optional<NameList>, 2> lists_;
};

}  // namespace

Names nvidia_chip_names(const Library& cupti) {
  const ProfilerApi api(cupti);
  IGT_PARAMS(CUpti_Profiler_Host_GetSupportedChips_Params, list, ppChipNames);
  IGT_CUPTI(api, cuptiProfilerHostGetSupportedChips, &list);
  return {list.ppChipNames, list.ppChipNames + list.numChips};
}

std::unique_ptr<Chip> open_nvidia_chip(const Library& cupti, const std::string& name) {
  return std::make_unique<NvidiaChip>(cupti, name);
}

}  // namespace igt
