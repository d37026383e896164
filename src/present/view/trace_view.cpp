#include "present/view/trace_view.h"

#include <charconv>
#include <future>

#include <fmt/core.h>

#include "analysis/timeline/launches.h"
#include "analysis/timeline/lookups.h"
#include "base/strings.h"
#include "present/view/event_details.h"
#include "present/view/name_search.h"
#include "present/view/paged_table.h"

namespace igt {
namespace {

constexpr int64_t kMostGrains = 1 << 14;
constexpr size_t kKernelsEmbedded = 500, kKernelsKept = 5000;
// A slice keeps totals for each name, so with this many events for each they take a byte an event.
constexpr int64_t kLeastEventsInSlice = 1 << 16, kEventsInSlicePerName = 48;

void put_number(std::string& json, int64_t number) {
  std::array<char, 24> digits;
  json.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr) += ',';
}

void put_real(std::string& json, double number) {
  const bool is_whole = std::abs(number) < 1e18 && number == std::trunc(number);
  is_whole ? put_number(json, static_cast<int64_t>(number))
           : void(json += fmt::format("{:.7g},", number));
}

void close_list(std::string& json) {
  json.back() == ',' ? void(json.back() = ']') : void(json += ']');
}

// One flat list, which viewer/src/data/items.ts reads.
std::string json_of(const std::vector<LodNode>& nodes) {
  std::string json = "[";
  int64_t before_ns = 0;
  for (const LodNode& each : nodes) {
    for (const int64_t number : {each.start_ns - std::exchange(before_ns, each.start_ns),
                                 each.end_ns - each.start_ns, each.count, int64_t{each.lane},
                                 int64_t{each.top.name}, each.top.start_ns - each.start_ns})
      put_number(json, number);
    for (const double real : {each.sum, each.lowest, each.top.value}) put_real(json, real);
  }
  close_list(json);
  return json;
}

// Of each lane, at a grain that keeps them few enough.
std::pair<int64_t, std::vector<std::vector<LodNode>>> nodes_up_to(const TimelineIndex& index,
                                                                  size_t most) {
  LodNode all;
  for (const TimelineLane& lane : index.lanes) all.merge(lane.entries.all());
  const auto count_at = [&](int64_t grain_ns) {
    size_t count = 0;
    for (const TimelineLane& lane : index.lanes) {
      if (count <= most) count += lane.entries.nodes({INT64_MIN, INT64_MAX, grain_ns}).size();
    }
    return count;
  };
  // From coarse to fine, so that no attempt holds much more than is wanted.
  int64_t grain_ns = all.count > static_cast<int64_t>(most) ? all.end_ns - all.start_ns + 1 : 0;
  while (grain_ns > 1 && count_at(grain_ns / 2) <= most) grain_ns /= 2;
  std::vector<std::vector<LodNode>> lanes;
  for (uint32_t lane = 0; lane < index.lanes.size(); ++lane)
    lanes.push_back(nodes_in(index, {lane}, {INT64_MIN, INT64_MAX, grain_ns}, false));
  return {grain_ns, std::move(lanes)};
}

}  // namespace

TraceView::TraceView(const Trace& trace, TimelineIndex index)
    : trace_(trace),
      index_(std::move(index)),
      rows_(lay_out(index_, trace.catalog())),
      shortcuts_(std::make_shared<Shortcuts>(Shortcuts{std::make_shared<Intervals>(index_), {}})) {}

TraceView::TraceView(const Trace& trace, Fd pages, Restoring& restore)
    : TraceView(trace, restore_index(std::move(pages), restore)) {
  Shortcuts kept{std::make_shared<Intervals>(index_, restore), {}};
  restore(kept.kernels);
  shortcuts_ = std::make_shared<Shortcuts>(std::move(kept));
}

void TraceView::store(Storing& store) const {
  const auto shortcuts = std::atomic_load(&shortcuts_);
  store_index(index_, store);
  shortcuts->intervals->store(store);
  store(shortcuts->kernels);
}

void TraceView::look_ahead() {
  const auto names = std::count_if(index_.names.begin(), index_.names.end(),
                                   [](const NameUse& use) { return use.events > 0; });
  // Each cut reads a page of every lane once more.
  const auto read_twice = static_cast<int64_t>(index_.lanes.size() * kPageEntries);
  const int64_t events_in_slice =
      std::max({kLeastEventsInSlice, kEventsInSlicePerName * names, read_twice});
  if (index_.events < 2 * events_in_slice) return;
  auto answers = std::async([&] { return kernels(largest_kernels(kKernelsKept)); });
  Shortcuts found{std::make_shared<Intervals>(index_, events_in_slice), answers.get()};
  std::atomic_store(&shortcuts_, std::make_shared<const Shortcuts>(std::move(found)));
}

