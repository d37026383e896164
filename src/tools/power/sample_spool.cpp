#include "tools/power/sample_spool.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/scratch.h"

namespace igt {
namespace {

constexpr size_t kRowsAtOnce = 256;

}  // namespace

SampleSpool::SampleSpool(size_t cards) {
  for (size_t i = 0; i < cards; ++i) files_.push_back(scratch_file());
}

void SampleSpool::add(const PowerSample& sample) {
  if (!failure_.empty() || write_all(files_[sample.sensor].get(), bytes_of(sample.row))) return;
  failure_ = "JSON lacks the later samples, which could not be kept: " + errno_text() +
             ". The totals are whole. Set TMPDIR to a folder with more room";
}

void SampleSpool::for_each(size_t card, const std::function<void(const SampleRow&)>& visit) const {
  constexpr size_t kPieceBytes = kRowsAtOnce * sizeof(SampleRow);
  for (uint64_t offset = 0;; offset += kPieceBytes) {
    const std::string piece = read_at(files_[card].get(), offset, kPieceBytes);
    for (ByteReader rows(piece); rows.rest().size() >= sizeof(SampleRow);)
      visit(rows.read<SampleRow>());
    if (piece.size() < kPieceBytes) return;
  }
}

}  // namespace igt
