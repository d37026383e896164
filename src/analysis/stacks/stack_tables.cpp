#include <queue>

#include "analysis/analysis.h"
#include "analysis/operators/operator_totals.h"
#include "analysis/rules/advice.h"
#include "analysis/stacks/stack_report.h"
#include "analysis/summary/summary_tables.h"
#include "base/cpp_names.h"
#include "base/unicode.h"

namespace igt {
namespace {

constexpr size_t kRowsInText = 10, kKernelsInText = 3, kNodesInData = 5000;

constexpr const char* kLinesTitle = "GPU time by launching line";

// The stacks that share a line or an operator.
struct Group {
  StackPlace place;
  StackTimes times;
  std::map<std::string, StackTimes> ends;  // by their work, or their innermost frame
};

class Grouper {
 public:
  explicit Grouper(const StackNode& root) { visit(root, {}); }

  std::map<StackPlace, Group> lines, operators, host;

 private:
  struct Context {
    const StackPlace *own = nullptr, *operation = nullptr, *innermost = nullptr;
    int ownership = 1;
  };

  static void add(std::map<StackPlace, Group>& groups, const StackPlace& place,
                  const std::string& end, const StackTimes& times) {
    Group& group = groups[place];
    group.place = place;
    group.times.merge(times);
    group.ends[end].merge(times);
  }

