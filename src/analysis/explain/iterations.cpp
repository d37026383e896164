#include "analysis/explain/iterations.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <set>

#include "base/error.h"
#include "base/numbers.h"
#include "base/strings.h"
#include "base/units.h"
#include "format/range_names.h"
#include "gpu/build_names.h"

namespace igt {
namespace {

constexpr size_t kIterationsKept = 1 << 20, kOutliersKept = 10;
constexpr size_t kKernelsSearched = 1 << 17;
constexpr int kMostAttempts = 3;
constexpr size_t kMostLayers = 128, kMostProductsInLayer = 16;

bool sounds_like_a_step(const std::string& name) {
  const auto patterns = {"*step*", "*iter*", "*batch*", "*frame*"};
  return name.size() < 256 && name.find("::") == std::string::npos &&
         std::any_of(
             patterns.begin(), patterns.end(),
             [&](const char* pattern) {
               return fnmatch(pattern, name.c_str(), FNM_CASEFOLD) == 0;
             });
}

// 'ProfilerStep#6' or 'step[DECODE]' is one step even where it comes once. 'steps' may be a loop.
bool is_surely_a_step(const std::string& name) {
  const std::string word = lower_case(name.substr(0, name.find_first_of(" #[(0123456789")));
  return word.size() < name.size() && (word == "step" || word == "profilerstep");
}

int64_t working_processes_in_a_run(const Summary& summary) {
  const int64_t working =
      std::count_if(summary.processes.begin(), summary.processes.end(),
                    [](const ProcessStats& each) { return each.launched.kernels > 0; });
  const int64_t runs = std::max<int64_t>(static_cast<int64_t>(summary.runs.size()), 1);
  return std::max<int64_t>((working + runs - 1) / runs, 1);
}

// The repeated range with such a name that launched the most, if that is most of the kernels.
std::optional<IterationMarker> marker_of_iterations(const Summary& summary) {
  struct Ranges {
    int64_t kernels = 0, count = 0, names = 0;
    bool may_be_single = false;
  };
  std::map<std::pair<Label, bool>, Ranges> groups;
  for (const auto& [label, stats] : summary.ranges) {
    if (!sounds_like_a_step(label.name)) continue;
    for (const bool numbered : {false, true}) {
      const Label shared{numbered ? without_number(label.name) : label.name, label.domain};
      Ranges& group = groups[{shared, numbered}];
      add_to(group.kernels, stats.launched.kernels);
      add_to(group.count, stats.time.count);
      ++group.names;
      group.may_be_single |= is_surely_a_step(label.name);
    }
  }
  int64_t kernels = 0;
  for (const auto& [key, stats] : summary.work)
    kernels += key.kind == WorkKind::kKernel ? stats.calls() : 0;
  const int64_t processes = working_processes_in_a_run(summary);
  std::optional<IterationMarker> best;
  std::pair<int64_t, int64_t> most{kernels / 2, INT64_MAX};
  for (const auto& [key, group] : groups) {
    // A few numbers that each come often, as in 'step 1' and 'step 2', name the parts of a round.
    if (key.second && group.count / processes / group.names > group.names) continue;
    if (group.count <= processes && !group.may_be_single) continue;
    if (std::pair(group.kernels, group.count) <= most) continue;
    most = {group.kernels, group.count};
    best = {key.first, key.second};
  }
  return best;
}

bool prepares_input(const Op& op) {
  return op.direction == Direction::kHostToDevice || op.kind == WorkKind::kMemset;
}

// A graph's launch begins a pass through a model, and so does the first launch after a wait.
bool begins_a_pass(const Slice& slice, const Op& before, const Op& op) {
  if (before.step == kNoIndex || op.step <= before.step) return false;
  return op.in_graph || std::any_of(slice.steps.begin() + before.step,
                                    slice.steps.begin() + op.step, [&](const Step& step) {
                                      return step.category == Category::kWait &&
                                             step.traits.holds_host && step.process == op.process;
                                    });
}

// One stream's kernels without an autotuner's trials, and for each how many uploads came just
// before it.
struct Sequence {
  std::vector<const Op*> ops;
  std::vector<uint32_t> names;
  std::vector<size_t> places, uploads;
  std::vector<ItemHint> hints;

