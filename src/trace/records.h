#pragma once

#include <set>

#include "trace/record_tables.h"
#include "trace/timeline.h"

namespace igt {

// Empty where it was not measured. A text is good only while its record is visited.
using Cell = std::variant<std::monostate, int64_t, double, std::string_view>;

// A real number keeps all its digits.
std::string text_of(const Cell& cell);

struct Record {
  const RecordTable* table = nullptr;
  std::vector<Cell> cells;       // one for each of its columns
  int64_t start_ns = 0;          // on the host's clock, from the start of the first run
  const Event* event = nullptr;  // in time order, where it is one of the timeline's
  const CurvePoint* point = nullptr;

  // Empty where it has none.
  std::string_view name() const;
};

using RecordVisitor = std::function<void(const Record&)>;

// The rows of those tables: the state, then the events in no particular order.
void for_each_record(Trace& trace, const std::set<const RecordTable*>& tables,
                     const RecordVisitor& visit);

// Every row: the state, the timeline's events by their start, then what counters and sensors read.
void for_each_record_in_time_order(Trace& trace, const RecordVisitor& visit);

}  // namespace igt
