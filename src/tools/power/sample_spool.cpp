#include "tools/power/sample_spool.h"

#include <fcntl.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kRowsAtOnce = 256;

}  // namespace

SampleSpool::SampleSpool(size_t cards) : folder_(environment_value("TMPDIR")) {
  // /tmp is often in memory.
  if (folder_.empty()) folder_ = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
  for (size_t i = 0; i < cards; ++i) {
    std::string path = folder_ + "/igt-power-XXXXXX";
    if (!files_.emplace_back(mkostemp(path.data(), O_CLOEXEC))) {
      throw errno_error("cannot keep samples for JSON in '" + folder_ + "'",
                        "Set TMPDIR to a folder that you can write, or write CSV.");
    }
    unlink(path.c_str());
  }
}

void SampleSpool::add(const PowerSample& sample) {
  if (!failure_.empty() || write_all(files_[sample.sensor].get(), bytes_of(sample.row))) return;
  failure_ = "JSON lacks the later samples, which could not be kept in '" + folder_ +
             "': " + errno_text() + ". The totals are whole. Set TMPDIR to a folder with more room";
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