  void visit(const StackNode& node, const Context& around) {
    const StackPlace nowhere;
    const StackPlace& innermost = around.innermost != nullptr ? *around.innermost : nowhere;
    const StackPlace& line = around.own != nullptr ? *around.own : innermost;
    if (node.own.wall_ns() > 0) add(host, line, innermost.brief(), node.own);
    for (const auto& [place, child] : node.children) {
      if (place.is_work) {
        add(lines, line, place.name, child.own);
        if (around.operation != nullptr) add(operators, *around.operation, place.name, child.own);
        continue;
      }
      Context inner = around;
      inner.innermost = &place;
      if (place.kind == Frame::kOperator) inner.operation = &place;
      if (const int ownership = place.ownership(); ownership >= inner.ownership) {
        inner.own = &place;
        inner.ownership = ownership;
      }
      visit(child, inner);
    }
  }
};

int64_t weight_of(const StackTimes& times) {
  return times.launches > 0 ? times.gpu_ns : times.wall_ns();
}

std::vector<Group> by_weight(std::map<StackPlace, Group> groups) {
  std::vector<Group> sorted;
  sorted.reserve(groups.size());
  for (auto& entry : groups) sorted.push_back(std::move(entry.second));
  std::stable_sort(sorted.begin(), sorted.end(), [](const Group& a, const Group& b) {
    return weight_of(a.times) > weight_of(b.times);
  });
  return sorted;
}

std::string main_end_of(const Group& group) { return sorted_by(group.ends, weight_of)[0]->first; }

using Row = const Group&;

Fields<Group> gpu_fields(int64_t whole_ns) {
  return {{{"time_pct", "Time(%)", Style::kPercent},
           [=](Row row) { return percent_of(row.times.gpu_ns, whole_ns); }},
          {{"gpu_ns", "Time", Style::kDuration}, [](Row row) { return row.times.gpu_ns; }},
          {{"launches", "Launches"}, [](Row row) { return row.times.launches; }}};
}

Fields<Group> own_line_fields() {
  return place_fields<Group>([](Row row) -> auto& { return row.place; }) +
         Fields<Group>{{{"", "Line", Style::kName}, [](Row row) { return row.place.shown(); }}};
}

// The data has every row, and text the first few.
void add_table(Report& report, const char* key, const char* title, const Fields<Group>& fields,
               const std::vector<Group>& rows, size_t top) {
  report.tables.push_back(make_table(key, "", fields, rows, top));
  report.tables.push_back(make_table("", title, fields, rows, top > 0 ? top : kRowsInText));
}

void add_launching_lines(Report& report, const std::vector<Group>& rows, int64_t whole_ns,
                         size_t top) {
  const Fields<Group> work{{{"main_work", ""}, main_end_of},
                           {{"", "Mostly", Style::kText, true}, [](Row row) {
                              const std::string name = main_end_of(row), plain = plain_name(name);
                              return elide(plain.empty() ? name : plain, 32, 10);
                            }}};
  add_table(report, "launch_sites", kLinesTitle, own_line_fields() + gpu_fields(whole_ns) + work,
            rows, top);
}

void add_host_time(Report& report, const std::vector<Group>& rows, size_t top) {
  const Fields<Group> times{
      {{"wall_ns", "Time", Style::kDuration}, [](Row row) { return row.times.wall_ns(); }},
      {{"running_ns", "Running", Style::kDuration}, [](Row row) { return row.times.running_ns; }},
      {{"waiting_ns", "Waiting", Style::kDuration}, [](Row row) { return row.times.waiting_ns; }},
      {{"mostly_in", ""}, main_end_of},
      {{"", "Mostly in", Style::kText, true},
       [](Row row) { return elide(main_end_of(row), 32, 10); }}};
  add_table(report, "host_time", "Host time by line, over all threads", own_line_fields() + times,
            rows, top);
}

void add_operators(Report& report, const std::vector<Group>& rows, int64_t whole_ns, size_t top,
                   bool in_text) {
  const auto work_of = [](Row row) {
    Array work;
    for (const auto* end : sorted_by(row.ends, weight_of)) {
      work.emplace_back(Object{{"name", end->first},
                               {"launches", end->second.launches},
                               {"gpu_ns", end->second.gpu_ns}});
    }
    return work;
  };
  const Fields<Group> fields =
      Fields<Group>{{{"name", "Operator", Style::kName}, [](Row row) { return row.place.name; }}} +
      gpu_fields(whole_ns);
  report.tables.push_back(make_table(
      "operators", "", fields + Fields<Group>{{{"work", "", Style::kText, false, true}, work_of}},
      rows, top));
  if (!in_text) return;
  const size_t shown = top > 0 ? std::min(top, rows.size()) : rows.size();
  std::vector<Group> lines;
  for (size_t i = 0; i < shown; ++i) {
    lines.push_back({rows[i].place, rows[i].times, {}});
    const auto ends = sorted_by(rows[i].ends, weight_of);
    for (size_t k = 0; k < std::min(ends.size(), kKernelsInText); ++k) {
      lines.push_back({{}, ends[k]->second, {}});
      lines.back().place.name = "  " + ends[k]->first;
    }
  }
  report.tables.push_back(make_table("", "GPU time by operator", fields, std::move(lines)));
  report.tables.back().rows_left_out = rows.size() - shown;
}

// The nodes with the largest share of any kind of time, each after its parent.
Table tree_table(const StackNode& root) {
  struct Item {
    double share;
    size_t id, parent;
    const StackPlace* place;
    const StackNode* node;
    bool operator<(const Item& other) const {
      return share != other.share ? share < other.share : *other.place < *place;
    }
  };
  const auto part = [](int64_t own, int64_t all) {
    return all > 0 ? static_cast<double>(own) / static_cast<double>(all) : 0;
  };
  std::priority_queue<Item> waiting;
  const auto offer_children = [&](const StackNode& node, size_t id) {
    for (const auto& [place, child] : node.children) {
      const StackTimes &own = child.total, &all = root.total;
      const double share =
          std::max({part(own.gpu_ns, all.gpu_ns), part(own.wall_ns(), all.wall_ns()),
                    part(own.running_ns, all.running_ns)});
      if (share > 0) waiting.push({share, 0, id, &place, &child});
    }
  };
  std::vector<Item> items;
  for (offer_children(root, 0); !waiting.empty() && items.size() < kNodesInData;) {
    items.push_back(waiting.top());
    waiting.pop();
    offer_children(*items.back().node, items.back().id = items.size());
  }
  using Node = const Item&;
  const auto time = [](const char* key, int64_t StackTimes::* member) {
    return Field<Item>{{key, ""}, [=](Node row) {
                         return value_if(row.node->total.*member > 0, row.node->total.*member);
                       }};
  };
  const Fields<Item> fields{
      {{"id", ""}, [](Node row) { return row.id; }},
      {{"parent", ""}, [](Node row) { return value_if(row.parent != 0, row.parent); }},
      {{"kind", ""},
       [](Node row) { return row.place->is_work ? "work" : word_for(row.place->kind); }},
      {{"library", ""}, [](Node row) { return unless_empty(row.place->library); }},
      {{"is_own", ""}, [](Node row) { return value_if(row.place->ownership() > 2, true); }},
      time("launches", &StackTimes::launches),
      time("gpu_ns", &StackTimes::gpu_ns),
      time("running_ns", &StackTimes::running_ns),
      time("waiting_ns", &StackTimes::waiting_ns)};
  return make_table("stacks", "",
                    place_fields<Item>([](Node row) -> auto& { return *row.place; }) + fields,
                    std::move(items));
}

}  // namespace

Object fields_of(const StackPlace& place) {
  return {{"function", unless_empty(place.name)},
          {"file", unless_empty(place.file)},
          {"line", value_if(place.line != 0, place.line)}};
}

std::string main_name_in(const std::map<std::string, int64_t>& times) {
  return times.empty() ? "" : sorted_by(times, [](int64_t ns) { return ns; })[0]->first;
}

namespace {

void add_stack_tables(Report& report, const ReportInput& input) {
  const Summary& summary = input.summary;
  const ReportOptions& options = input.options;
  const StackNode& root = summary.stacks;
  Grouper groups(root);
  const bool wants_operators = options.operators || summary.facts[fact::kOpsOption];
  // The native frames show operators too, where PyTorch did not report them itself.
  const auto* reported = summary.results.find<OperationStats>();
  if (reported != nullptr && !reported->operators.empty()) groups.operators.clear();
  if (wants_operators && groups.operators.empty() && reported == nullptr) {
    report.warnings.emplace_back(
        root.total.launches > 0 || summary.launches() == 0
            ? "--ops has nothing to group by: no PyTorch operator launched any work"
            : "--ops needs the stacks of launches. Record with 'igt prof --ops'");
  }
  const int64_t gpu_ns = total_time_ns(summary.work);
  if (!groups.operators.empty()) {
    add_operators(report, by_weight(std::move(groups.operators)), gpu_ns, options.top,
                  wants_operators);
  }
  if (!groups.lines.empty())
    add_launching_lines(report, by_weight(std::move(groups.lines)), gpu_ns, options.top_or_all());
  if (reported != nullptr && !report.tables.empty() && report.tables.back().title == kLinesTitle)
    report.tables.back().place = Table::kMinor;
  if (!groups.host.empty()) {
    add_host_time(report, by_weight(std::move(groups.host)), options.top_or_all());
    if (!summary.facts[fact::kCpuIntervalNs]) report.tables.back().place = Table::kOnlyInFull;
  }
  if (!root.children.empty()) report.tables.push_back(tree_table(root));
}

}  // namespace

extern const Analysis kStackAnalysis{add_stack_tables};

}  // namespace igt
