#include "analysis/ranks/rank_totals.h"

#include "base/numbers.h"
#include "base/strings.h"
#include "format/messages.h"
#include "format/rank.h"
#include "gpu/collectives.h"

namespace igt {
namespace {

constexpr size_t kMeetingsKept = 1024;
// Sharing a device only ever slows a launch, and can slow most of them.
constexpr int kQuickPercent = 10;
constexpr int64_t kFewestCollectives = 4;

// Where srun starts torchrun, the inner launcher's job is the larger.
std::map<uint32_t, RankStats> ranks_of_processes(const Catalog& catalog) {
  std::map<uint32_t, RankStats> ranks;
  const std::string host = catalog.fact(fact::kHost);
  uint32_t size = 0;
  for (const auto& [id, process] : catalog.processes()) {
    if (Rank{process.rank, process.ranks}.is_possible()) size = std::max(size, process.ranks);
  }
  const bool lost_some = has_losses(catalog.tallies());
  for (const auto& [id, process] : catalog.processes()) {
    if (process.ranks != size || process.rank >= size) continue;
    RankStats& rank = ranks[process.rank];
    rank.host = process.host.empty() ? host : process.host;
    rank.is_whole &=
        process.ending == Ending::kClean || (process.ending == Ending::kUnknown && !lost_some);
  }
  const int64_t own = catalog.fact(fact::kRank).value_or(INT32_MAX);
  const int64_t count = catalog.fact(fact::kRanks).value_or(0);
  if (ranks.empty() && own < count && count <= Rank::kMostRanks) {  // one that used no GPU
    size = static_cast<uint32_t>(count);
    ranks[static_cast<uint32_t>(own)].host = host;
  }
  for (auto& [number, rank] : ranks) {
    rank.job_size = size;
    rank.is_whole &= !lost_some || ranks.size() > 1;
    rank.recordings = std::max<int64_t>(1, static_cast<int64_t>(catalog.runs().size()));
  }
  return ranks;
}

// Every second, fourth and so on, so that ranks of different lengths still have some in common.
std::vector<Meeting> numbered_sample(std::vector<Meeting> all) {
  std::sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.start_ns < b.start_ns; });
  size_t stride = 1;
  while (all.size() > stride * kMeetingsKept) stride *= 2;
  std::vector<Meeting> kept;
  for (size_t i = 0; i < all.size(); i += stride)
    kept.emplace_back(all[i]).number = static_cast<uint32_t>(i);
  return kept;
}

FileClock clock_of(const Catalog& catalog) {
  FileClock clock;
  clock.id = catalog.fact(fact::kClockId);
  clock.origin_ns = catalog.origin_ns();
  clock.calendar_error_ns = catalog.fact(fact::kClockErrorNs);
  const auto first = catalog.clocks().begin();
  if (catalog.fact(fact::kSource) == "pytorch") {
    clock.to_calendar_ns = 0;
  } else if (first != catalog.clocks().end() && first->second.device == 0) {
    clock.to_calendar_ns = first->second.source_ns - first->second.host_ns;
  }
  return clock;
}

}  // namespace

std::set<uint32_t> ranks_in(const Catalog& catalog) {
  std::set<uint32_t> numbers;
  for (const auto& [number, rank] : ranks_of_processes(catalog)) numbers.insert(number);
  return numbers;
}

RankTotals::Entry* RankTotals::entry_of(ProcessId process) {
  const Process* known = catalog_.find_process(process);
  return known != nullptr && known->ranks != 0 ? &entries_[{known->ranks, known->rank}] : nullptr;
}

const RankTotals::NameFacts& RankTotals::facts_of(NameId name) {
  if (name >= kIdLimit) name = kOtherName;
  if (name >= names_.size()) names_.resize(name + 1);
  auto& facts = names_[name];
  if (facts) return *facts;
  const std::string text = catalog_.name(name), lower = lower_case(text);
  const bool all_meet = contains(lower, "allreduce") || contains(lower, "allgather") ||
                        lower == "barrier" || lower == "alltoall";
  return facts.emplace(NameFacts{is_collective(text), all_meet,
                                 static_cast<uint32_t>(std::hash<std::string>()(text))});
}

void RankTotals::add_collective(Collectives& to, int64_t start_ns, int64_t duration_ns, NameId name,
                                bool of_all) {
  const int64_t end_ns = start_ns + duration_ns;
  ++to.count;
  igt::add_to(to.total_ns, duration_ns);
  to.first_start_ns = std::min(to.first_start_ns, start_ns);
  to.last_end_ns = std::max(to.last_end_ns, end_ns);
  if (!of_all || !facts_of(name).all_meet || spare_meetings_ == 0) return;
  --spare_meetings_;
  to.meetings.push_back({start_ns, end_ns, 0, facts_of(name).hash});
}