std::set<std::string> TraceView::largest_kernels(size_t most) const {
  std::vector<std::pair<int64_t, uint32_t>> by_time;
  for (uint32_t id = 0; id < index_.kernels.size(); ++id) {
    if (const auto& facts = index_.kernels[id]) by_time.emplace_back(-facts->total_ns, id);
  }
  std::sort(by_time.begin(), by_time.end());
  std::set<std::string> largest;
  for (size_t i = 0; i < by_time.size() && largest.size() < most; ++i)
    largest.insert(trace_.catalog().name(by_time[i].second));
  return largest;
}

std::optional<std::string> TraceView::answer(const Question& question) const {
  const std::string& route = question.route;
  if (route == "layout")
    return to_json(layout_value(index_, rows_, trace_.catalog(), kMostSentWhole));
  if (route == "names") return names(question);
  if (route == "items") return items(question);
  if (route == "event") return event(question);
  if (route == "matches" || route == "find" || route == "rank") return find(question);
  if (route == "kernel") return kernel(question);
  if (route == "interval" || route == "interval_rows") return interval(question);
  return std::nullopt;
}

std::string TraceView::names(const Question& question) const {
  std::vector<uint32_t> ids;
  for (const std::string& id : split(question.text("ids"), ','))
    ids.push_back(static_cast<uint32_t>(Question::choice_in(id, "ids", UINT32_MAX)));
  return to_json(names_value(index_, trace_.catalog(), ids));
}

std::string TraceView::interval(const Question& question) const {
  const auto intervals = std::atomic_load(&shortcuts_)->intervals;
  const int64_t from_ns = question.number("from"), to_ns = question.number("to");
  if (question.route == "interval")
    return to_json(intervals->statistics(from_ns, to_ns, kMostSentWhole));
  PagedTable table;
  for (const NameTotals& each : intervals->names(from_ns, to_ns)) {
    table.add(to_json(
        Object{{"name", index_.name(trace_.catalog(), each.name())},
               {"kind", word_of_lane(index_.lanes[each.lane].key.kind)},
               {"total_ns", each.total_ns},
               {"calls", each.count},
               {"mean_ns", static_cast<double>(each.total_ns) / static_cast<double>(each.count)},
               {"min_ns", each.min_ns},
               {"max_ns", each.max_ns}}));
  }
  return table.answer(question);
}

std::string TraceView::kernel(const Question& question) const {
  const auto id = static_cast<uint32_t>(question.choice("name", index_.names.size()));
  const std::string name = trace_.catalog().name(id);
  const auto shortcuts = std::atomic_load(&shortcuts_);
  if (const auto kept = shortcuts->kernels.find(name); kept != shortcuts->kernels.end())
    return kept->second;
  const auto found = kernels({name});
  return found.empty() ? "null" : found.begin()->second;
}

std::string TraceView::items(const Question& question) const {
  const Window window{question.number("from"), question.number("to"), question.number("grain")};
  if (window.grain_ns < 1 || (window.to_ns - window.from_ns) / window.grain_ns > kMostGrains)
    throw Error("the request's grain is finer than any screen");
  const bool searches = question.parameters.count("text") != 0;
  const auto search = searches ? search_for(question.text("text")) : nullptr;
  std::vector<std::string> lists;
  for (const std::string& number : split(question.text("rows"), ',')) {
    const TimelineRow& row = rows_[Question::choice_in(number, "rows", rows_.size())];
    const auto nodes = nodes_in(index_, row.lanes, window, !row.is_stacked);
    std::string lit;
    if (search && row.kind != TimelineRow::Kind::kCurve) {
      for (const bool holds : search->matches.held_by(nodes, row.lanes, !row.is_stacked))
        lit += holds ? '1' : '0';
    }
    lists.push_back(fmt::format(R"({{"items":{},"lit":"{}"}})", json_of(nodes), lit));
  }
  return "[" + join(lists, ",") + "]";
}

std::string TraceView::event(const Question& question) const {
  const auto lane = static_cast<uint32_t>(question.choice("lane", index_.lanes.size()));
  const auto found = event_at(index_, {question.number("start"), lane});
  if (!found) return "null";
  EventDetails details(trace_);
  const std::string fields = to_json(details.of(index_.lanes[lane].key.kind, found->top));
  return fmt::format(
      R"({{"item":{},"correlation":{},"fields":{},"frames":{},"links":{},"waits":{}}})",
      json_of({*found}), found->top.correlation, fields, to_json(details.frames()),
      json_of(linked_events(index_, *found)), json_of(collective_waits(index_, *found)));
}

