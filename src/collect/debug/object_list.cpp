#include "collect/debug/object_list.h"
#include <algorithm>

namespace igt::debug {

void ObjectList::add(Entry entry) {
  if (entry.handle == 0) return;
  entry.key = entry.handle;
  entry.span = entry.is_range ? entry.bytes : 0;
  const std::lock_guard lock(mutex_);
  entry.number = ++last_number_;
  entries_.add(std::make_shared<Entry>(std::move(entry)));
}

void ObjectList::set_detail(uint64_t handle, std::string detail) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = entries_.find(handle)) entry->detail = std::move(detail);
}

void ObjectList::release(uint64_t handle, uint64_t began, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  for (const auto& entry : entries_.within(handle, bytes)) {
    if (entry->number <= began) entries_.release(entry);
  }
}

void ObjectList::end_context(uint64_t context) {
  const std::lock_guard lock(mutex_);
  for (const auto& entry : entries_.within()) {
    if (entry->context == context) entries_.release(entry);
  }
}

std::string ObjectList::label_of(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  auto entry = entries_.find(address);
  if (!entry) entry = entries_.holding(address);
  if (!entry) return {};
  const uint64_t offset = address - entry->handle;
  return (offset != 0 ? std::to_string(offset) + " bytes into #" : "#") +
         std::to_string(entry->number) + ", " + entry->what +
         (entry->bytes != 0 ? " of " + std::to_string(entry->bytes) + " bytes" : "");
}

std::vector<ListedObject> ObjectList::list() const {
  std::vector<ListedObject> objects;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& entry : entries_.within()) objects.push_back(*entry);
  }
  std::sort(objects.begin(), objects.end(),
            [](const ListedObject& a, const ListedObject& b) { return a.number < b.number; });
  return objects;
}

}  // namespace igt::debug
