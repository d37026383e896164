#pragma once

#include <set>

#include "trace/import/builder.h"
#include "trace/record_tables.h"

namespace igt {

// Turns the records of one exported trace back into rows. Several may feed one trace.
class RecordLoader {
 public:
  // Where there are several, `label` tells this one's processes and devices from the others', and
  // its runs and its cost are left out.
  explicit RecordLoader(ImportedTrace& trace, std::string label = {})
      : trace_(trace),
        label_(std::move(label)),
        key_base_(uint64_t{trace.processes().size() + trace.devices().size()} << 32) {}

  // The cell "table" names the table. Unknown tables and columns are passed over.
  void set(std::string_view column, std::string text) {
    cells_.emplace_back(column, std::move(text));
  }
  void end_record();

  // What shows that records are missing; empty where nothing does. Exports from before
  // kExportBegin have no frame.
  std::string missing_records() const;

  // An event at `t` is moved by `offset_ns + drift * t`.
  int64_t offset_ns = 0;
  double drift = 0;

 private:
  std::string_view cell(std::string_view column) const;
  bool fill(void* row, const RecordTable& table);
  bool fill_cell(char* member, const RecordTable& table, const RecordColumn& column,
                 const std::string& text);
  template <class Row>
  void load(const RecordTable& table);

  ImportedTrace& trace_;
  const std::string label_;
  const uint64_t key_base_;
  std::vector<std::pair<std::string, std::string>> cells_;
  std::unordered_map<uint32_t, uint32_t> scopes_, frames_;
  std::string host_;
  std::set<std::pair<uint32_t, uint32_t>> ranks_;  // of its processes, each with the job's size
  int64_t records_ = 0;
  bool is_framed_ = false;
  std::optional<int64_t> stated_records_;
};

struct Combining {
  std::vector<std::pair<int64_t, double>> shifts;  // as RecordLoader's, for each trace or for none
  Facts facts;
  std::vector<std::string> notes;
};

// One trace with the events of several. With no shifts, each is timed from its own start.
Trace combine(const std::vector<std::string>& names, const std::function<Trace(size_t)>& open,
              const Combining& how);

}  // namespace igt
