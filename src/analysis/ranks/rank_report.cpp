#include "analysis/ranks/rank_report.h"

#include <fmt/core.h>

#include <utility>

#include "analysis/ranks/rank_totals.h"
#include "analysis/ranks/stragglers.h"
#include "analysis/summary/summary_tables.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr size_t kRanksInText = 16, kRunsNamed = 12, kStragglersInText = 5;

const Words& method_words() {
  static const Words words{"same_clock", "collectives", "calendar", "none"};
  return words;
}

// "Rank 3 is", or "Ranks 1, 4-7 are".
std::string subject_of(const std::vector<uint32_t>& ranks) {
  std::vector<std::string> runs;
  size_t next = 0;
  while (next < ranks.size() && runs.size() < kRunsNamed) {
    const uint32_t first = ranks[next++];
    while (next < ranks.size() && ranks[next] == ranks[next - 1] + 1) ++next;
    const uint32_t last = ranks[next - 1];
    runs.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  const std::string rest =
      next < ranks.size() ? fmt::format(" and {} more", ranks.size() - next) : "";
  return ranks.size() == 1 ? "Rank " + runs[0] + " is"
                           : "Ranks " + join(runs, ", ") + rest + " are";
}

std::vector<uint32_t> cut_ranks(const JobStats& job) {
  std::vector<uint32_t> cut;
  for (const auto& [number, rank] : job.ranks) {
    if (!rank.is_whole) cut.push_back(number);
  }
  return cut;
}

// Nothing where some came from reports, which have no times to align.
std::optional<ClockAlignment> alignment_of(const Summary& summary) {
  if (const auto method = place_in(method_words(), summary.facts[fact::kAlignmentMethod])) {
    return ClockAlignment{static_cast<ClockAlignment::Method>(*method),
                          summary.facts[fact::kAlignmentErrorNs]};
  }
  const JobStats& job = summary.job;
  if (!job.has_each_once() || summary.facts[fact::kFromReport]) return std::nullopt;
  return align(job.clocks);
}

std::string text_of(const ClockAlignment& clocks) {
  if (clocks.method == ClockAlignment::kSameClock) return "All ranks share one clock.";
  if (clocks.method == ClockAlignment::kNone)
    return "Some clocks could not be aligned, so those ranks are shown as starting together.";
  const char* how =
      clocks.method == ClockAlignment::kCollectives ? "their collectives" : "the calendar";
  return clocks.error_ns
             ? fmt::format("Clocks are aligned by {}, to within {}.", how,
                           format_duration(*clocks.error_ns))
             : fmt::format("Clocks are aligned by {}, with an error that the hosts do not state.",
                           how);
}

std::string text_of(const Straggler& each) {
  const double excess =
      100.0 * static_cast<double>(each.own_ns - each.usual_ns) / static_cast<double>(each.usual_ns);
  return fmt::format("Rank {} is a straggler: {} {}, {:.0f}% more than the usual {}.", each.rank,
                     each.cause == Straggler::kKernels ? "even without contention its kernels take"
                                                       : "between collectives it takes",
                     format_duration(each.own_ns), excess, format_duration(each.usual_ns));
}

using Item = Entry<decltype(JobStats::ranks)>;

Fields<Item> rank_fields(const Summary& summary, const std::set<uint32_t>& slow) {
  std::vector<int64_t> waits;
  for (const auto& [number, rank] : summary.job.ranks) {
    if (rank.is_whole && rank.collectives > 0) waits.push_back(rank.collective_ns());
  }
  const bool compares = waits.size() > 1 && summary.job.has_each_once();
  const int64_t least_ns = compares ? *std::min_element(waits.begin(), waits.end()) : 0;
  const auto worked = [whole = summary.has_every_kind_of_work()](const char* key,
                                                                 const char* heading, Style style,
                                                                 int64_t RankStats::* member) {
    return Field<Item>{{key, heading, style},
                       [=](Item item) { return launched_amount(whole, item->second.*member); }};
  };
  const auto unless_zero = [](const char* key, int64_t RankStats::* member) {
    return Field<Item>{{key, ""}, [=](Item item) {
                         return value_if(item->second.*member > 0, item->second.*member);
                       }};
  };
  return {
      {{"rank", "Rank"}, [](Item item) { return item->first; }},
      worked("kernels", "Kernels", Style::kNumber, &RankStats::kernels),
      worked("kernel_ns", "Compute", Style::kDuration, &RankStats::kernel_ns),
      {{"unhindered_kernel_ns", "Without contention", Style::kDuration, true},
       [](Item item) { return item->second.unhindered_kernel_ns; }},
      worked("copy_ns", "Copies", Style::kDuration, &RankStats::copy_ns),
      unless_zero("collectives", &RankStats::collectives),
      {{"collective_ns", "Collectives", Style::kDuration},
       [](Item item) {
         return value_if(item->second.collectives > 0, item->second.collective_ns());
       }},
      unless_zero("mpi_ns", &RankStats::mpi_ns),
      unless_zero("communication_ns", &RankStats::communication_ns),
      {{"waiting_ns", "Waiting", Style::kDuration},
       [=](Item item) {
         const RankStats& rank = item->second;
         return value_if(compares && rank.is_whole && rank.collectives > 0,
                         rank.collective_ns() - least_ns);
       }},
      {{"between_collectives_ns", "Outside collectives", Style::kDuration, true},
       [](Item item) { return item->second.between_collectives_ns; }},
      unless_zero("span_ns", &RankStats::span_ns),
      {{"recordings", ""}, [](Item item) { return item->second.recordings; }},
      {{"complete", ""}, [](Item item) { return item->second.is_whole; }},
      {{"", "Note", Style::kText},
       [=](Item item) {
         return unless_empty(!item->second.is_whole         ? "cut"
                             : slow.count(item->first) != 0 ? "slow"
                                                            : "");
       }},
      {{"host", "Host", Style::kName}, [](Item item) { return unless_empty(item->second.host); }}};
}

}  // namespace

