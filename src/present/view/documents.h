#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "analysis/diff/comparison.h"
#include "analysis/rules/user_rules.h"
#include "present/view/page_report.h"
#include "present/view/trace_view.h"

namespace igt {

struct ViewOptions {
  ReportOptions report;
  GateOptions gate;
  const UserRules* rules = nullptr;
  bool is_served = false;  // so the page can ask for more
};

// The traces and reports that one page shows.
class Documents {
 public:
  explicit Documents(ViewOptions options) : options_(std::move(options)) {}

  void add_report(std::string name, std::string json);

  // Without `report` it gets one of its own.
  void add_trace(Trace trace, std::string report = {});

  // Before prepare(), for a server: takes up what earlier ones have kept of the traces.
  void restore();

  // Indexes the traces, once all are added. Questions may come meanwhile.
  using OnProgress = std::function<void(const std::string& name, double share)>;
  void prepare(const OnProgress& on_progress);

  // After prepare(), for a server, in this order. See TraceView::look_ahead().
  void look_ahead();
  void keep_large();

  // JSON, or nothing where there is no such route. Any thread may call it. Throws on a bad
  // question.
  std::optional<std::string> answer(const Question& question);

  // After prepare().
  void write_page(const Sink& sink);

 private:
  struct Document {
    std::string name;
    std::optional<Trace> trace;
    std::atomic<double> progress = 0;
    std::atomic<bool> is_ready = false;
    bool was_kept = false;
    std::optional<TraceView> view;
    std::mutex reading;  // held while the trace is read through
    std::optional<Side> side;
    std::string saved;  // the JSON of one that has no trace
    // These under `mutex_`.
    std::shared_ptr<const PageReport> report;
    std::string iterations = "[]", gaps = "null";
  };

  bool has_rules() const { return options_.rules != nullptr && !options_.rules->empty(); }
  std::string key_of(const Document& document) const;
  void explain_trace(Document& document, bool at_any_size, std::optional<Summary> summary = {});
  const Side& side_of(Document& document);
  Document& ready(const Question& question, const std::string& parameter);
  std::string status() const;
  PageReport for_page(Report report) const;
  std::shared_ptr<const PageReport> report_of(Document& document);
  std::shared_ptr<const PageReport> comparison(Document& base, Document& next);

  const ViewOptions options_;
  std::deque<Document> documents_;
  std::mutex mutex_;
  std::pair<const Document*, const Document*> last_compared_;  // these two under `mutex_`
  std::shared_ptr<const PageReport> last_comparison_;
};

// The JSON of a report that igt wrote, or nothing where the file is something else.
std::optional<std::string> read_saved_report(const std::string& path);

}  // namespace igt
