#include "model/counters/attribution.h"

#include <algorithm>
#include <cstddef>
#include <unordered_map>

namespace igt {
namespace {

constexpr int64_t kSamplesToBeClear = 3;
constexpr double kMostOverMean = 3;

// Fewer may be the driver's own work just before a launch.
constexpr size_t kForeignRun = 3;

}  // namespace

// One share_out, in three steps over the spans that have samples.
class SampleWindow::Division {
 public:
  Division(SampleWindow& window, const std::vector<Span>& spans)
      : samples_(window.samples_), counts_(window.counts_), width_(window.width_) {
    for (size_t i = 0; i < spans.size(); ++i) stake(spans[i], i);
    if (claims_.empty()) return;
    window.mark_foreign(first_ - std::min(first_, kForeignRun), end_);
    for (Claim& claim : claims_) weigh(claim);
  }

  void settle(int64_t until_ns, const Visit& visit) {
    Share share;
    for (const Claim& claim : claims_) {
      if (claim.span.end_ns > until_ns) continue;
      take(claim, share);
      visit(claim.index, share);
    }
    for (size_t at = first_; at < end_; ++at) samples_[at].wanted_ns = 0;
    for (const Claim& claim : claims_) {
      for (size_t at = claim.first; at < claim.end && claim.span.end_ns <= until_ns; ++at) {
        samples_[at].given_ns += overlap_ns(claim, at);
      }
    }
  }

 private:
  struct Claim {
    Span span;
    size_t index, first, end;
    std::vector<double> rates;  // empty where it has no whole sample to itself
  };
  struct Contest {
    std::vector<double> counts;
    std::vector<double> expected;  // by the claims that have rates
    int64_t unrated_ns = 0;
  };

  int64_t overlap_ns(const Claim& claim, size_t at) const {
    return std::min(claim.span.end_ns, samples_[at].end_ns) -
           std::max(claim.span.start_ns, samples_[at].start_ns);
  }

  double* counts_at(size_t at) { return counts_.data() + at * width_; }

  void stake(const Span& span, size_t index) {
    if (span.end_ns <= span.start_ns) return;
    const auto first =
        std::partition_point(samples_.begin(), samples_.end(),
                             [&](const auto& each) { return each.end_ns <= span.start_ns; });
    Claim claim{span, index, static_cast<size_t>(first - samples_.begin()), 0, {}};
    for (claim.end = claim.first;
         claim.end < samples_.size() && samples_[claim.end].start_ns < span.end_ns; ++claim.end) {
      Sample& sample = samples_[claim.end];
      sample.wanted_ns += overlap_ns(claim, claim.end);
      sample.mixed |= sample.kind != 0 && sample.kind != span.kind;
      sample.kind = span.kind;
    }
    if (claim.end == claim.first) return;
    first_ = std::min(first_, claim.first);
    end_ = std::max(end_, claim.end);
    claims_.push_back(std::move(claim));
  }

  void weigh(Claim& claim) {
    int64_t own_ns = 0;
    for (size_t at = claim.first; at < claim.end; ++at) {
      const Sample& sample = samples_[at];
      if (overlap_ns(claim, at) < sample.length_ns() ||
          sample.wanted_ns + sample.given_ns > sample.length_ns()) {
        continue;
      }
      own_ns += sample.length_ns();
      claim.rates.resize(width_);
      for (size_t i = 0; i < width_; ++i) claim.rates[i] += counts_at(at)[i];
    }
    for (double& rate : claim.rates) rate /= static_cast<double>(own_ns);

    for (size_t at = claim.first; at < claim.end; ++at) {
      const int64_t ns = overlap_ns(claim, at);
      if (ns == samples_[at].wanted_ns) continue;
      Contest& contest = contests_[at];
      contest.counts.assign(counts_at(at), counts_at(at) + width_);
      contest.expected.resize(width_);
      if (claim.rates.empty()) contest.unrated_ns += ns;
      for (size_t i = 0; i < claim.rates.size(); ++i) {
        contest.expected[i] += claim.rates[i] * static_cast<double>(ns);
      }
    }
  }

