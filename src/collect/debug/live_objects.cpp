#include "collect/debug/live_objects.h"

#include <algorithm>

namespace igt::debug {

void LiveObjects::add(Entry entry) {
  const uint64_t handle = entry.handle;
  if (handle == 0) return;
  const std::lock_guard lock(mutex_);
  entry.number = ++last_number_;
  entries_[handle] = std::move(entry);
}

void LiveObjects::retain(uint64_t handle) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(handle); found != entries_.end()) ++found->second.references;
}

void LiveObjects::set_detail(uint64_t handle, std::string detail) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(handle);
  if (found != entries_.end()) found->second.detail = std::move(detail);
}

void LiveObjects::release(uint64_t handle, uint64_t began, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  auto each = entries_.lower_bound(handle);
  while (each != entries_.end() && each->first - handle < bytes) {
    const bool ends = each->second.number <= began && --each->second.references == 0;
    each = ends ? entries_.erase(each) : std::next(each);
  }
}

void LiveObjects::end_context(uint64_t context) {
  const std::lock_guard lock(mutex_);
  for (auto each = entries_.begin(); each != entries_.end();) {
    each = each->second.context == context ? entries_.erase(each) : std::next(each);
  }
}

std::string LiveObjects::label_of(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto after = entries_.upper_bound(address);
  if (after == entries_.begin()) return {};
  const Entry& entry = std::prev(after)->second;
  const uint64_t offset = address - entry.handle;
  if (offset != 0 && (!entry.is_range || offset >= entry.bytes)) return {};
  return (offset != 0 ? std::to_string(offset) + " bytes into #" : "#") +
         std::to_string(entry.number) + ", " + entry.what +
         (entry.bytes != 0 ? " of " + std::to_string(entry.bytes) + " bytes" : "");
}

std::vector<LiveObject> LiveObjects::list() const {
  std::vector<LiveObject> objects;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [handle, entry] : entries_) objects.push_back(entry);
  }
  std::sort(objects.begin(), objects.end(),
            [](const LiveObject& a, const LiveObject& b) { return a.number < b.number; });
  return objects;
}

}  // namespace igt::debug