std::vector<uint32_t> missing_ranks(const Summary& summary) {
  const JobStats& job = summary.job;
  std::vector<uint32_t> missing;
  const bool is_ones_own = job.ranks.size() == 1 &&
                           (summary.facts[fact::kRank] || !summary.facts[fact::kSource].empty());
  if (is_ones_own && summary.tallies.count("unreadable_files") == 0) return missing;
  for (uint32_t number = 0, size = job.size(); number < size; ++number) {
    if (job.ranks.count(number) == 0) missing.push_back(number);
  }
  return missing;
}

std::string ranks_text(const Summary& summary) {
  const JobStats& job = summary.job;
  if (job.ranks.empty()) return "";
  if (job.ranks.size() == 1)
    return fmt::format("rank {} of {}", job.ranks.begin()->first, job.size());
  return job.ranks.size() == job.size()
             ? fmt::format("{} ranks", job.size())
             : fmt::format("{} of {} ranks", job.ranks.size(), job.size());
}

std::vector<std::string> rank_warnings(const Summary& summary) {
  std::vector<std::string> warnings;
  if (const auto missing = missing_ranks(summary); !missing.empty()) {
    warnings.push_back(
        subject_of(missing) + " missing. " +
        (!summary.facts[fact::kRank] && summary.files == 1 &&
                 summary.facts[fact::kSource].empty() && !summary.facts[fact::kFromReport]
             ? "A rank is recorded only if it uses a GPU on igt's own host. To get them all, put "
               "'igt prof' after the launcher"
             : "Give the files of all ranks to get the whole job"));
  }
  if (summary.facts[fact::kMixedJobs])
    warnings.emplace_back(
        "These ranks are of different jobs. A file may be left from an earlier run");
  std::vector<uint32_t> twice;
  for (const auto& [number, rank] : summary.job.ranks) {
    if (rank.recordings > 1 && summary.files > 1) twice.push_back(number);
  }
  if (!twice.empty()) warnings.push_back(subject_of(twice) + " given more than once, and added up");
  if (const auto cut = cut_ranks(summary.job); !cut.empty() && summary.job.ranks.size() > 1)
    warnings.push_back(subject_of(cut) +
                       " cut short or incomplete, and not compared with the rest");
  return warnings;
}