  double part_of(const Claim& claim, size_t at, const Contest& contest, size_t i) const {
    const auto ns = static_cast<double>(overlap_ns(claim, at));
    const double count = contest.counts[i];
    const double expected = contest.expected[i];
    const auto wanted_ns = static_cast<double>(samples_[at].wanted_ns);
    const auto unrated_ns = static_cast<double>(contest.unrated_ns);
    // A neighbour's rate is only a mean, and all of its error would fall on the short ones.
    const double unrated =
        std::min(std::max(count - expected, 0.0), kMostOverMean * count * unrated_ns / wanted_ns);
    if (claim.rates.empty()) return unrated * ns / unrated_ns;
    if (expected > 0) return (count - unrated) * claim.rates[i] * ns / expected;
    return (count - unrated) * ns / (wanted_ns - unrated_ns);
  }

  void take(const Claim& claim, Share& share) {
    share.sums.assign(width_, 0);
    share.covered_ns = 0;
    int64_t crowded_ns = 0;
    int64_t mixed_ns = 0;
    for (size_t at = claim.first; at < claim.end; ++at) {
      const Sample& sample = samples_[at];
      const int64_t ns = overlap_ns(claim, at);
      const bool crowded = (sample.wanted_ns + sample.given_ns) * 10 > sample.length_ns() * 11;
      share.covered_ns += ns;
      crowded_ns += crowded || sample.foreign ? ns : 0;
      mixed_ns += sample.mixed ? ns : 0;
      const auto contest = contests_.find(at);
      for (size_t i = 0; i < width_; ++i) {
        double& left = counts_at(at)[i];
        const double part =
            contest == contests_.end() ? left : part_of(claim, at, contest->second, i);
        share.sums[i] += part;
        left = std::max(left - part, 0.0);
      }
    }
    const int64_t sample_ns = samples_[claim.first].length_ns();
    const int64_t span_ns = claim.span.end_ns - claim.span.start_ns;
    const bool mixed = mixed_ns * 4 > share.covered_ns;
    const bool tiny = span_ns * 2 < sample_ns;
    share.overlapped = crowded_ns * 4 > share.covered_ns;
    share.too_short = tiny || (mixed && span_ns < kSamplesToBeClear * sample_ns);
    share.below_resolution = tiny && mixed;
  }

  std::vector<Sample>& samples_;
  std::vector<double>& counts_;
  const size_t width_;
  std::vector<Claim> claims_;
  std::unordered_map<size_t, Contest> contests_;
  size_t first_ = SIZE_MAX, end_ = 0;
};

void SampleWindow::add(int64_t start_ns, int64_t end_ns, bool busy, const double* counts) {
  if (start_ns < newest_ns() || end_ns <= start_ns) return;
  if (samples_.size() >= capacity_) {
    const auto dropped = static_cast<ptrdiff_t>(capacity_ / 4 + 1);
    samples_.erase(samples_.begin(), samples_.begin() + dropped);
    counts_.erase(counts_.begin(), counts_.begin() + dropped * static_cast<ptrdiff_t>(width_));
  }
  samples_.push_back({start_ns, end_ns, busy});
  counts_.insert(counts_.end(), counts, counts + width_);
}

// Kernels ran where none is known: another program's, or one that has not ended yet. They are taken
// to go on until the device is next seen idle.
void SampleWindow::mark_foreign(size_t first, size_t end) {
  bool foreign = first > 0 && samples_[first - 1].foreign;
  size_t run = 0;
  for (size_t at = first; at < end; ++at) {
    Sample& sample = samples_[at];
    run = sample.busy && sample.kind == 0 ? run + 1 : 0;
    const bool follows = at > 0 && samples_[at - 1].end_ns == sample.start_ns;
    foreign = sample.busy && follows && (foreign || run >= kForeignRun);
    sample.foreign = foreign;
  }
}

void SampleWindow::share_out(const std::vector<Span>& spans, int64_t until_ns, const Visit& visit) {
  Division(*this, spans).settle(until_ns, visit);
}

}  // namespace igt
