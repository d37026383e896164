#include "present/view/documents.h"

#include <fmt/core.h>
#include <malloc.h>

#include "analysis/summary/summarizer.h"
#include "analysis/vocabulary.h"
#include "present/view/kept_file.h"

namespace igt {
namespace {

constexpr size_t kEventsInOnePage = 400'000;
constexpr size_t kIterationsListed = 100'000, kGapsListed = 50'000;
constexpr int64_t kLeastEventsKept = 1'000'000;
constexpr size_t kMostComparedInOnePage = 4, kMostNamesWhileExplaining = 50'000;
constexpr double kShareOfIndexing = 0.75;  // the summary takes the rest

std::string iterations_of(const Explanation& explanation) {
  Array listed;
  for (const Iterations& found : explanation.iterations) {
    for (const Iteration& each : found.all) {
      if (listed.size() < kIterationsListed)
        listed.emplace_back(Array{each.start_ns, each.duration_ns(), each.kernels, each.gpu_ns,
                                  each.longest_gap_ns, name_of(each.gap_cause)});
    }
  }
  return to_json(listed);
}

// By their starts. Each text is listed once, and a gap has its place in that list.
std::string gaps_of(std::vector<Gap> gaps) {
  const bool is_whole = gaps.size() < kGapsListed;
  std::sort(gaps.begin(), gaps.end(),
            [](const Gap& a, const Gap& b) { return a.start_ns < b.start_ns; });
  Array texts, rows;
  std::unordered_map<std::string, size_t> places;
  const auto place_of = [&](const Value& text) {
    const auto [known, is_new] = places.try_emplace(to_json(text), texts.size());
    if (is_new) texts.emplace_back(text);
    return known->second;
  };
  for (const Gap& gap : gaps) {
    const auto* line = main_line_of(gap.host);
    rows.emplace_back(Array{gap.start_ns, gap.duration_ns, gap.device_id,
                            place_of(name_of(gap.cause)), place_of(gap.call), place_of(gap.range),
                            place_of(line != nullptr ? line->first.shown() : ""),
                            place_of(line != nullptr ? word_for(state_of(line->second)) : "")});
  }
  return to_json(
      Object{{"is_whole", is_whole}, {"texts", std::move(texts)}, {"rows", std::move(rows)}});
}

void forget_names_of_work(Summary& summary) {
  for (const auto& [key, stats] : std::exchange(summary.work, {}))
    summary.work[{key.kind, key.direction, ""}].merge(stats);
  malloc_trim(0);
}

}  // namespace

void Documents::add_report(std::string name, std::string json) {
  Document& document = documents_.emplace_back();
  document.name = std::move(name);
  document.report = std::make_shared<PageReport>(
      options_.is_served ? PageReport::paged(document.name, json) : PageReport(json));
  document.saved = std::move(json);
  document.is_ready = true;
}

void Documents::add_trace(Trace trace, std::string report) {
  Document& document = documents_.emplace_back();
  document.name = trace.name();
  if (!report.empty()) document.report = std::make_shared<PageReport>(std::move(report));
  document.trace.emplace(std::move(trace));
}

std::string Documents::key_of(const Document& document) const {
  return fmt::format("{} {} {} {}", document.trace->fingerprint(), options_.report.explain,
                     has_rules(), document.name);
}

void Documents::restore() {
  for (Document& document : documents_) {
    auto kept = document.trace ? open_kept(key_of(document)) : std::nullopt;
    if (!kept) continue;
    Restoring restoring{ByteReader(kept->state)};
    PageReport report;
    restoring(report, document.iterations, document.gaps);
    document.report = std::make_shared<PageReport>(std::move(report));
    document.view.emplace(*document.trace, std::move(kept->pages), restoring);
    if (has_rules()) explain_trace(document, options_.report.explain);  // they may have changed
    document.is_ready = document.was_kept = true;
  }
}

void Documents::keep_large() {
  for (Document& document : documents_) {
    if (!document.view || document.was_kept || document.view->index().events < kLeastEventsKept)
      continue;
    Storing storing;
    {
      const std::lock_guard lock(mutex_);
      storing(*document.report, document.iterations, document.gaps);
    }
    document.view->store(storing);
    keep(key_of(document), *document.view->index().file, storing.bytes);
  }
}

void Documents::prepare(const OnProgress& on_progress) {
  for (Document& document : documents_) {
    if (document.is_ready) continue;
    Trace& trace = *document.trace;
    std::optional<Summary> summary;
    const auto summarize_it = [&]() -> const Summary& {
      return summary.emplace(summarize(trace, options_.report.summary));
    };
    const auto advance = [&](double share) {
      on_progress(document.name, document.progress = share * kShareOfIndexing);
    };
    try {
      document.view.emplace(trace, index_timeline(trace, advance, summarize_it));
    } catch (const Error& error) {
      throw Error("cannot index '" + document.name + "': " + error.what(), error.fix());
    }
    const auto given = document.report;
    explain_trace(document, options_.report.explain, std::move(summary));
    malloc_trim(0);
    if (given) document.report = given;
    document.is_ready = true;
  }
}

void Documents::look_ahead() {
  for (Document& document : documents_) {
    if (document.view && !document.was_kept) document.view->look_ahead();
  }
}

PageReport Documents::for_page(Report report) const {
  return options_.is_served ? PageReport::paged(std::move(report))
                            : PageReport(json_for_page(report));
}

void Documents::explain_trace(Document& document, bool at_any_size,
                              std::optional<Summary> summary) {
  const std::lock_guard reading(document.reading);
  Trace& trace = *document.trace;
  if (!summary) summary = summarize(trace, options_.report.summary);
  // Explaining takes much memory, and no kernel's own figures. Adding up again takes little time.
  const bool makes_room = summary->work.size() > kMostNamesWhileExplaining &&
                          (at_any_size || summary->launches() <= kLaunchesExplainedUnasked);
  if (makes_room) forget_names_of_work(*summary);
  Explanation explanation = explain(trace, *summary, at_any_size, kGapsListed);
  std::vector<Gap>& longest = explanation.longest_gaps;
  std::string gaps = explanation.absent_because.empty() ? gaps_of(longest) : "null";
  longest.resize(std::min(longest.size(), kGapsInReport));
  longest.shrink_to_fit();
  malloc_trim(0);
  if (makes_room) summary = summarize(trace, options_.report.summary);
  if (options_.rules != nullptr) {
    UserRules rules = options_.rules->without_traces();
    rules.load(trace);
    rules.apply(explanation, summary->notes);
  }
  auto report = std::make_shared<PageReport>(
      for_page(make_summary_report(*summary, options_.report, &explanation)));
  const std::lock_guard lock(mutex_);
  document.report = std::move(report);
  document.gaps = std::move(gaps);
  document.iterations = iterations_of(explanation);
}

const Side& Documents::side_of(Document& document) {
  const std::lock_guard reading(document.reading);
  if (document.side) return *document.side;
  Side side;
  if (document.trace) {
    igt::add_trace(side, *document.trace, options_.gate.warmup);
  } else if (!add_json_report(side, document.name, document.saved, options_.gate.warmup)) {
    throw Error("'" + document.name + "' is not a profile", "Compare traces, or their reports.");
  }
  return document.side.emplace(std::move(side));
}

std::shared_ptr<const PageReport> Documents::report_of(Document& document) {
  const std::lock_guard lock(mutex_);
  return document.report;
}

std::shared_ptr<const PageReport> Documents::comparison(Document& base, Document& next) {
  std::unique_lock lock(mutex_);
  if (last_compared_.first == &base && last_compared_.second == &next) return last_comparison_;
  lock.unlock();
  const Side& before = side_of(base);
  const Side& after = side_of(next);
  const Diff diff = compare(before, after, options_.gate);
  auto made = std::make_shared<PageReport>(
      for_page(make_diff_report(diff, before, after, options_.gate, 0)));
  lock.lock();
  last_compared_ = {&base, &next};
  return last_comparison_ = std::move(made);
}

std::string Documents::status() const {
  Array each;
  for (const Document& document : documents_) {
    each.emplace_back(Object{{"name", document.name},
                             {"is_trace", document.trace.has_value()},
                             {"stage", document.is_ready                      ? "ready"
                                       : document.progress < kShareOfIndexing ? "indexing"
                                                                              : "summarising"},
                             {"progress", document.progress.load()}});
  }
  return to_json(Object{{"documents", each}});
}

Documents::Document& Documents::ready(const Question& question, const std::string& parameter) {
  Document& document = documents_[question.choice(parameter, documents_.size())];
  if (!document.is_ready) throw Error("'" + document.name + "' is still being indexed");
  return document;
}

std::optional<std::string> Documents::answer(const Question& question) {
  const std::string& route = question.route;
  if (route == "status") return status();
  if (question.parameters.count("doc") == 0) return std::nullopt;
  Document& document = ready(question, "doc");
  if (route == "explain" && document.trace) explain_trace(document, true);
  if (route == "report" || route == "explain" || route == "diff" || route == "rows") {
    const bool compares = question.parameters.count("base") != 0;
    const auto report =
        compares ? comparison(ready(question, "base"), document) : report_of(document);
    return route == "rows" ? report->rows(question) : report->json();
  }
  if (route == "iterations" || route == "gaps") {
    const std::lock_guard lock(mutex_);
    return route == "iterations" ? document.iterations : document.gaps;
  }
  return document.view ? document.view->answer(question) : std::nullopt;
}

void Documents::write_page(const Sink& sink) {
  const auto traces = std::count_if(documents_.begin(), documents_.end(),
                                    [](const Document& each) { return each.trace.has_value(); });
  SinglePage page(sink);
  page.add("status", status());
  for (size_t i = 0; i < documents_.size(); ++i) {
    Document& document = documents_[i];
    page.add(fmt::format("report?doc={}", i), document.report->json());
    page.add(fmt::format("iterations?doc={}", i), document.iterations);
    page.add(fmt::format("gaps?doc={}", i), document.gaps);
    if (document.view) document.view->embed(page, i, kEventsInOnePage / traces);
    for (size_t base = 0; base < std::min(documents_.size(), kMostComparedInOnePage); ++base) {
      if (base == i) continue;
      const std::string route = fmt::format("diff?doc={}&base={}", i, base);
      std::string json;
      try {
        json = comparison(documents_[base], document)->json();
      } catch (const Error& error) {
        json = to_json(Object{{"error", error.what()}});
      }
      page.add(route, json);
    }
  }
  page.finish();
}

}  // namespace igt