  Sequence(const Slice& slice, uint32_t process, std::array<uint32_t, 2> device_and_stream,
           FirstBuilds& builds) {
    size_t run = 0;
    ItemHint next;
    bool may_be_trial = false;  // the last kernel
    for (const Op& op : slice.ops) {
      if (op.process != process ||
          device_and_stream != std::array<uint32_t, 2>{op.device, op.stream})
        continue;
      if (op.kernel.is_of_autotuner) {
        if (std::exchange(may_be_trial, false) && op.kernel.checks_a_trial) drop_last_kernel();
        continue;
      }
      may_be_trial |= op.is_kernel();
      if (op.is_kernel()) {
        next.pause_ns = places.empty() ? 0 : op.start_ns - ops[places.back()]->end_ns();
        next.is_of_layer = op.kernel.multiplies();
        next.is_of_step |= op.kernel.is_once_a_step;
        hints.push_back(std::exchange(next, {}));
        names.push_back(builds.first_of(op.name));
        places.push_back(ops.size());
        uploads.push_back(run);
      }
      const bool brings_input = op.is_upload() && !op.is_scalar();
      next.follows_upload |= brings_input;
      next.is_of_step |= brings_input || op.hands_data_to_host();
      run = prepares_input(op) ? run + 1 : 0;
      ops.push_back(&op);
    }
  }

  // Equal layers differ only in their modules, and in what the host did before them.
  void tell_layers_apart(const Slice& slice, KnownOperations& operations) {
    for (size_t i = 0; i < names.size(); ++i) {
      const Op& op = *ops[places[i]];
      const bool begins = i == 0 || begins_a_pass(slice, *ops[places[i - 1]], op);
      hints[i].is_of_step |= begins;
      const KnownOperation& where = operations[op.operation];
      names[i] = static_cast<uint32_t>(mix(mix(mix(names[i], where.model), where.path), begins));
    }
  }

  // Its rounds have no more matrix products than a layer has.
  bool is_small(const Repetition& loop) const {
    const auto products = std::count_if(hints.begin(), hints.end(),
                                        [](const ItemHint& each) { return each.is_of_layer; });
    return static_cast<size_t>(products) * loop.length <= kMostProductsInLayer * hints.size();
  }

  void drop_last_kernel() {
    names.pop_back();
    places.pop_back();
    uploads.pop_back();
    hints.pop_back();
  }

  // Most of the kernels came from one launch of a graph.
  bool is_one_graph() const {
    const Index middle = ops[places[places.size() / 2]]->step;
    const auto has_it = [&](const Op* op) { return op->step == middle; };
    return middle != kNoIndex &&
           2 * static_cast<size_t>(std::count_if(ops.begin(), ops.end(), has_it)) > places.size();
  }

