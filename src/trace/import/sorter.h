#pragma once

#include <algorithm>
#include <cstring>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "base/scratch.h"
#include "format/validate.h"

namespace igt {

// Puts any number of rows in order of their start, the longer first, in bounded memory. Sorted runs
// wait in a file.
template <class Row>
class Sorter {
 public:
  void add(const Row& row) {
    rows_.push_back(row);
    if (rows_.size() == kRunRows) spill();
  }

  // After this nothing more is added.
  void finish() {
    sort_rows();
    if (!rows_.empty()) runs_.push_back({std::move(rows_), 0, 0, 0, runs_.size()});
    std::make_heap(runs_.begin(), runs_.end(), later);
  }

  bool empty() const { return runs_.empty(); }
  const Row& front() const { return runs_[0].front(); }

  Row pop() {
    Run& run = runs_[0];
    const Row row = run.rows[run.next++];
    if (run.next == run.rows.size() && !refill(run)) {
      std::pop_heap(runs_.begin(), runs_.end(), later);
      runs_.pop_back();
      return row;
    }
    for (size_t at = 0, child = 1; child < runs_.size(); at = child, child = 2 * at + 1) {
      if (child + 1 < runs_.size() && later(runs_[child], runs_[child + 1])) ++child;
      if (!later(runs_[at], runs_[child])) break;
      std::swap(runs_[at], runs_[child]);
    }
    return row;
  }

 private:
  static constexpr size_t kRunRows = 1 << 16, kRowsReadAtOnce = 512;

  // One in the file holds only its first row until that is taken.
  struct Run {
    std::vector<Row> rows;
    size_t next;
    uint64_t from, to;  // what is left of it in the file, in rows
    size_t number;

    const Row& front() const { return rows[next]; }
  };
  using Key = std::tuple<int64_t, int64_t, size_t>;

  static Key key_of(const Row& row, size_t place) { return {row.start_ns, -end_of(row), place}; }
  static bool later(const Run& a, const Run& b) {
    return key_of(b.front(), b.number) < key_of(a.front(), a.number);
  }

  void sort_rows() {
    std::vector<Key> keys;
    keys.reserve(rows_.size());
    for (const Row& row : rows_) keys.push_back(key_of(row, keys.size()));
    if (std::is_sorted(keys.begin(), keys.end())) return;
    std::stable_sort(keys.begin(), keys.end());  // faster than std::sort on rows nearly in order
    sorted_.clear();
    for (const Key& key : keys) sorted_.push_back(rows_[std::get<2>(key)]);
    rows_.swap(sorted_);
  }

  void spill() {
    sort_rows();
    if (!file_) file_ = scratch_file();
    write_scratch(file_.get(),
                  {reinterpret_cast<const char*>(rows_.data()), kRunRows * sizeof(Row)});
    const uint64_t first = runs_.size() * kRunRows;
    runs_.push_back({{rows_[0]}, 0, first + 1, first + kRunRows, runs_.size()});
    rows_.clear();
  }

  bool refill(Run& run) {
    const size_t count = std::min<uint64_t>(kRowsReadAtOnce, run.to - run.from);
    if (count == 0) return false;
    const std::string bytes = read_at(file_.get(), run.from * sizeof(Row), count * sizeof(Row));
    if (bytes.size() != count * sizeof(Row)) throw Error("a working file was cut short");
    run.rows.resize(count);
    std::memcpy(static_cast<void*>(run.rows.data()), bytes.data(), bytes.size());
    run.next = 0;
    run.from += count;
    return true;
  }

  std::vector<Row> rows_, sorted_;
  std::vector<Run> runs_;
  Fd file_;
};

}  // namespace igt
