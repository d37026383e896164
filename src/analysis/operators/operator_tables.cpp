// GPU time by phase, module, operator and shape, with how far each is from the card's limits.
#include <fmt/core.h>

#include "analysis/explain/steady_state.h"
#include "analysis/operators/operator_totals.h"
#include "analysis/summary/summary_tables.h"
#include "base/units.h"

namespace igt {
namespace {

struct Context {
  const OperationStats& stats;
  const PeakRates* card;
  int64_t all_ns;
  size_t top;
  bool in_json, in_text;
  const char* scope = "";

  std::string title(const char* text) const { return in_text ? std::string(text) + scope : ""; }
  void add_json(Report& report, Table table) const {
    if (in_json) report.tables.push_back(std::move(table));
  }
};

Value per_second(double amount, int64_t time_ns) {
  return value_if(amount > 0 && time_ns > 0,
                  std::round(amount * 1e9 / static_cast<double>(std::max<int64_t>(time_ns, 1))));
}

// Each rate is over the time that has its count.
template <class Item, class EffortOf>
Fields<Item> rate_fields(const PeakRates* card, EffortOf effort_of) {
  const auto field = [=](Column column, auto get) {
    return Field<Item>{std::move(column),
                       [=](const Item& item) -> Value { return get(effort_of(item)); }};
  };
  return {field({"flops", ""}, [](const Effort& e) { return value_if(e.flops() > 0, e.flops()); }),
          field({"flops_per_second", "FLOP/s", Style::kFlops},
                [](const Effort& e) { return per_second(e.flops(), e.flops_ns); }),
          field({"peak_flops_pct", "Of peak", Style::kPercent},
                [=](const Effort& e) {
                  return card != nullptr
                             ? percent_of(e.least_ns(*card), static_cast<double>(e.flops_ns))
                             : Value();
                }),
          field({"bytes", ""}, [](const Effort& e) { return value_if(e.bytes > 0, e.bytes); }),
          field({"bytes_per_second", "Bandwidth", Style::kRate, true},
                [](const Effort& e) { return per_second(e.bytes, e.bytes_ns); }),
          field({"peak_bandwidth_pct", ""}, [=](const Effort& e) {
            return card != nullptr ? percent_of(e.bytes / card->terabytes_per_second / 1e3,
                                                static_cast<double>(e.bytes_ns))
                                   : Value();
          })};
}

template <class Item, class EffortOf>
Fields<Item> share_fields(const Context& context, EffortOf effort_of) {
  return {{{"time_pct", "Time(%)", Style::kPercent},
           [=, all_ns = context.all_ns](const Item& item) {
             return percent_of(effort_of(item).gpu_ns, all_ns);
           }},
          {{"gpu_ns", "Time", Style::kDuration},
           [=](const Item& item) { return effort_of(item).gpu_ns; }},
          {{"launches", ""}, [=](const Item& item) { return effort_of(item).launches; }}};
}

template <class Item>
Object object_of(const Fields<Item>& fields, const Item& item) {
  Object object;
  for (const Field<Item>& each : fields) {
    if (!each.column.key.empty()) object.emplace_back(each.column.key, each.get(item));
  }
  return object;
}

// Work in no operation is in the phase "other".
void add_phases(Report& report, const Context& context) {
  using Item = std::pair<const char*, Effort>;
  std::vector<Item> items;
  Effort all;
  for (size_t i = context.stats.phases.size(); i-- > 0;) {
    Effort own = context.stats.phases[i];
    all.merge(own);
    if (i == 0) add_to(own.gpu_ns, std::max<int64_t>(context.all_ns - all.gpu_ns, 0));
    if (own.gpu_ns > 0)
      items.insert(i == 0 ? items.end() : items.begin(), {kPhaseWords.at(i), own});
  }
  const auto effort = [](const Item& item) -> auto& { return item.second; };
  context.add_json(
      report, make_table("phases", "",
                         Fields<Item>{{{"name", ""}, [](const Item& item) { return item.first; }}} +
                             Fields<Item>{share_fields<Item>(context, effort)[0],
                                          share_fields<Item>(context, effort)[1]} +
                             rate_fields<Item>(context.card, effort),
                         items));
  const int64_t uncounted_ns =
      std::max<int64_t>(context.all_ns - std::max(all.flops_ns, all.bytes_ns), 0);
  if (context.in_json)
    report.fields.emplace_back(
        "counted",
        Object{{"flops_time_pct", percent_of(all.flops_ns, context.all_ns)},
               {"uncounted_time_pct", percent_of(uncounted_ns, context.all_ns)},
               {"peak_absent_because",
                value_if(context.card == nullptr, "igt has no peak rates for this device")}});
  if (!context.in_text || context.all_ns <= 0) return;
  const auto share = [&](int64_t time_ns) {
    return 100.0 * static_cast<double>(time_ns) / static_cast<double>(context.all_ns);
  };
  std::vector<std::string> parts;
  for (const auto& [name, own] : items)
    parts.push_back(fmt::format("{} {:.0f}%", name, share(own.gpu_ns)));
  report.tables.push_back(with_place(
      make_lines(
          context.title("GPU time by phase"),
          {fmt::format(
              "{}. FLOPs are counted for {:.0f}% of it, and neither FLOPs nor bytes for {:.0f}%.",
              join(parts, ", "), share(all.flops_ns), share(uncounted_ns))}),
      Table::kLead));
}

// "layers.*.mlp" for "layers.3.mlp", and "Block_*" for "Block_3".
std::string without_numbers(const std::string& path) {
  std::vector<std::string> parts = split(path, '.');
  for (std::string& part : parts) {
    const size_t digits = part.find_last_not_of("0123456789") + 1;
    if (digits < part.size() && (digits == 0 || part[digits - 1] == '_'))
      part.replace(digits, part.size(), "*");
  }
  return join(parts, ".");
}

void add_modules(Report& report, const Context& context, bool in_full) {
  using Item = std::pair<ModuleKey, ModuleStats>;
  const auto effort = [](const Item& item) -> auto& { return item.second.whole; };
  const auto phase = [](const char* key, const char* heading, Phase which) {
    return Field<Item>{{key, heading, Style::kDuration, true}, [=](const Item& item) {
                         const int64_t time_ns = item.second.phase_ns[static_cast<size_t>(which)];
                         return value_if(time_ns > 0, time_ns);
                       }};
  };
  const Fields<Item> fields =
      Fields<Item>{
          {{"name", "Module", Style::kName}, [](const Item& item) { return item.first.name(); }},
          {{"model", ""}, [](const Item& item) { return item.first.model; }}} +
      share_fields<Item>(context, effort) +
      Fields<Item>{{{"self_ns", "Self", Style::kDuration, true},
                    [](const Item& item) { return item.second.self_ns; }},
                   phase("forward_ns", "Forward", Phase::kForward),
                   phase("backward_ns", "Backward", Phase::kBackward)} +
      rate_fields<Item>(context.card, effort);
  const auto by_time = [](const std::map<ModuleKey, ModuleStats>& modules) {
    std::vector<Item> items;
    for (const auto* each :
         sorted_by(modules, [](const ModuleStats& stats) { return stats.whole.gpu_ns; }))
      items.emplace_back(*each);
    return items;
  };
  const auto& modules = context.stats.modules;
  if (modules.empty()) return;
  context.add_json(report, make_table("modules", "", fields, by_time(modules), context.top));
  if (!context.in_text) return;
  if (in_full)
    return report.tables.push_back(make_table("", context.title("GPU time by module"), fields,
                                              std::vector<Item>(modules.begin(), modules.end())));
  std::map<ModuleKey, ModuleStats> alike;
  for (const auto& [key, stats] : modules)
    alike[{key.model, without_numbers(key.path)}].merge(stats);
  // A list of layers says no more than its layers do.
  for (auto each = alike.begin(); each != alike.end();) {
    const auto layers = alike.find({each->first.model, each->first.path + ".*"});
    const bool repeats =
        layers != alike.end() && layers->second.whole.gpu_ns == each->second.whole.gpu_ns;
    each = repeats ? alike.erase(each) : std::next(each);
  }
  report.tables.push_back(
      make_table("", context.title("GPU time by module"), fields, by_time(alike), context.top));
}

struct Shaped {
  const std::string *name, *inputs;
  const CalledEffort* effort;
};

Value dims_of(const std::string& inputs) {
  Array all;
  for (const Argument& each : parse_inputs(inputs))
    all.emplace_back(each.kind == Argument::kTensor ? Array(each.values.begin(), each.values.end())
                                                    : Array());
  return all;
}

Fields<Shaped> shape_fields(const Context& context) {
  const auto effort = [](const Shaped& item) -> auto& { return *item.effort; };
  return Fields<Shaped>{{{"dims", ""}, [](const Shaped& item) { return dims_of(*item.inputs); }},
                        {{"inputs", ""}, [](const Shaped& item) { return *item.inputs; }},
                        {{"", "Operator and inputs", Style::kName},
                         [](const Shaped& item) { return *item.name + " " + *item.inputs; }}} +
         share_fields<Shaped>(context, effort) +
         Fields<Shaped>{{{"calls", "Calls"},
                         [](const Shaped& item) {
                           return value_if(item.effort->calls > 0, item.effort->calls);
                         }}} +
         rate_fields<Shaped>(context.card, effort);
}

std::vector<Shaped> shapes_of(const std::string& name, const OperatorStats& stats) {
  std::vector<Shaped> shapes;
  for (const auto* each :
       sorted_by(stats.shapes, [](const Effort& effort) { return effort.gpu_ns; })) {
    if (!each->first.empty()) shapes.push_back({&name, &each->first, &each->second});
  }
  return shapes;
}

void add_operators(Report& report, const Context& context) {
  using Item = Entry<decltype(context.stats.operators)>;
  std::vector<Item> items =
      sorted_by(context.stats.operators, [](const OperatorStats& each) { return each.own.gpu_ns; });
  items.erase(std::remove_if(items.begin(), items.end(),
                             [](Item item) { return item->second.own.launches == 0; }),
              items.end());
  const auto effort = [](Item item) -> auto& { return item->second.own; };
  const auto work_of = [](Item item) {
    Array work;
    for (const auto* each :
         sorted_by(item->second.work, [](const Effort& own) { return own.gpu_ns; }))
      work.emplace_back(Object{{"name", each->first},
                               {"launches", each->second.launches},
                               {"gpu_ns", each->second.gpu_ns}});
    return work;
  };
  const auto shapes = [fields = shape_fields(context)](Item item) {
    Array all;
    for (const Shaped& each : shapes_of(item->first, item->second))
      all.emplace_back(object_of(fields, each));
    return value_if(!all.empty(), all);
  };
  const Fields<Item> fields =
      Fields<Item>{{{"name", "Operator", Style::kName}, [](Item item) { return item->first; }}} +
      share_fields<Item>(context, effort) +
      Fields<Item>{{{"total_ns", ""}, [](Item item) { return item->second.total_ns; }},
                   {{"calls", "Calls"},
                    [](Item item) {
                      return value_if(item->second.own.calls > 0, item->second.own.calls);
                    }}} +
      rate_fields<Item>(context.card, effort);
  const Fields<Item> details{{{"work", "", Style::kText, false, true}, work_of},
                             {{"shapes", "", Style::kText, false, true}, shapes}};
  if (items.empty()) return;
  context.add_json(report, make_table("operators", "", fields + details, items, context.top));
  if (!context.in_text) return;
  report.tables.push_back(
      make_table("", context.title("GPU time by operator"), fields, items, context.top));
  std::vector<Shaped> all;
  for (Item item : items) {
    const std::vector<Shaped> own = shapes_of(item->first, item->second);
    all.insert(all.end(), own.begin(), own.end());
  }
  std::stable_sort(all.begin(), all.end(), [](const Shaped& a, const Shaped& b) {
    return a.effort->gpu_ns > b.effort->gpu_ns;
  });
  report.tables.push_back(make_table("", context.title("GPU time by shape"), shape_fields(context),
                                     std::move(all), context.top));
}

// As nccl-tests defines it: what each link carries, so that it compares with the links' speed.
double bus_factor(const std::string& collective, double ranks) {
  const double others = (ranks - 1) / ranks;
  if (contains(collective, "allreduce") || contains(collective, "all_reduce")) return 2 * others;
  return contains(collective, "all") || contains(collective, "reduce_scatter") ? others : 1;
}

void add_collectives(Report& report, const Context& context) {
  struct Item {
    std::string name;
    int64_t ranks;
    const CalledEffort* effort;
  };
  std::vector<Item> items;
  for (const auto& [name, stats] : context.stats.operators) {
    for (const Shaped& each :
         starts_with(name, kCollectivePrefix) ? shapes_of(name, stats) : std::vector<Shaped>()) {
      const std::vector<Argument> inputs = parse_inputs(*each.inputs);
      if (inputs.size() == 2 && inputs[1].values.size() == 1 && inputs[1].values[0] > 0 &&
          each.effort->calls > 0)
        items.push_back({name.substr(kCollectivePrefix.size()), inputs[1].values[0], each.effort});
    }
  }
  if (items.empty()) return;
  std::stable_sort(items.begin(), items.end(), [](const Item& a, const Item& b) {
    return a.effort->gpu_ns > b.effort->gpu_ns;
  });
  using Row = const Item&;
  report.tables.push_back(make_table<Item>(
      "collectives", context.title("Collectives"),
      {{{"name", "Name", Style::kName}, [](Row row) { return row.name; }},
       {{"gpu_ns", "Time", Style::kDuration}, [](Row row) { return row.effort->gpu_ns; }},
       {{"calls", "Calls"}, [](Row row) { return row.effort->calls; }},
       {{"ranks", "Ranks"}, [](Row row) { return row.ranks; }},
       {{"bytes_per_call", "Size", Style::kBytes},
        [](Row row) {
          return value_if(row.effort->bytes > 0,
                          row.effort->bytes / static_cast<double>(row.effort->calls));
        }},
       {{"bus_bytes_per_second", "Bus bandwidth", Style::kRate},
        [](Row row) {
          return per_second(
              row.effort->bytes * bus_factor(row.name, static_cast<double>(row.ranks)),
              row.effort->gpu_ns);
        }}},
      std::move(items), context.top));
}

void add_operation_tables(Report& report, const ReportInput& input) {
  const auto* stats = input.summary.results.find<OperationStats>();
  if (stats == nullptr) return;
  const ReportOptions& options = input.options;
  const bool in_text = options.operators || input.summary.facts[fact::kOpsOption];
  const auto add_all = [&](const Context& context) {
    add_phases(report, context);
    add_modules(report, context, options.all && options.top == 0);
    add_operators(report, context);
  };
  // The brief text leaves out start-up, where an autotuner's trials can outweigh the model.
  const SteadyState* steady = input.steady();
  const bool is_of_steady =
      in_text && !options.all && steady != nullptr && !steady->operations.operators.empty();
  Context whole{*stats, card_of(input.summary),  total_time_ns(input.summary.work), options.top,
                true,   in_text && !is_of_steady};
  add_all(whole);
  if (is_of_steady) {
    int64_t steady_ns = 0;
    for (const auto& [name, time] : steady->work) add_to(steady_ns, time.time_ns);
    add_all({steady->operations, whole.card, steady_ns, options.top, false, true,
             ", in the steady state"});
  }
  whole.in_text = in_text;
  add_collectives(report, whole);
}

}  // namespace

extern const Analysis kOperationAnalysis{add_operation_tables, make_totals<OperationTotals>};

}  // namespace igt