Facts facts_of(const ClockAlignment& alignment) {
  Facts facts;
  facts.set(fact::kAlignmentMethod, word_in(method_words(), alignment.method));
  if (alignment.error_ns) facts.set(fact::kAlignmentErrorNs, alignment.error_ns);
  return facts;
}

namespace {

void add_rank_tables(Report& report, const ReportInput& input) {
  const Summary& summary = input.summary;
  const JobStats& job = summary.job;
  if (job.ranks.empty()) return;
  std::vector<std::string> lines;
  std::set<uint32_t> slow;
  Array stragglers;
  const std::string no_verdict =
      !summary.facts[fact::kMixedJobs] ? why_no_verdict(job) : "these ranks are of different jobs";
  for (const Straggler& each :
       no_verdict.empty() ? find_stragglers(job) : std::vector<Straggler>()) {
    slow.insert(each.rank);
    if (lines.size() < kStragglersInText) lines.push_back(text_of(each));
    stragglers.emplace_back(
        Object{{"rank", each.rank},
               {"by", word_at(each.cause, {"unhindered_kernel_ns", "between_collectives_ns"})},
               {"own_ns", each.own_ns},
               {"usual_ns", each.usual_ns},
               {"message", text_of(each)}});
  }
  if (lines.empty()) {
    lines.push_back(no_verdict.empty() ? "No rank is a straggler."
                                       : "No straggler was looked for: " + no_verdict + ".");
  } else {
    // The other ranks' steps wait for it, so it is a part of the answer.
    const auto is_lead = [](const Table& table) { return table.place == Table::kLead; };
    report.tables.insert(
        std::find_if_not(report.tables.begin(), report.tables.end(), is_lead),
        with_place(make_lines("Stragglers", std::exchange(lines, {})), Table::kLead));
  }
  Value clocks;
  if (const auto aligned = alignment_of(summary)) {
    lines.push_back(text_of(*aligned));
    clocks = Object{{"method", word_at(aligned->method, method_words())},
                    {"error_ns", aligned->error_ns},
                    {"message", lines.back()}};
  }
  const auto missing = missing_ranks(summary), cut = cut_ranks(job);
  report.fields.emplace_back("job", Object{{"size", job.size()},
                                           {"id", unless_empty(summary.facts[fact::kJobId])},
                                           {"missing_ranks", Array(missing.begin(), missing.end())},
                                           {"cut_ranks", Array(cut.begin(), cut.end())},
                                           {"stragglers", value_if(no_verdict.empty(), stragglers)},
                                           {"stragglers_absent_because", unless_empty(no_verdict)},
                                           {"clocks", clocks}});

  const Fields<Item> fields = rank_fields(summary, slow);
  std::vector<Item> items = sorted_by(job.ranks, [](const RankStats&) { return 0; });
  report.tables.push_back(make_table("ranks", "", fields, items));
  if (items.size() == 1) return;
  const size_t shown = input.options.top > 0 ? input.options.top : kRanksInText;
  if (items.size() > shown) {
    std::stable_partition(items.begin(), items.end(), [&](Item item) {
      return slow.count(item->first) != 0 || !item->second.is_whole;
    });
  }
  report.tables.push_back(make_table("", "Ranks", fields, items, shown));
  if (!lines.empty()) report.tables.push_back(make_lines("The job", lines));
}

}  // namespace

extern const Analysis kRankAnalysis{add_rank_tables, make_totals<RankTotals>};

}  // namespace igt
