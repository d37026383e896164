#pragma once

#include "model/range_nesting.h"
#include "trace/import/imported_operations.h"
#include "trace/import/lost_launches.h"

namespace igt {

// Other tools leave unsaid how ranges nest, and which of them launched each piece of work. This
// plays a file's rows to the model, as the recorder does with a program's messages. Ranges and
// calls come by their start, and work after the call that launched it.
class ImportReplay {
 public:
  ImportReplay(Recording& recording, const std::deque<Process>& processes, bool by_process);
  ImportReplay(const ImportReplay&) = delete;
  ImportReplay& operator=(const ImportReplay&) = delete;

  Range open(Range range, bool is_started);
  Call place(Call call);

  // Returns when it was launched, where that call was seen.
  std::optional<int64_t> link(Work& work);

  LostLaunches::Lost finish();

  ImportedOperations operations;

 private:
  uint32_t counted_thread(ProcessId process, uint32_t thread);
  RangeNesting& nesting_at(ProcessId process, uint32_t thread, int64_t time_ns);
  void guess_role(RangeNesting& nesting, const Range& range);

  Recording& recording_;
  const std::deque<Process>& processes_;
  std::unordered_map<ProcessId, RangeNesting> nestings_;
  std::unordered_set<uint64_t> threads_;
  uint64_t last_thread_ = UINT64_MAX;
  Linker linker_;
  LostLaunches lost_;
  uint64_t ranges_ = 0;
};

}  // namespace igt
