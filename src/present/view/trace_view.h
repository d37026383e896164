#pragma once

#include "analysis/timeline/interval.h"
#include "analysis/timeline/layout.h"
#include "analysis/timeline/matches.h"
#include "present/html.h"
#include "present/view/question.h"

namespace igt {

// Answers the page's questions about the timeline of one trace, from any thread.
class TraceView {
 public:
  // The trace must outlive it.
  TraceView(const Trace& trace, TimelineIndex index);
  // From what store() gave, and a copy of the index's file.
  TraceView(const Trace& trace, Fd pages, Restoring& restore);

  const TimelineIndex& index() const { return index_; }
  void store(Storing& store) const;

  // JSON, or nothing for a route that is not one of these. Throws on a bad question.
  std::optional<std::string> answer(const Question& question) const;

  // Works out what makes a kernel's page and an interval quick at any size. Questions may come
  // meanwhile.
  void look_ahead();

  // With at most about that many events: past that, those that lie close together are bundled.
  void embed(SinglePage& page, size_t document, size_t most_events) const;

 private:
  struct Shortcuts {
    std::shared_ptr<const Intervals> intervals;
    std::map<std::string, std::string> kernels;  // their answers, by name
  };

  struct Search {
    std::string text;
    std::vector<uint32_t> names;
    Matches matches;
  };

  std::shared_ptr<const Search> search_for(const std::string& text) const;
  std::string names(const Question& question) const;
  std::string interval(const Question& question) const;
  std::set<std::string> largest_kernels(size_t most) const;
  std::string kernel(const Question& question) const;
  std::string items(const Question& question) const;
  std::string event(const Question& question) const;
  std::string find(const Question& question) const;
  std::map<std::string, std::string> kernels(const std::set<std::string>& names) const;
  std::string all_events(size_t most) const;

  const Trace& trace_;
  const TimelineIndex index_;
  const std::vector<TimelineRow> rows_;
  std::shared_ptr<const Shortcuts> shortcuts_;  // these two are read and replaced atomically
  mutable std::shared_ptr<const Search> last_search_;
};

}  // namespace igt