void RankTotals::add(const Work& work, Entry& entry) {
  const bool is_kernel = work.kind == WorkKind::kKernel;
  const bool communicates = is_kernel && facts_of(work.name).communicates;
  entry.stats.kernels += is_kernel && !communicates ? 1 : 0;
  if (!work.timed()) return;
  const int64_t start_ns = has_feature(work.api, ApiTraits::kHostClock)
                               ? work.start_ns
                               : host_time_ns(catalog_, work.device, work.start_ns);
  entry.first_ns = std::min(entry.first_ns, start_ns);
  entry.last_ns = std::max(entry.last_ns, start_ns + work.duration_ns);
  if (work.kind == WorkKind::kCopy) igt::add_to(entry.stats.copy_ns, work.duration_ns);
  if (communicates) add_collective(entry.on_device, start_ns, work.duration_ns, work.name, true);
  if (!is_kernel || communicates) return;
  igt::add_to(entry.stats.kernel_ns, work.duration_ns);
  const uint64_t key =
      mix(uint64_t{work.name} << 40, work.shape.grid_x * work.shape.grid_y * work.shape.grid_z);
  if (spare_kernels_ == 0 && entry.kernels.count(key) == 0) return;
  Kernel& kernel = entry.kernels[key];
  if (kernel.time.count == 0) --spare_kernels_;
  kernel.time.add(work.duration_ns);
  kernel.histogram.add(work.duration_ns, spare_bytes_);
}

void RankTotals::add(const Range& range, Entry& entry) {
  const Name* domain = catalog_.find_name(range.domain);
  if (domain == nullptr || !is_mpi_domain(domain->text)) return;
  add_collective(entry.on_host, range.start_ns, range.duration_ns, range.name,
                 domain->text == kMpiDomain);
}

void RankTotals::add(const Rows& rows) {
  const auto add_all = [&](const auto* batch) {
    if (batch == nullptr) return;
    ProcessId process = 0;
    Entry* entry = nullptr;
    for (const auto& row : *batch) {
      if (row.process != process) entry = entry_of(process = row.process);
      if (entry != nullptr) add(row, *entry);
    }
  };
  add_all(std::get_if<std::vector<Work>>(&rows));
  add_all(std::get_if<std::vector<Range>>(&rows));
}

JobStats RankTotals::result() const {
  JobStats job{ranks_of_processes(catalog_), {}};
  if (job.ranks.empty()) return job;
  FileClock& clock = job.clocks.emplace_back(clock_of(catalog_));
  for (auto& [number, rank] : job.ranks) {
    const auto found = entries_.find({rank.job_size, number});
    if (found == entries_.end()) continue;
    const Entry& entry = found->second;
    rank.span_ns = std::max<int64_t>(entry.last_ns - entry.first_ns, 0);
    rank.kernels = entry.stats.kernels;
    rank.kernel_ns = entry.stats.kernel_ns;
    rank.copy_ns = entry.stats.copy_ns;
    rank.collectives = entry.on_host.count + entry.on_device.count;
    rank.mpi_ns = entry.on_host.total_ns;
    rank.communication_ns = entry.on_device.total_ns;

    int64_t unhindered_ns = 0;
    bool knows_all = spare_kernels_ > 0 && !entry.kernels.empty();
    for (const auto& [key, kernel] : entry.kernels) {
      const auto quick_ns = kernel.histogram.percentile_ns(kQuickPercent, kernel.time);
      knows_all &= quick_ns.has_value();
      const auto all_ns = static_cast<__int128_t>(quick_ns.value_or(0)) * kernel.time.count;
      igt::add_to(unhindered_ns, static_cast<int64_t>(std::min<__int128_t>(all_ns, INT64_MAX)));
    }
    if (knows_all) rank.unhindered_kernel_ns = std::min(unhindered_ns, rank.kernel_ns);

    // The first collective takes up the differences in starting.
    const Collectives& main =
        rank.mpi_ns >= rank.communication_ns ? entry.on_host : entry.on_device;
    const int64_t outside_ns = main.last_end_ns - main.first_start_ns - main.total_ns;
    if (main.count >= kFewestCollectives && outside_ns > 0)
      rank.between_collectives_ns = outside_ns;
    if (clock.meetings.empty()) {
      const Collectives& best = entry.on_host.meetings.empty() ? entry.on_device : entry.on_host;
      clock.meetings = numbered_sample(best.meetings);
    }
  }
  return job;
}

}  // namespace igt
