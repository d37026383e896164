#include "collect/check/cuda/inline/shadow_memory.h"

namespace igt::mem {
namespace {

using ptx::ShadowDirectory;

constexpr uint64_t kRatio = ShadowDirectory::kBytesForEach;
constexpr uint64_t kCoveredBytes = uint64_t{1} << ShadowDirectory::kPageShift;
constexpr uint64_t kShadowPageBytes = kCoveredBytes / kRatio;
constexpr uint64_t kTableBytes = ShadowDirectory::kPages * sizeof(uint64_t), kSlabBytes = 16 << 20;

bool fill_words(const DeviceLog& log, uint64_t to, uint64_t value, size_t count) {
  const std::vector<uint64_t> words(count, value);
  return log.upload_now(to, words.data(), count * sizeof value);
}

}  // namespace

ShadowMemory::ShadowMemory(const DeviceLog& owner, uint64_t limit_bytes)
    : log(owner), room_(limit_bytes != 0 ? limit_bytes : UINT64_MAX) {
  empty_page_ =
      log.allocate(kShadowPageBytes + kTableBytes + sizeof(ShadowDirectory), kShadowPageBytes);
  empty_table_ = empty_page_ + kShadowPageBytes;
  if (empty_page_ != 0 && fill_words(log, empty_table_, empty_page_, ShadowDirectory::kPages) &&
      fill_words(log, empty_table_ + kTableBytes, empty_table_, ShadowDirectory::kTables))
    directory_ = empty_table_ + kTableBytes;
}

uint64_t ShadowMemory::take(uint64_t bytes) {
  if (bytes > left_) {
    const uint64_t whole = std::max(bytes, std::min(kSlabBytes, room_));
    // Other memory in a new page counts as written.
    const uint64_t slab = whole <= room_ ? log.allocate(whole, whole) : 0;
    if (slab == 0) return 0;
    room_ -= left_ = whole;
    next_ = slabs_.emplace_back(slab);
  }
  left_ -= bytes;
  return std::exchange(next_, next_ + bytes);
}

// They are new, and lie in one table.
bool ShadowMemory::add_pages(uint64_t first, uint64_t end) {
  const uint64_t number = first / ShadowDirectory::kPages;
  if (number >= ShadowDirectory::kTables) return false;
  if (tables_.count(number) == 0) {
    const uint64_t table = take(kTableBytes);
    if (table == 0 || !fill_words(log, table, empty_page_, ShadowDirectory::kPages) ||
        !fill_words(log, directory_ + number * sizeof table, table, 1))
      return false;
    tables_[number] = table;
  }
  const uint64_t memory = take((end - first) * kShadowPageBytes);
  std::vector<uint64_t> pages;
  for (uint64_t page = first; memory != 0 && page < end; ++page)
    pages.push_back(pages_[page] = memory + (page - first) * kShadowPageBytes);
  return memory != 0 &&
         log.upload_now(tables_[number] + first % ShadowDirectory::kPages * sizeof memory,
                        pages.data(), pages.size() * sizeof memory);
}

template <class Visit>
void ShadowMemory::for_each_run(const Span& span, Visit visit) const {
  const uint64_t end = span.address + span.bytes;
  for (auto page = pages_.lower_bound(span.address / kCoveredBytes);
       page != pages_.end() && page->first * kCoveredBytes < end;) {
    const auto [first, memory] = *page;
    uint64_t count = 1;
    for (++page;
         page != pages_.end() && page->first == first + count &&
         page->first * kCoveredBytes < end && page->second == memory + count * kShadowPageBytes;
         ++page)
      ++count;
    const uint64_t from = std::max(span.address, first * kCoveredBytes),
                   to = std::min(end, (first + count) * kCoveredBytes);
    visit(memory + (from - first * kCoveredBytes) / kRatio,
          round_up(to, kRatio) / kRatio - from / kRatio, to - from == span.bytes);
  }
}

bool ShadowMemory::mark_unwritten(const Span& span, CUstream stream) {
  const uint64_t end = round_up(span.address + span.bytes, kCoveredBytes) / kCoveredBytes;
  for (uint64_t page = span.address / kCoveredBytes; page < end; ++page) {
    if (pages_.count(page) != 0) continue;
    const auto next = pages_.upper_bound(page);
    if (!add_pages(page, std::min({end, round_up(page + 1, uint64_t{ShadowDirectory::kPages}),
                                   next != pages_.end() ? next->first : end})))
      return false;
  }
  for_each_run(span, [&](uint64_t shadow, uint64_t bytes, bool /*is_whole*/) {
    driver().fill(shadow, ShadowDirectory::kUnwritten, bytes, stream);
  });
  return true;
}

void ShadowMemory::mark_written(const Span& span, CUstream stream) const {
  const uint64_t row = round_up(span.address % kRatio + span.row_bytes, kRatio);
  for_each_run(span, [&](uint64_t shadow, uint64_t bytes, bool is_whole) {
    const bool has_gaps =
        is_whole && span.row_bytes != 0 && span.pitch % kRatio == 0 && row < span.pitch;
    if (!has_gaps ||
        driver().fill_rows(shadow, span.pitch / kRatio, 0, row / kRatio,
                           (span.bytes - span.row_bytes) / span.pitch + 1, stream) != CUDA_SUCCESS)
      driver().fill(shadow, 0, bytes, stream);
  });
}

void ShadowMemory::unmark_edges(const Span& span, CUstream stream) const {
  const uint64_t end = span.address + span.bytes;
  for (const uint64_t edge : {span.address, end}) {
    if (edge % kRatio == 0) continue;
    uint8_t bits = 0;
    for (uint64_t i = 0, byte = edge - edge % kRatio; i < kRatio; ++i, ++byte)
      bits |= (byte < span.address || byte >= end ? 1U : 0U) << i;
    for_each_run({edge, 1},
                 [&](uint64_t shadow, uint64_t, bool) { driver().fill(shadow, bits, 1, stream); });
  }
}

bool ShadowMemory::give_back_memory() {
  if (slabs_.empty() || !fill_words(log, directory_, empty_table_, ShadowDirectory::kTables) ||
      driver().wait_for_context() != CUDA_SUCCESS)
    return false;
  for (const uint64_t slab : std::exchange(slabs_, {})) driver().free(slab);
  tables_.clear();
  pages_.clear();
  room_ = left_ = 0;
  return true;
}

}  // namespace igt::mem