std::shared_ptr<const TraceView::Search> TraceView::search_for(const std::string& text) const {
  if (auto last = std::atomic_load(&last_search_); last && last->text == text) return last;
  const NameSearch wanted(text);
  const LaneKinds kinds = lanes_called(wanted.kind());
  std::vector<uint32_t> ids;
  for (const uint32_t id : index_.used_names()) {
    if ((kinds.all() || (kinds & index_.kinds_named(id)).any()) &&
        (wanted.finds(index_.name(trace_.catalog(), id)) ||
         (wanted.finds_labels() && wanted.finds(index_.label(trace_.catalog(), id)))))
      ids.push_back(id);
  }
  auto made = std::make_shared<const Search>(Search{text, ids, Matches(index_, ids, kinds)});
  std::atomic_store(&last_search_, made);
  return made;
}

std::string TraceView::find(const Question& question) const {
  const auto search = search_for(question.text("text"));
  const Matches& matches = search->matches;
  if (question.route == "matches") {
    return to_json(Object{{"count", matches.count()},
                          {"first_name", search->names.empty() ? Value() : search->names[0]}});
  }
  const Place from{question.number("start"), static_cast<uint32_t>(question.number("lane"))};
  if (question.route == "rank") return std::to_string(matches.count_before(from));
  const auto found = matches.next(from, question.number("back") != 0);
  return found ? json_of({*found}) : "[]";
}

std::map<std::string, std::string> TraceView::kernels(const std::set<std::string>& names) const {
  std::map<std::string, std::string> answers;
  for (const auto& [name, series] : launch_series(index_, trace_.catalog(), names)) {
    answers[name] =
        fmt::format(R"({{"trend":{},"histogram":[{}],"shortest":{},"longest":{},"occupancy":{}}})",
                    json_of(series.trend), join_integers(series.histogram, ","), series.shortest_ns,
                    series.longest_ns, to_json(occupancy_curve(series.facts)));
  }
  return answers;
}

std::string TraceView::all_events(size_t most) const {
  const auto [grain_ns, lanes] = nodes_up_to(index_, most);
  std::vector<std::vector<uint32_t>> numbers(lanes.size());  // of each node's details
  std::vector<std::pair<const LodNode*, uint32_t*>> by_batch;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    if (index_.lanes[lane].key.kind == LaneKind::kCurve) continue;
    numbers[lane].resize(lanes[lane].size());
    for (size_t i = 0; i < lanes[lane].size(); ++i)
      by_batch.emplace_back(&lanes[lane][i], &numbers[lane][i]);
  }
  std::sort(by_batch.begin(), by_batch.end(),
            [](const auto& a, const auto& b) { return a.first->top.batch < b.first->top.batch; });
  EventDetails details(trace_);
  std::unordered_map<std::string, uint32_t> known;
  std::string listed = "[";
  for (const auto& [node, number] : by_batch) {
    const Value fields = details.of(index_.lanes[node->lane].key.kind, node->top);
    const auto [each, is_new] = known.try_emplace(to_json(fields), known.size());
    if (is_new) listed.append(each->first) += ',';
    *number = each->second;
  }
  close_list(listed);

  std::string json = fmt::format(R"({{"grain":{},"details":{},"frames":{},"lanes":[)", grain_ns,
                                 listed, to_json(details.frames()));
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    json += fmt::format(R"({{"items":{},"details":[{}],"correlations":[)", json_of(lanes[lane]),
                        join_integers(numbers[lane], ","));
    int64_t before = 0;
    for (const LodNode& each : lanes[lane])
      put_number(json, each.top.correlation - std::exchange(before, each.top.correlation));
    close_list(json);
    json += "},";
  }
  close_list(json);
  return json + "}";
}

void TraceView::embed(SinglePage& page, size_t document, size_t most_events) const {
  const std::string suffix = fmt::format("?doc={}", document);
  page.add("layout" + suffix, to_json(layout_value(index_, rows_, trace_.catalog(), SIZE_MAX)));
  page.add("events" + suffix, all_events(most_events));
  const auto answers = kernels(largest_kernels(kKernelsEmbedded));
  for (uint32_t id = 0; id < index_.names.size(); ++id) {
    const auto found =
        index_.names[id].events > 0 ? answers.find(trace_.catalog().name(id)) : answers.end();
    if (found != answers.end())
      page.add(fmt::format("kernel{}&name={}", suffix, id), found->second);
  }
}

}  // namespace igt
