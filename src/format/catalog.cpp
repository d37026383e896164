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

std::optional<std::string> Catalog::fact(const std::string& key) const {
  const auto found = facts_.find(key);
  return found != facts_.end() ? std::optional(found->second.value) : std::nullopt;
}

}  // namespace igt
