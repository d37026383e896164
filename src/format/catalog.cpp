#include "format/catalog.h"

#include <algorithm>

namespace igt {
namespace {

template <class Row>
std::vector<const Row*> path_in(const std::unordered_map<uint32_t, Row>& tree, uint32_t id) {
  std::vector<const Row*> steps;
  for (auto step = tree.find(id); step != tree.end(); step = tree.find(step->second.parent)) {
    if (steps.size() == Row::kDepthLimit) return {};
    steps.push_back(&step->second);
  }
  std::reverse(steps.begin(), steps.end());
  return steps;
}

template <class Row>
std::vector<const Row*> by_id(const std::unordered_map<uint32_t, Row>& rows) {
  std::vector<const Row*> all;
  all.reserve(rows.size());
  for (const auto& [id, row] : rows) all.push_back(&row);
  std::sort(all.begin(), all.end(), [](const Row* a, const Row* b) { return a->id < b->id; });
  return all;
}

}  // namespace

Catalog::Catalog() { add(Name{kOtherName, "(other)", ""}); }

// Names, scopes and frames never change, so references to them stay good.
void Catalog::add(const Name& row) {
  if (names_.count(row.id) == 0) put(names_, row.id, row);
}

void Catalog::add(const Scope& row) {
  if (scopes_.count(row.id) == 0) put(scopes_, row.id, row);
}

void Catalog::add(const Frame& row) {
  if (frames_.count(row.id) == 0) put(frames_, row.id, row);
}

void Catalog::add(const Note& row) {
  if (!note_texts_.insert(row.text).second) return;
  notes_.push_back(row);
  bytes_ += 2 * bytes_in(row);
}

std::string Catalog::name(NameId id) const {
  if (id == 0) return {};
  const Name* row = find_name(id);
  return row != nullptr ? row->text : "(lost name " + std::to_string(id) + ")";
}

std::vector<const Scope*> Catalog::path(ScopeId scope) const { return path_in(scopes_, scope); }
std::vector<const Frame*> Catalog::stack(FrameId frame) const { return path_in(frames_, frame); }
std::vector<const Scope*> Catalog::scopes() const { return by_id(scopes_); }
std::vector<const Frame*> Catalog::frames() const { return by_id(frames_); }

int64_t Catalog::resumed_ns(int64_t time_ns) const {
  auto after = pauses_.upper_bound(time_ns);
  const auto end_before = [&] {
    return after == pauses_.begin() ? 0 : (--after, after->first + after->second.duration_ns);
  };
  const int64_t end_ns = end_before();
  return end_ns <= time_ns ? end_ns : end_before();
}

void Catalog::forget_before(int64_t time_ns) {
  for (auto pair = clocks_.begin(); pair != clocks_.end();) {
    const auto next = std::next(pair);
    if (next != clocks_.end() && next->first.first == pair->first.first &&
        next->second.host_ns < time_ns) {
      bytes_ -= bytes_in(clocks_.extract(pair).mapped());
    }
    pair = next;
  }
  while (!pauses_.empty() && pauses_.begin()->first + pauses_.begin()->second.duration_ns < time_ns)
    bytes_ -= bytes_in(pauses_.extract(pauses_.begin()).mapped());
}

int64_t host_time_ns(const Catalog& catalog, DeviceId device, int64_t source_ns) {
  const Catalog::Clocks& clocks = catalog.clocks();
  auto pair = clocks.upper_bound({device, source_ns});
  if (pair != clocks.begin() && std::prev(pair)->first.first == device) --pair;
  if (device == 0 || pair == clocks.end() || pair->first.first != device) return source_ns;
  const int64_t time_ns = source_ns + (pair->second.host_ns - pair->second.source_ns);
  return std::clamp<int64_t>(time_ns, 0, kTimeLimitNs - 1);
}

}  // namespace igt
