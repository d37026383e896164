#include "cli/gathering.h"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <future>

#include "analysis/ranks/rank_report.h"
#include "analysis/ranks/rank_totals.h"
#include "analysis/summary/saved_summary.h"
#include "analysis/summary/summarizer.h"
#include "base/error.h"
#include "base/exit_signal.h"
#include "base/file.h"
#include "base/mapped_file.h"
#include "base/process.h"
#include "cli/terminal/progress.h"
#include "trace/import/import.h"
#include "trace/import/record_loader.h"

namespace igt {
namespace {

// Blocks depend only on the number of files, so sums do not change with the number of cores.
constexpr size_t kMostBlocks = 128, kMostThreads = 16, kFailuresNamed = 10;

struct Part : Gathered {
  std::vector<Error> failures;
  std::optional<Trace> trace;

  void merge(Part other) {
    if (!other.paths.empty()) {
      paths.empty() ? void(summary = std::move(other.summary)) : summary.merge(other.summary);
      explanation.merge(other.explanation);
    }
    paths.insert(paths.end(), other.paths.begin(), other.paths.end());
    failures.insert(failures.end(), other.failures.begin(), other.failures.end());
  }
};

std::optional<Summary> read_report(const std::string& path, const GatherOptions& options) {
  if (!options.takes_reports || !is_regular_file(path)) return std::nullopt;
  return summary_from_report(path, MappedFile(path).bytes(), options.report.summary);
}

// When one rank fails, its launcher ends the others with SIGTERM.
void note_failure_of_rank(Summary& summary) {
  if (summary.job.ranks.size() != 1 || summary.runs.size() != 1) return;
  const uint32_t status = summary.runs[0].exit_status;
  if (status == 0 || signal_in_status(status) == SIGTERM) return;
  summary.notes.push_back(
      fmt::format("Rank {} ended with status {}", summary.job.ranks.begin()->first, status));
}

Part read_part(const std::string& path, size_t files, const GatherOptions& options) {
  Part part;
  try {
    if (auto saved = read_report(path, options)) {
      refuse_to_narrow_report(path, options.input);
      part.summary = std::move(*saved);
      part.explanation.absent_because = "a JSON report holds no events";
    } else {
      Trace trace = read_trace(path, options.input, options.quiet || files > 1);
      part.summary = summarize(trace, options.report.summary);
      if (files > 1) note_failure_of_rank(part.summary);
      const auto shares = static_cast<int64_t>(part.summary.job.ranks.empty() ? 1 : files);
      if (!options.report.explain && part.summary.launches() > kLaunchesExplainedUnasked / shares) {
        part.explanation = too_large_to_explain();
      } else if (options.explains) {
        part.explanation = explain(trace, part.summary, true);
      }
      if (options.on_trace) part.trace.emplace(std::move(trace));
    }
    part.paths.push_back(path);
  } catch (const Error& error) {
    part.failures.push_back(error);
  }
  return part;
}

class Gatherer {
 public:
  Gatherer(const std::vector<std::string>& paths, const GatherOptions& options)
      : paths_(paths),
        options_(options),
        block_size_(options.on_trace ? 1 : (paths.size() + kMostBlocks - 1) / kMostBlocks),
        progress_(options.quiet || paths.size() == 1) {}

  Part run() {
    std::vector<std::future<void>> helpers;
    for (size_t i = 1; i < std::min({usable_cores(), kMostThreads, paths_.size()}); ++i)
      helpers.push_back(std::async(std::launch::async, &Gatherer::work, this));
    work();
    for (auto& helper : helpers) helper.get();
    return std::move(whole_);
  }

 private:
  void take_block(size_t first) {
    const size_t end = std::min(first + block_size_, paths_.size());
    Part block = read_part(paths_[first], paths_.size(), options_);
    for (size_t i = first + 1; i < end; ++i)
      block.merge(read_part(paths_[i], paths_.size(), options_));
    std::unique_lock lock(mutex_);
    turn_.wait(lock, [&] { return merged_ == first || has_failed_; });
    if (has_failed_) return;
    if (block.trace) options_.on_trace(std::move(*block.trace));
    whole_.merge(std::move(block));
    merged_ = end;
    progress_.show(fmt::format("Read {} of {} files", end, paths_.size()));
    turn_.notify_all();
  }

  void work() {
    try {
      for (size_t first = 0; (first = next_.fetch_add(block_size_)) < paths_.size();)
        take_block(first);
    } catch (const std::exception&) {
      const std::lock_guard lock(mutex_);
      has_failed_ = true;
      next_ = paths_.size();
      turn_.notify_all();
      throw;
    }
  }

  const std::vector<std::string>& paths_;
  const GatherOptions& options_;
  const size_t block_size_;
  std::atomic<size_t> next_ = 0;

  std::mutex mutex_;  // for all below
  std::condition_variable turn_;
  size_t merged_ = 0;
  bool has_failed_ = false;
  Progress progress_;
  Part whole_;
};

Trace read_job(const std::vector<std::string>& paths, const InputOptions& options, bool quiet) {
  // A part that is chosen by time may lack the collectives that align the clocks.
  const Gathered job = gather(paths, {{}, {}, false, false, quiet});
  const AlignedClocks clocks = align(job.summary.job.clocks);
  const bool is_aligned =
      clocks.files.size() == job.paths.size() && job.summary.job.has_each_once();
  Combining how;
  if (is_aligned) how.facts = facts_of(clocks);
  how.notes = job.summary.notes;
  for (size_t i = 0; is_aligned && i < clocks.files.size(); ++i)
    how.shifts.emplace_back(clocks.files[i].offset_ns, clocks.files[i].drift);
  return combine(
      job.paths, [&](size_t i) { return read_trace(job.paths[i], options, quiet); }, how);
}

}  // namespace

Gathered gather(const std::vector<std::string>& paths, const GatherOptions& options) {
  Part whole = Gatherer(paths, options).run();
  if (whole.failures.empty()) return std::move(whole);
  Summary& summary = whole.summary;
  if (summary.job.ranks.empty() || summary.job.ranks.size() == summary.job.size())
    throw Error(whole.failures[0]);
  Tally& lost = summary.tallies["unreadable_files"];
  lost = {"unreadable_files", lost.count + static_cast<int64_t>(whole.failures.size()), 1};
  for (size_t i = 0; i < std::min(whole.failures.size(), kFailuresNamed); ++i)
    summary.notes.push_back(std::string("Left out: ") + whole.failures[i].what() + ". " +
                            whole.failures[i].fix());
  return std::move(whole);
}

bool are_ranks_of_a_job(const std::vector<std::string>& paths) {
  std::set<uint32_t> first;
  for (size_t i = 0; paths.size() > 1 && i < paths.size(); ++i) {
    try {
      const std::set<uint32_t> own = ranks_in(open_trace(paths[i]).catalog());
      if (own.empty()) return false;
      if (!first.empty()) return first.count(*own.begin()) == 0;
      first = own;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is named when it is read
    }
  }
  return false;
}

Trace read_as_one(const std::vector<std::string>& paths, const InputOptions& options, bool quiet) {
  const auto read = [&](size_t i) { return read_trace(paths[i], options, quiet); };
  if (paths.size() == 1) return read(0);
  return are_ranks_of_a_job(paths) ? read_job(paths, options, quiet) : combine(paths, read, {});
}

}  // namespace igt
