// For tables by id, which a file must not be able to grow without end.
#pragma once

#include <functional>
#include <unordered_map>

#include "analysis/summary/summary_report.h"
#include "format/catalog.h"

namespace igt {

// The entry of that key, made where the map has room for it. Null where it has none.
template <class Map>
typename Map::mapped_type* entry_if_room(Map& map, const typename Map::key_type& key) {
  constexpr size_t kCap = 1 << 18;
  return map.size() < kCap || map.count(key) != 0 ? &map[key] : nullptr;
}

// Whether a kernel passes --kernel, asked once for each.
class WantedKernels {
 public:
  WantedKernels(const Catalog& catalog, const SummaryOptions& options)
      : catalog_(catalog), options_(options) {}

  bool has(NameId kernel) {
    if (const auto known = answers_.find(kernel); known != answers_.end()) return known->second;
    bool* answer = entry_if_room(answers_, kernel);
    if (answer != nullptr) *answer = options_.wants(catalog_.name(kernel));
    return answer != nullptr && *answer;
  }

 private:
  const Catalog& catalog_;
  const SummaryOptions& options_;
  std::unordered_map<uint32_t, bool> answers_;
};

}  // namespace igt
