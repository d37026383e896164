#include "analysis/explain/finding.h"
#include "analysis/explain/host_activity.h"

namespace igt {
namespace {

constexpr size_t kNamesKept = 8, kInstancesKept = 10;

void keep_if_long(std::vector<Instance>& kept, Instance more) {
  const auto is_longer = [](Instance a, Instance b) { return a.duration_ns > b.duration_ns; };
  if (kept.size() == kInstancesKept && !is_longer(more, kept.back())) return;
  kept.insert(std::upper_bound(kept.begin(), kept.end(), more, is_longer), more);
  if (kept.size() > kInstancesKept) kept.pop_back();
}

template <class NameOf>
std::map<std::string, int64_t> main_ones(const std::unordered_map<uint32_t, int64_t>& times,
                                         NameOf name_of) {
  std::vector<std::pair<int64_t, uint32_t>> sorted;
  sorted.reserve(times.size());
  for (const auto& [id, time_ns] : times) sorted.emplace_back(time_ns, id);
  std::sort(sorted.rbegin(), sorted.rend());
  sorted.resize(std::min(sorted.size(), kNamesKept));
  std::map<std::string, int64_t> named;
  for (const auto& [time_ns, id] : sorted) add_to(named[name_of(id)], time_ns);
  return named;
}

}  // namespace

void Finding::merge(const Finding& other) {
  count += other.count;
  rounds += other.rounds;
  add_to(time_ns, other.time_ns);
  add_to(bytes, other.bytes);
  add_to(saving_ns, other.saving_ns);
  is_plain |= other.is_plain;
  api = std::max(api, other.api);
  framework = std::max(framework, other.framework);
  figure = std::max(figure, other.figure);
  first_ns = std::min(first_ns, other.first_ns);
  last_ns = std::max(last_ns, other.last_ns);
  for (const Instance each : other.instances) keep_if_long(instances, each);
  for (const auto& [name, each_ns] : other.names) add_to(names[name], each_ns);
  for (const auto& [name, each_ns] : other.ranges) add_to(ranges[name], each_ns);
  for (const auto& [name, each_ns] : other.lines) add_to(lines[name], each_ns);
}

void Evidence::add(const Step& step, int64_t time_ns) {
  add(step.start_ns, step.end_ns(), time_ns, step.name, step.scope);
  slice_.host->add_lines(thread_of(step), step.start_ns, step.end_ns(), lines_);
}

void Evidence::add_before(const Step& step, int64_t time_ns) {
  add(step.start_ns - time_ns, step.start_ns, time_ns, 0, 0);
  slice_.host->add_lines(thread_of(step), step.start_ns - time_ns, step.start_ns, lines_);
}

void Evidence::add(int64_t start_ns, int64_t end_ns, int64_t time_ns, NameId name, ScopeId scope) {
  const int64_t origin_ns = slice_.catalog->origin_ns();
  ++finding.count;
  add_to(finding.time_ns, time_ns);
  finding.first_ns = std::min(finding.first_ns, start_ns - origin_ns);
  finding.last_ns = std::max(finding.last_ns, end_ns - origin_ns);
  keep_if_long(finding.instances, {start_ns - origin_ns, end_ns - start_ns});
  add_to(names_[name], time_ns);
  add_to(scopes_[scope], time_ns);
}

Finding Evidence::conclude(int64_t saving_ns) {
  const Catalog& catalog = *slice_.catalog;
  finding.saving_ns = saving_ns;
  if (!slice_.ops.empty()) finding.api = slice_.ops.front().api;
  finding.framework = slice_.framework;
  const auto name_of = [&](uint32_t id) { return catalog.name(id); };
  for (const auto& [frame, time_ns] : lines_)
    add_to(finding.lines[place_of(*frame, name_of).shown()], time_ns);
  finding.names = main_ones(names_, name_of);
  finding.ranges = main_ones(scopes_, [&](uint32_t id) {
    const Scope* scope = catalog.find_scope(id);
    return scope != nullptr ? catalog.name(scope->name) : "";
  });
  return finding;
}

}  // namespace igt
