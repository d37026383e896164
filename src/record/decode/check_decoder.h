#pragma once

#include <set>
#include "format/mem_messages.h"
#include "record/decode/sender.h"

namespace igt {

// Turns what the memory checker of one process sends into rows.
class CheckDecoder {
 public:
  explicit CheckDecoder(Sender& sender) : sender_(sender) {}

  // Each throws where its message is impossible.
  void on_memory_event(MemoryEvent event);
  void on_error(ByteReader record);
  void on_unchecked(ByteReader record);
  void on_coverage(ByteReader record);
  void on_activity(const ActivityMessage& message);

  bool used_gpu() const { return used_gpu_; }

  // States what was found, and returns a time that is after all its events.
  int64_t finish(int64_t end_ns);

 private:
  NameId text_id(const std::string& text);
  FrameId stack_of(uint32_t local);
  void describe(MemoryError& error, std::string_view text);
  void describe_stop(MemoryError& error, std::string_view text);
  void say_once(std::string_view text, bool withholds_verdict);

  Sender& sender_;
  CheckedProcess totals_;
  std::vector<MemoryError> errors_;
  std::map<std::tuple<FaultKind, uint32_t, uint32_t, uint32_t, bool, std::string>, size_t>
      places_;  // in errors_
  std::map<uint32_t, int64_t>
      sites_;  // each with how many of its allocations failed or were never freed
  std::map<std::pair<std::string, CheckMethod>, int64_t> coverage_;  // by the text of its message
  std::set<NameId> said_;
  int64_t last_ns_ = 0;
  bool used_gpu_ = false;
};

}  // namespace igt
