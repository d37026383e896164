#include "format/catalog.h"

#include <algorithm>

namespace igt {

Catalog::Catalog() { add(Name{kOtherName, "(other)", ""}); }

// Names and scopes never change, so references to them stay good.
void Catalog::add(const Name& row) {
  if (names_.count(row.id) == 0) put(names_, row.id, row);
}

void Catalog::add(const Scope& row) {
  if (scopes_.count(row.id) == 0) put(scopes_, row.id, row);
}

void Catalog::add(const Note& row) {
  if (!note_texts_.insert(row.text).second) return;
  notes_.push_back(row);
  bytes_ += 2 * bytes_in(row);
}

std::string Catalog::name(uint32_t id) const {
  if (id == 0) return {};
  const Name* row = find_name(id);
  return row != nullptr ? row->text : "(lost name " + std::to_string(id) + ")";
}

std::vector<const Scope*> Catalog::path(uint32_t scope) const {
  std::vector<const Scope*> steps;
  for (const Scope* step = find_scope(scope); step != nullptr; step = find_scope(step->parent)) {
    if (steps.size() == Scope::kDepthLimit) return {};
    steps.push_back(step);
  }
  std::reverse(steps.begin(), steps.end());
  return steps;
}

std::vector<const Scope*> Catalog::scopes() const {
  std::vector<const Scope*> all;
  all.reserve(scopes_.size());
  for (const auto& [id, scope] : scopes_) all.push_back(&scope);
  std::sort(all.begin(), all.end(), [](const Scope* a, const Scope* b) { return a->id < b->id; });
  return all;
}

std::optional<std::string> Catalog::fact(const std::string& key) const {
  const auto found = facts_.find(key);
  return found != facts_.end() ? std::optional(found->second.value) : std::nullopt;
}

int64_t host_time_ns(const Catalog& catalog, uint32_t device, int64_t source_ns) {
  const Catalog::Clocks& clocks = catalog.clocks();
  auto pair = clocks.upper_bound({device, source_ns});
  if (pair != clocks.begin() && std::prev(pair)->first.first == device) --pair;
  if (device == 0 || pair == clocks.end() || pair->first.first != device) return source_ns;
  const int64_t time_ns = source_ns + (pair->second.host_ns - pair->second.source_ns);
  return std::clamp<int64_t>(time_ns, 0, kTimeLimitNs - 1);
}

}  // namespace igt
