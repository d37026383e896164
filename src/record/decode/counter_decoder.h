#pragma once

#include "format/counter_messages.h"
#include "record/decode/work_decoder.h"

namespace igt {

// Hands what one process read of a device's counters to the hub.
class CounterDecoder {
 public:
  CounterDecoder(Sender& sender, CounterHub& counters, WorkDecoder& work)
      : sender_(sender), counters_(counters), work_(work) {}

  // Throws for a message that is impossible, or not of counters.
  void on_message(Message type, ByteReader record);

 private:
  void on_stall(StallMessage message);

  Sender& sender_;
  CounterHub& counters_;
  WorkDecoder& work_;
  std::vector<Recipe> recipes_;  // of the plan that comes next
  std::map<std::pair<uint32_t, uint64_t>, std::pair<NameId, uint32_t>>
      lines_;  // by code and offset
};

}  // namespace igt
