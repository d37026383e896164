#pragma once

#include <map>
#include <tuple>

#include "trace/records.h"

namespace igt {

// Where a timeline's events are drawn. Viewers want those of one row to nest, so one that would not
// gets a row beside its own.
class Lanes {
 public:
  struct Lane {
    uint32_t id = 0;     // from 1
    uint32_t group = 0;  // a process or a device, from 1
    std::string name, group_name;
    bool is_new = false, is_new_group = false;
    std::vector<int64_t> open_until_ns = {};
  };

  // A range, a call or work, as a viewer sees it.
  struct Slice {
    const Lane* lane;
    const char* category;
    std::optional<int64_t> duration_ns;  // a mark has none
    uint64_t flow;                       // shared by a launch and its work; 0 for none
    bool is_work;
  };

  explicit Lanes(const Catalog& catalog) : catalog_(catalog) {}

  // Events come by their start. Nothing for a record that is not drawn.
  std::optional<Slice> place(const Record& record);

  // The row of a counter.
  const Lane& of_curve(const CurvePoint& point);

 private:
  enum class Kind : uint8_t { kRanges, kCalls, kStream, kCurve };

  Lane& lane(Kind kind, uint32_t owner, ProcessId process, uint32_t number, uint32_t copy);
  const Lane& fit(Kind kind, uint32_t owner, ProcessId process, uint32_t number, int64_t start_ns,
                  int64_t duration_ns);

  const Catalog& catalog_;
  std::map<std::tuple<Kind, uint32_t, uint32_t, uint32_t, uint32_t>, Lane> lanes_;
  std::map<std::pair<bool, uint32_t>, uint32_t> groups_;
};

}  // namespace igt
