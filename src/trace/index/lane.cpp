#include "trace/index/lane.h"

#include "base/error.h"

namespace igt {
namespace {

constexpr size_t kFanOut = 16;
constexpr size_t kUnsortedLimit = 4 << 20;

bool starts_earlier(const Datum& a, const Datum& b) { return a.start_ns < b.start_ns; }

template <class Items, class LodNodeOf>
std::vector<LodNode> level_over(const Items& items, LodNodeOf node_of) {
  std::vector<LodNode> level(std::max<size_t>(1, (items.size() + kFanOut - 1) / kFanOut));
  for (size_t i = 0; i < items.size(); ++i) level[i / kFanOut].merge(node_of(items[i]));
  return level;
}

}  // namespace

void Lane::write_waiting() {
  if (!std::is_sorted(waiting_.begin(), waiting_.end(), starts_earlier))
    std::stable_sort(waiting_.begin(), waiting_.end(), starts_earlier);
  pages_.push_back(file_->write(waiting_.data(), waiting_.size()));
  waiting_.clear();
}

// Only pages that overlap are read and written again.
void Lane::put_pages_in_order() {
  std::vector<Page> pages = std::exchange(pages_, {});
  std::stable_sort(pages.begin(), pages.end(),
                   [](const Page& a, const Page& b) { return a.all.start_ns < b.all.start_ns; });
  const auto starts_later = [](const Datum& a, const Datum& b) { return starts_earlier(b, a); };
  std::vector<Datum> heap;
  for (size_t i = 0; i < pages.size(); ++i) {
    const int64_t next_ns = i + 1 < pages.size() ? pages[i + 1].all.start_ns : INT64_MAX;
    if (heap.empty() && pages[i].last_start_ns <= next_ns) {
      pages_.push_back(pages[i]);
      continue;
    }
    for (const Datum& entry : entries(pages[i])) {
      heap.push_back(entry);
      std::push_heap(heap.begin(), heap.end(), starts_later);
    }
    if (heap.size() > kUnsortedLimit)
      throw Error("over 4 million events are stored out of order, too many to sort");
    for (; !heap.empty() && heap.front().start_ns <= next_ns; heap.pop_back()) {
      std::pop_heap(heap.begin(), heap.end(), starts_later);
      add(heap.back());
    }
    if (heap.empty() && !waiting_.empty()) write_waiting();
  }
}

void Lane::finish() {
  if (!waiting_.empty()) write_waiting();
  file_->flush();
  put_pages_in_order();
  file_->flush();
  waiting_.shrink_to_fit();
  levels_ = {level_over(pages_, [](const Page& page) { return page.all; })};
  while (levels_.back().size() > 1)
    levels_.push_back(level_over(levels_.back(), [](const LodNode& each) { return each; }));
}

// Level 0 is the pages.
void Lane::descend(size_t level, size_t place, const Window& window,
                   std::vector<LodNode>& found) const {
  const LodNode& node = level == 0 ? pages_[place].all : levels_[level - 1][place];
  if (take_whole(found, node, window)) return;
  if (level == 0) return file_->add_nodes(pages_[place], window, found);
  const size_t below = level == 1 ? pages_.size() : levels_[level - 2].size();
  for (size_t i = place * kFanOut; i < std::min(below, (place + 1) * kFanOut); ++i)
    descend(level - 1, i, window, found);
}

std::vector<LodNode> Lane::nodes(const Window& window) const {
  std::vector<LodNode> found;
  descend(levels_.size(), 0, window, found);
  return found;
}

size_t Lane::first_page_until(int64_t time_ns) const {
  const auto reaches = [&](const LodNode& node) { return node.end_ns >= time_ns; };
  size_t place = 0;
  for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
    while (place < level->size() && !reaches((*level)[place])) ++place;
    place *= kFanOut;
  }
  return std::min(place, pages_.size());
}

const Datum* LaneCursor::next() {
  for (;;) {
    while (place_ < entries_.size()) {
      const Datum& entry = entries_[place_++];
      if (entry.end_ns() >= window_.from_ns && entry.start_ns < window_.to_ns) return &entry;
    }
    if (page_ == lane_->pages().size()) return nullptr;
    const Page& page = lane_->pages()[page_++];
    if (page.all.start_ns >= window_.to_ns) return nullptr;
    if (!window_.meets(page.all) || (page.names & names_).none()) continue;
    entries_ = lane_->entries(page);
    place_ = 0;
  }
}

}  // namespace igt
