#pragma once

#include <tuple>

#include "trace/index/page_file.h"

namespace igt {

// Entries by their start, under a level-of-detail tree. Drawing a stretch costs what the picture
// holds, however many entries lie in it.
class Lane {
 public:
  // The file must outlive it.
  explicit Lane(PageFile& file) : file_(&file) {}

  // In any order, though the nearer to that of time, the cheaper.
  void add(const Datum& entry) {
    waiting_.push_back(entry);
    if (waiting_.size() == kPageEntries) write_waiting();
  }

  // After the last entry. Throws where millions of them are out of order.
  void finish();

  const LodNode& all() const { return levels_.back().front(); }
  const std::vector<Page>& pages() const { return pages_; }
  std::vector<Datum> entries(const Page& page) const { return file_->entries(page); }

  // No entry on an earlier page lasts until that time.
  size_t first_page_until(int64_t time_ns) const;

  // By their start. They hold every entry that meets the window, and none that is a grain away.
  std::vector<LodNode> nodes(const Window& window) const;

  // Of one that is finished.
  template <class Self>
  static auto stored_fields(Self& self) {
    return std::tie(self.pages_, self.levels_);
  }

 private:
  void write_waiting();
  void put_pages_in_order();
  void descend(size_t level, size_t place, const Window& window, std::vector<LodNode>& found) const;

  PageFile* file_;
  std::vector<Datum> waiting_;
  std::vector<Page> pages_;
  std::vector<std::vector<LodNode>> levels_;  // the first is over the pages, and the last has one
};

// Goes through a lane's entries that meet a window, on the pages that may have one of some names.
class LaneCursor {
 public:
  LaneCursor(const Lane& lane, Window window, const NameSieve& names = NameSieve().set())
      : lane_(&lane),
        window_(window),
        names_(names),
        page_(lane.first_page_until(window.from_ns)) {}

  // Null after the last. Good until the next call.
  const Datum* next();

 private:
  const Lane* lane_;
  Window window_;
  NameSieve names_;
  size_t page_, place_ = 0;
  std::vector<Datum> entries_;
};

}  // namespace igt