  bool has_at(size_t i, const std::vector<uint32_t>& anchor) const {
    return i + anchor.size() <= names.size() &&
           std::equal(anchor.begin(), anchor.end(), names.begin() + static_cast<ptrdiff_t>(i));
  }
};

}  // namespace

NameId FirstBuilds::first_of(NameId build) {
  const auto [known, is_new] = by_build_.try_emplace(build);
  if (is_new)
    known->second =
        by_kernel_.try_emplace(without_build(catalog_.name(build)), build).first->second;
  return known->second;
}

std::string owner_of_iterations(const Process& process) {
  return process.ranks != 0 ? fmt::format("rank {}", process.rank)
                            : fmt::format("process {}", process.pid);
}

IterationFinder::IterationFinder(const Catalog& catalog, const Summary& summary)
    : catalog_(catalog),
      builds_(catalog),
      operations_(catalog),
      marker_(marker_of_iterations(summary)),
      has_several_(working_processes_in_a_run(summary) > 1) {
  for (const ProcessStats& each : summary.processes)
    kernels_[each.process.id] = each.launched.kernels;
}

// The rank of the earlier runs, or else the one with the most kernels, or else the lowest.
void IterationFinder::choose_process(const Slice& slice) {
  std::set<uint32_t> candidates;
  std::map<std::array<uint32_t, 3>, int64_t> streams;  // their kernels
  for (const Range& range : slice.ranges) {
    if (marks_one(range)) candidates.insert(range.process);
  }
  for (const Op& op : slice.ops) {
    if (!marker_ && op.is_kernel() && ++streams[{op.process, op.device, op.stream}] == 1)
      candidates.insert(op.process);
  }
  if (candidates.empty()) return;
  const auto merit = [&](uint32_t id) {
    const Process* process = catalog_.find_process(id);
    const int64_t rank = process != nullptr ? process->rank : 0;
    return std::tuple(first_process_ != nullptr && rank == first_process_->rank, kernels_[id],
                      -rank);
  };
  process_ = *std::max_element(candidates.begin(), candidates.end(),
                               [&](uint32_t a, uint32_t b) { return merit(a) < merit(b); });
  int64_t most = 0;
  for (const auto& [key, kernels] : streams) {
    if (key[0] != process_ || kernels <= most) continue;
    most = kernels;
    device_and_stream_ = {key[1], key[2]};
  }
}

bool IterationFinder::marks_one(const Range& range) {
  if (!marker_) return false;
  const auto [known, is_new] = has_label_.try_emplace(uint64_t{range.name} << 32 | range.domain);
  if (is_new) {
    const std::string& name = catalog_.name(range.name);
    known->second = (marker_->numbered ? without_number(name) : name) == marker_->label.name &&
                    catalog_.name(range.domain) == marker_->label.domain;
  }
  return known->second;
}

void IterationFinder::begin(int64_t start_ns, int64_t launch_ns, int64_t end_ns) {
  if (count_ == 0) first_process_ = catalog_.find_process(process_.value_or(0));
  if (++count_ <= static_cast<int64_t>(kIterationsKept)) {
    kept_.push_back({count_, start_ns, end_ns, launch_ns, launch_ns});
    kept_.back().run = run_;
  }
}

void IterationFinder::learn_pattern(const Slice& slice) {
  Sequence sequence(slice, process_.value_or(0), device_and_stream_, builds_);
  sequence.names.resize(std::min(sequence.names.size(), kKernelsSearched));
  sequence.hints.resize(sequence.names.size());
  pattern_ = find_repetition(sequence.names, sequence.hints);
  if (pattern_ && pattern_->is_layer && sequence.is_one_graph()) pattern_.reset();
  if (pattern_ && pattern_->is_layer && sequence.is_small(*pattern_)) {
    Sequence apart = sequence;
    apart.tell_layers_apart(slice, operations_);
    const auto pass = find_repetition(apart.names, apart.hints);
    has_equal_layers_ = pass && pass->length >= 2 * pattern_->length &&
                        pass->length <= kMostLayers * pattern_->length;
    if (has_equal_layers_) std::tie(pattern_, sequence) = std::tie(pass, apart);
  }
  std::vector<int64_t> uploads;
  for (size_t i = 0; pattern_ && i < sequence.names.size(); ++i) {
    if (sequence.has_at(i, pattern_->anchor))
      uploads.push_back(static_cast<int64_t>(sequence.uploads[i]));
  }
  uploads_ = static_cast<size_t>(quantile_of(uploads, 0.5));
}

void IterationFinder::follow_pattern(const Slice& slice) {
  Sequence sequence(slice, process_.value_or(0), device_and_stream_, builds_);
  if (has_equal_layers_) sequence.tell_layers_apart(slice, operations_);
  for (size_t i = 0; i < sequence.names.size(); ++i) {
    const size_t place = sequence.places[i];
    if ((!is_open_ || 2 * kernels_in_open_ >= pattern_->length) &&
        sequence.has_at(i, pattern_->anchor)) {
      const Op& first = *sequence.ops[place - std::min(uploads_, sequence.uploads[i])];
      if (is_open_ && kept_.back().number == count_) kept_.back().end_ns = first.start_ns;
      begin(first.start_ns, slice.launch_ns(first), INT64_MAX);
      if (count_ == 1) first_kernel_ = builds_.first_of(sequence.ops[place]->name);
      is_open_ = true;
      kernels_in_open_ = 0;
    }
    if (++kernels_in_open_ <= pattern_->length) open_end_ns_ = sequence.ops[place]->end_ns();
  }
}

// No next round ends the last one. It is taken to be as long as the others, or else is left out.
void IterationFinder::end_pattern() {
  if (!std::exchange(is_open_, false)) return;
  const bool is_kept = kept_.back().number == count_;
  if (is_kept) kept_.back().end_ns = open_end_ns_;
  if (10 * kernels_in_open_ >= 9 * pattern_->length) return;
  --count_;
  if (is_kept) kept_.pop_back();
}

void IterationFinder::add(const Slice& slice, const std::vector<IdleCause>& causes) {
  if (std::exchange(run_, slice.run) != slice.run || (!marker_ && !pattern_)) process_.reset();
  if (!process_) choose_process(slice);
  for (const Range& range : slice.ranges) {
    if (!marks_one(range)) continue;
    const bool nested = !kept_.empty() && range.start_ns < kept_.back().end_ns;
    if (range.process == process_ && !nested)
      begin(range.start_ns, range.start_ns, range.start_ns + range.duration_ns);
  }
  if (!marker_ && !pattern_ && process_ && attempts_++ < kMostAttempts) learn_pattern(slice);
  if (pattern_) follow_pattern(slice);
  if (slice.ends_run) end_pattern();

  for (size_t i = 0; i < slice.ops.size(); ++i) {
    const Op& op = slice.ops[i];
    if (op.process != process_ || (!marker_ && op.device != device_and_stream_[0])) continue;
    const int64_t time_ns = marker_ ? slice.launch_ns(op) : op.start_ns;
    auto own = std::upper_bound(kept_.begin(), kept_.end(), time_ns,
                                [](int64_t t, const Iteration& each) { return t < each.start_ns; });
    if (own == kept_.begin() || time_ns >= std::prev(own)->end_ns) continue;
    --own;
    own->kernels += op.is_kernel() ? 1 : 0;
    own->last_launch_ns = std::max(own->last_launch_ns, slice.launch_ns(op));
    add_to(own->gpu_ns, op.duration_ns);
    own->work_end_ns = std::max(own->work_end_ns, op.end_ns());
    // The gap before a round's first work is part of the round before.
    if (op.start_ns <= own->start_ns && own != kept_.begin() &&
        std::prev(own)->end_ns == own->start_ns)
      --own;
    const int64_t gap_ns = std::min(op.idle_before_ns, op.start_ns - own->start_ns);
    if (gap_ns > own->longest_gap_ns)
      std::tie(own->longest_gap_ns, own->gap_cause) = std::tie(gap_ns, causes[i]);
  }
}

// A host may run ahead, so a marked one lasts until its work ends, and only then can the next
// begin.
Iteration IterationFinder::with_its_work(size_t index) const {
  Iteration each = kept_[index];
  if (!marker_) return each;
  each.end_ns = std::max(each.end_ns, each.work_end_ns);
  if (index > 0)
    each.start_ns = std::clamp(kept_[index - 1].work_end_ns, each.start_ns, each.end_ns);
  return each;
}

std::vector<Iteration> IterationFinder::rounds_in(const Slice& slice) const {
  std::vector<Iteration> rounds;
  if (slice.ops.empty()) return rounds;
  int64_t end_ns = 0;
  for (const Op& op : slice.ops) end_ns = std::max(end_ns, op.end_ns());
  const int64_t resumed_ns = catalog_.resumed_ns(slice.ops.back().start_ns);
  for (size_t i = kept_.size(); i-- > 0;) {
    if (kept_[i].run != slice.run) break;
    Iteration each = with_its_work(i);
    // A profiler often stops just inside a step.
    if (rounds.empty() && each.gpu_ns == 0) continue;
    const bool goes_on = !slice.ends_run && i + 1 == kept_.size() && count_ == each.number;
    each.end_ns = !rounds.empty() ? rounds.back().start_ns : goes_on ? end_ns : each.end_ns;
    if (each.start_ns < resumed_ns ||
        (!slice.starts_run && each.end_ns <= slice.ops.front().start_ns))
      break;
    each.start_ns = std::min(each.start_ns, each.end_ns);
    rounds.push_back(each);
  }
  std::reverse(rounds.begin(), rounds.end());
  return rounds;
}

std::optional<Iterations> IterationFinder::result() const {
  if (kept_.size() < (marker_ ? 1 : 2)) return std::nullopt;
  std::vector<Iteration> all;
  all.reserve(kept_.size());
  for (size_t i = 0; i < kept_.size(); ++i) all.push_back(with_its_work(i));
  std::vector<const Iteration*> by_time;
  by_time.reserve(kept_.size());
  // A profiler often stops just inside a step, which is then no measure for the others.
  const auto has_work = [](const Iteration& each) { return each.kernels > 0 || each.gpu_ns > 0; };
  const bool any_has_work = std::any_of(kept_.begin(), kept_.end(), has_work);
  for (const Iteration& each : all) {
    if (has_work(each) || !any_has_work) by_time.push_back(&each);
  }
  std::stable_sort(by_time.begin(), by_time.end(),
                   [](auto* a, auto* b) { return a->duration_ns() > b->duration_ns(); });
  const auto from_origin = [&](Iteration each) {
    each.start_ns -= catalog_.origin_ns();
    each.end_ns -= catalog_.origin_ns();
    return each;
  };
  Iterations found;
  found.range = marker_ ? marker_->label.shown() : "";
  found.first_kernel = pattern_ ? catalog_.name(first_kernel_) : "";
  if (has_several_ && first_process_ != nullptr) found.process = *first_process_;
  found.count = count_;
  std::transform(all.begin(), all.end(), std::back_inserter(found.all), from_origin);
  found.measured = static_cast<int64_t>(kept_.size());
  found.typical = from_origin(*by_time[by_time.size() / 2]);
  found.longest_ns = by_time.front()->duration_ns();
  found.shortest_ns = by_time.back()->duration_ns();

  const int64_t usual_ns = found.typical.duration_ns();
  std::vector<int64_t> distances;
  distances.reserve(kept_.size());
  for (const Iteration* each : by_time)
    distances.push_back(std::abs(each->duration_ns() - usual_ns));
  const int64_t spread_ns = quantile_of(distances, 0.5);
  for (const Iteration* each : by_time) {
    const int64_t excess_ns = each->duration_ns() - usual_ns;
    if (excess_ns <= usual_ns / 4 || excess_ns / 7 <= spread_ns) break;
    if (++found.outlier_count <= static_cast<int64_t>(kOutliersKept))
      found.outliers.push_back(from_origin(*each));
  }
  return found;
}

void IterationFinder::select(int64_t first, int64_t last, Narrowing& narrowing) const {
  if (kept_.empty()) {
    throw Error("it has no repeating iteration",
                "Use --range, or --from and --to. A range named 'iteration' or 'step' marks one.");
  }
  if (last > static_cast<int64_t>(kept_.size())) {
    throw Error(fmt::format("it has {}{}", count_of(count_, "iteration"),
                            last <= count_ ? ", and only the first 1,048,576 can be chosen" : ""),
                "They count from 1.");
  }
  if (has_several_ && first_process_ != nullptr) {
    narrowing.words += fmt::format(" (of {}, with what the others did meanwhile)",
                                   owner_of_iterations(*first_process_));
  }
  const Iteration& from = kept_[first - 1];
  const Iteration& to = kept_[last - 1];
  const Iteration* next = last < static_cast<int64_t>(kept_.size()) ? &kept_[last] : nullptr;
  const int64_t origin_ns = catalog_.origin_ns();
  // One launch of a graph can hold several.
  const bool by_launch =
      marker_ || ((first == 1 || kept_[first - 2].last_launch_ns < from.launch_ns) &&
                  (next == nullptr || to.last_launch_ns < next->launch_ns));
  if (by_launch) {
    const bool adjoins = next != nullptr && next->start_ns == to.end_ns;
    const int64_t end_ns = marker_ ? to.end_ns : adjoins ? next->launch_ns : to.last_launch_ns + 1;
    narrowing.launched = {from.launch_ns - origin_ns, end_ns - origin_ns};
    return;
  }
  const TimeWindow given = narrowing.started.value_or(TimeWindow());
  narrowing.started = {std::max(given.from_ns, from.start_ns - origin_ns),
                       std::min(given.to_ns, to.end_ns - origin_ns)};
}

}  // namespace igt
