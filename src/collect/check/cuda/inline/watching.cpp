#include "collect/check/cuda/inline/watching.h"

#include <fmt/core.h>

#include "collect/check/order/cells_layout.h"
#include "collect/runtime/embedded.h"

IGT_EMBED_FILE(igt_watching_runtime);

namespace igt::mem {
namespace {

using order::Cells;

constexpr uint64_t kMostCellBytes = uint64_t{2} << 30, kLeastCellBytes = 1 << 20;
constexpr uint64_t kWatchedBlocks = 64, kFewestWatchedBlocks = 8, kMostWatchedBlocks = 1 << 24;

// Memory that a kernel only reads has no races. Returns how much it may write, as far as is known.
uint64_t mark_written(ptx::CheckArguments& check, const ptx::Checks& code,
                      const std::vector<PointerBounds>& bounds) {
  const auto is_vague = [&](size_t origin) {
    return bounds[origin].high == 0 || bounds[origin].high > INT64_MAX / 128;
  };
  bool is_anywhere = code.writes_anywhere;
  std::map<uint64_t, uint64_t> written;
  for (const uint32_t origin : code.written_origins) {
    is_anywhere |= is_vague(origin);
    if (!is_vague(origin)) written[bounds[origin].low] = bounds[origin].high;
  }
  uint64_t bytes = 0;
  check.written = {written.empty() ? 0 : static_cast<int64_t>(written.begin()->first), 0};
  for (const auto& [low, high] : written) {
    bytes += high - low;
    check.written.high = std::max(check.written.high, static_cast<int64_t>(high));
  }
  if (is_anywhere) check.written = {0, INT64_MAX};
  for (size_t i = 0; i < bounds.size(); ++i) {
    const auto overlaps = [&](const auto& each) {
      return each.first < bounds[i].high && bounds[i].low < each.second;
    };
    if (is_anywhere || is_vague(i) || std::any_of(written.begin(), written.end(), overlaps))
      check.may_race[i / 32] |= 1U << i % 32;
  }
  return bytes;
}

}  // namespace

std::string_view watching_runtime() { return igt_watching_runtime; }

bool Watching::make_table(const DeviceLog& log) {
  const MemSettings& settings = checker_.settings;
  uint64_t bytes = settings.shadow_bytes != 0    ? settings.shadow_bytes
                   : settings.watches_all_blocks ? log.device_bytes / 4
                                                 : std::min(log.device_bytes / 16, kMostCellBytes);
  const auto table = std::make_unique<Cells>();
  uint64_t key_bytes = 0;
  for (; memory_ == 0 && bytes >= kLeastCellBytes; bytes /= 2) {
    table->groups = static_cast<uint32_t>(bytes / Cells::kBytesForEach / Cells::kGroup);
    cells_ = uint64_t{table->groups} * Cells::kGroup;
    key_bytes = cells_ * sizeof(order::Pair);
    memory_ = log.allocate(cells_ * Cells::kBytesForEach, key_bytes);
  }
  // NOLINTBEGIN(performance-no-int-to-ptr)
  table->keys = reinterpret_cast<order::Pair*>(memory_);
  table->cells = reinterpret_cast<order::Cell*>(memory_ + key_bytes);
  // NOLINTEND(performance-no-int-to-ptr)
  const uint64_t place = key_bytes != 0 && memory_ != 0 ? log.allocate(sizeof(Cells), 0) : 0;
  if (place != 0 && log.upload_now(place, table.get(), sizeof(Cells))) table_ = place;
  return table_ != 0;
}

// Blocks at a grid's two ends are those that differ from the rest.
void Watching::choose_blocks(ptx::CheckArguments& check, uint64_t written_cells,
                             const LaunchShape& shape) {
  const MemSettings& settings = checker_.settings;
  const uint64_t fitting = cells_ / 4 / (written_cells / std::max<uint64_t>(shape.blocks, 1) + 1);
  const uint64_t watched = settings.watches_all_blocks ? kMostWatchedBlocks
                           : fitting >= kWatchedBlocks ? kWatchedBlocks
                                                       : kFewestWatchedBlocks;
  check.last_blocks = static_cast<uint32_t>(std::max<uint64_t>(watched / 8, 2));
  check.first_blocks = static_cast<uint32_t>(watched) - check.last_blocks;
  if (shape.blocks <= watched) return;
  checker_.unchecked(
      fmt::format("{}, in all but the first {} and the last {} blocks of {}{}",
                  !settings.finds_races      ? "Uninitialized reads of shared memory"
                  : settings.finds_unwritten ? "Races and uninitialized reads of shared memory"
                                             : "Races",
                  check.first_blocks, check.last_blocks,
                  watched == kFewestWatchedBlocks ? "a grid whose blocks each write much memory"
                                                  : "a larger grid",
                  settings.watches_all_blocks ? "" : ". --all-blocks checks all"));
}

bool Watching::serve(ptx::CheckArguments& check, const ptx::Checks& code,
                     const std::vector<PointerBounds>& bounds, const LaunchShape& shape,
                     const DeviceLog& log) {
  const std::lock_guard lock(mutex_);
  if (table_ == 0 && !make_table(log)) return false;
  check.cells = table_;
  choose_blocks(
      check, (mark_written(check, code, bounds) >> code.global_shift) / order::kUnitsInCell, shape);
  return true;
}

// Watched blocks then find no room, and say so.
bool Watching::give_back_memory(const DeviceLog& log) {
  const std::lock_guard lock(mutex_);
  const uint32_t none = 0;
  return table_ != 0 && memory_ != 0 &&
         log.upload_now(table_ + offsetof(Cells, groups), &none, sizeof none) &&
         driver().wait_for_context() == CUDA_SUCCESS &&
         driver().free(std::exchange(memory_, 0)) == CUDA_SUCCESS;
}

}  // namespace igt::mem
